"""Reads `torch-X.Y.toml` files, each of which may be written as the changes to another one.

extends = "2.15"
"tags+" = ["new_tag"]       # Appends to a list.
"tags-" = ["old_tag"]       # Removes items from a list,
"keys-" = ["MkldnnCPU"]     # or entries from a table.

[keys]
XPU = { shards = 8 }        # A table is merged with the earlier one, and any other value replaces it.
"""

import os
import tomllib
from collections.abc import Callable, Collection
from typing import Any

from ..base.diagnostics import Place, fail, nearest

FOLDER = os.path.dirname(__file__)

Table = dict[str, Any]


def read_toml(path: str) -> Table:
    try:
        with open(path, "rb") as file:
            return tomllib.load(file)
    except tomllib.TOMLDecodeError as error:
        raise fail(f"invalid TOML: {error}", Place(path)) from None


def read_release(folder: str, version: str, check: Callable[[Table, Place], None]) -> Table:
    """Returns a release's facts with all that it inherits.

    `check` sees the facts of each release on the way, so that an error names the file that brought it in.
    """
    facts: Table = {}
    for path, changes in reversed(_lineage(folder, version).items()):
        facts = _changed(facts, changes, Place(path))
        check(facts, Place(path))
    return facts


def _lineage(folder: str, version: str) -> dict[str, Table]:
    """Returns the contents of a release's file and of those that it extends, by path, its own first."""
    files = {}
    path = os.path.join(folder, f"torch-{version}.toml")
    while True:
        files[path] = read_toml(path)
        earlier = files[path].pop("extends", None)
        if earlier is None:
            return files
        earlier_path = os.path.join(folder, f"torch-{earlier}.toml")
        if earlier_path in files or not os.path.isfile(earlier_path):
            fix = 'name one that has a file here, in quotes: extends = "2.13"'
            raise fail(f"'extends' names {earlier!r}, which is no release that it can build on", Place(path), fix)
        path = earlier_path


def _changed(earlier: Table, changes: Table, place: Place) -> Table:
    table = dict(earlier)
    for written_name, value in changes.items():
        name = written_name.rstrip("+-")
        if written_name != name and not isinstance(value, list):
            raise fail(f"'{written_name}' must be a list", place)
        if written_name.endswith("+"):
            table[name] = _with_items(table, name, value, place)
        elif written_name.endswith("-"):
            table[name] = _without_items(table, name, value, place)
        elif isinstance(value, dict):
            table[name] = _changed(table.get(name, {}), value, place)
        else:
            table[name] = value
    return table


def _with_items(table: Table, name: str, added: list[Any], place: Place) -> list[Any]:
    present = table.get(name, [])
    if not isinstance(present, list):
        raise fail(f"'{name}+' appends to a list, and '{name}' is none", place, "leave out the '+'")
    return present + added


def _without_items(table: Table, name: str, removed: list[Any], place: Place) -> list[Any] | Table:
    present = table.get(name)
    if not isinstance(present, list | dict):
        raise fail(f"'{name}-' removes from a list or a table, and '{name}' is neither", place, nearest(name, table))
    for item in removed:
        if item not in present:
            raise fail(f"'{name}-' removes '{item}', which is not there", place, nearest(str(item), present))
    if isinstance(present, list):
        return [item for item in present if item not in removed]
    return {entry: value for entry, value in present.items() if entry not in removed}


def check_table(table: object, what: str, types: dict[str, type], place: Place, optional: Collection[str] = ()) -> None:
    """Raises Failure unless `table` has exactly the names in `types`, each with a value of its type.

    `what` is the word for one entry, such as "switch". The `optional` names may be absent.
    """
    if not isinstance(table, dict):
        raise fail(f"expected a table that gives each {what}, but found {table!r}", place)
    for name, value in table.items():
        if name not in types:
            raise fail(f"unknown {what} '{name}'", place, nearest(name, types, f"choose from {', '.join(types)}"))
        if type(value) is not types[name]:
            raise fail(f"the {what} '{name}' must be of type {types[name].__name__}, but is {value!r}", place)
    for name in types:
        if name not in table and name not in optional:
            raise fail(f"the {what} '{name}' is missing", place)
