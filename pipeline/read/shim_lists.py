"""Reads torchgen/aoti/fallback_ops.py: the operators that AOTInductor calls through C shims, and their versions."""

import ast
import re

from ..base.diagnostics import Place, Problems, fail
from ..model.shims import Shim, ShimVersion
from ..syntax.python_constants import PythonFile

#: The name of each list, and whether its shims enter the dispatcher.
_LISTS = {"inductor_fallback_ops": False, "aten_shimified_ops": True}
_ENTRY_FIX = 'write {"since": "TORCH_VERSION_X_Y_Z", "v2": {"new_args": [...], "since": ...}}; each part is optional'


class _WrongEntry(Exception):
    """An operator's entry has the wrong form. The text completes the sentence "this operator's entry ..."."""


def read_shim_lists(path: str, data: bytes, *, versions_are_lists: bool) -> tuple[Shim, ...]:
    """Returns the shims, sorted by operator. `versions_are_lists` is the release's switch. Raises Failure."""
    file = PythonFile(path, data, "write the whole list as one literal dict")
    problems = Problems()
    shims = []
    for name, dispatched in _LISTS.items():
        for operator, versions in _read_list(file, name, problems, versions_are_lists=versions_are_lists).items():
            shims.append(Shim(operator, dispatched, versions))
    problems.raise_errors()
    return tuple(sorted(shims))


def _read_list(
    file: PythonFile, name: str, problems: Problems, *, versions_are_lists: bool
) -> dict[str, tuple[ShimVersion, ...]]:
    table = file.assigned(name)
    if not isinstance(table, ast.Dict):
        raise fail(f"'{name}' must be a literal dict", file.place(table) if table else Place(file.path))
    versions = {}
    for operator_node, value in zip(table.keys, table.values, strict=True):
        # `**other` in a dict has no node before its value.
        operator = file.literal(operator_node) if operator_node else None
        try:
            if not isinstance(operator, str):
                raise _WrongEntry('must have a name such as "aten.add.Tensor"')
            versions[operator] = _versions(file.literal(value), are_lists=versions_are_lists)
        except _WrongEntry as error:
            fix = 'write {"v2": ["new_argument"]}, or {}' if versions_are_lists else _ENTRY_FIX
            problems.error(f"this operator's entry {error}", file.place(operator_node or value), fix)
    return versions


def _versions(entry: object, *, are_lists: bool) -> tuple[ShimVersion, ...]:
    """Returns an operator's versions, the newest first. The entry itself describes version 1."""
    if not isinstance(entry, dict):
        raise _WrongEntry("must be a dict")
    added_and_since: dict[int, tuple[tuple[str, ...], object]] = {1: ((), entry.get("since"))}
    for name, version in entry.items():
        if name == "since":
            continue
        number = _version_number(name)
        if not number or number in added_and_since:
            raise _WrongEntry(f"has the key {name!r}, which is neither 'since' nor a new version such as 'v2'")
        if are_lists:
            version = {"new_args": version}
        added = version.get("new_args", []) if isinstance(version, dict) else None
        if not isinstance(added, list) or not all(isinstance(argument, str) for argument in added):
            wanted = "a list of names" if are_lists else "a dict whose 'new_args' is a list of names"
            raise _WrongEntry(f"must give '{name}' {wanted}")
        added_and_since[number] = (tuple(added), version.get("since"))
    versions = [ShimVersion(number, added, _macro(since)) for number, (added, since) in added_and_since.items()]
    return tuple(sorted(versions, reverse=True))


def _version_number(name: object) -> int | None:
    if isinstance(name, str) and re.fullmatch(r"v[0-9]{1,4}", name):
        return int(name.removeprefix("v"))
    return None


def _macro(since: object) -> str:
    if since is None:
        return ""
    if not isinstance(since, str) or not re.fullmatch(r"TORCH_VERSION(_[0-9]+){3}", since):
        raise _WrongEntry(f"has 'since' {since!r}, which is not of the form TORCH_VERSION_X_Y_Z")
    return since
