"""Says how one unit differs from the last run's unit of the same name.

It compares the ingredients of the two digests, so what it says cannot drift from what makes a unit render again.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..base import digest
from ..base.diagnostics import Place
from ..products.reads import EntriesRead, Read
from ..syntax.entries import Entry
from ..targets.unit import Kind, Unit

#: What each read has added to a unit's digest, by the name of the read.
ReadIngredients = dict[str, list[digest.Ingredient]]


class Change(NamedTuple):
    """One difference between the last run's inputs and today's."""

    what: str
    place: Place | None = None


class _EntryIdentity(NamedTuple):
    """Tells entries apart. An item that moves to another of a backend's lists counts as edited."""

    read: str
    name: str
    digest: digest.Digest


def salt_in(ingredients: Sequence[digest.Ingredient]) -> digest.Digest:
    """Returns the salt among the ingredients of a unit."""
    _, salt = ingredients[0]
    return salt


def changes_of(unit: Unit, old_ingredients: Sequence[digest.Ingredient]) -> list[Change]:
    """Returns the changes to what the unit reads. A new unit has no `old_ingredients`."""
    before = _by_read(old_ingredients)
    changes = _entry_changes(unit, before)
    if old_ingredients:
        changes += _other_changes(unit, before)
    return changes


def _noun(identity: _EntryIdentity, reads: Iterable[Read[Any]]) -> str:
    """Returns what a change calls an entry."""
    (read,) = [read for read in reads if isinstance(read, EntriesRead) and read.name == identity.read]
    return read.noun.format(identity.name)


def removed_entries(old_ingredients: Sequence[digest.Ingredient], reads: Iterable[Read[Any]]) -> list[Change]:
    """Returns a change for each entry of a unit that is gone. `reads` are those of its target."""
    return [Change(f"{_noun(entry, reads)} was removed") for entry in _old_entries(_by_read(old_ingredients), reads)]


def _by_read(ingredients: Sequence[digest.Ingredient]) -> ReadIngredients:
    """Divides the ingredients that follow the salt at their headings, which have no digest."""
    by_read: ReadIngredients = {}
    current: list[digest.Ingredient] = []
    for label, content in ingredients[1:]:
        if content:
            current.append((label, content))
        else:
            current = by_read.setdefault(label, [])
    return by_read


def _old_entries(before: ReadIngredients, reads: Iterable[Read[Any]]) -> list[_EntryIdentity]:
    entries = []
    for read in reads:
        if isinstance(read, EntriesRead):
            entries += [_EntryIdentity(read.name, name, content) for name, content in before.get(read.name, [])]
    return entries


def _current_entries(unit: Unit) -> list[tuple[_EntryIdentity, Entry]]:
    entries = []
    for read in unit.values:
        if isinstance(read, EntriesRead):
            entries += [(_EntryIdentity(read.name, entry.name, entry.digest), entry) for entry in unit.read(read)]
    return entries


def _entry_changes(unit: Unit, before: ReadIngredients) -> list[Change]:
    old = _old_entries(before, unit.values)
    current = _current_entries(unit)
    identities = [identity for identity, _ in current]
    arrived = [(_noun(identity, unit.values), entry) for identity, entry in current if identity not in old]
    arrived_names = {name for name, _ in arrived}
    departed_names = [_noun(identity, unit.values) for identity in old if identity not in identities]

    changes = []
    for name, entry in arrived:
        verb = "edited" if name in departed_names else "added"
        changes.append(Change(f"{name} was {verb}", entry.place))
    changes += [Change(f"{name} was removed") for name in departed_names if name not in arrived_names]
    if not changes and old != identities:
        _, first_entry = current[0]
        changes.append(Change(f"the entries of {unit.name} were reordered or repeated", first_entry.place))
    return changes


def _other_changes(unit: Unit, before: ReadIngredients) -> list[Change]:
    """Returns the changes to the reads that are not entries, such as the shim lists."""
    now = _by_read(list(unit.ingredients()))
    changes = []
    for read in unit.values:
        if isinstance(read, EntriesRead) or before.get(read.name) == now.get(read.name):
            continue
        if unit.kind is Kind.FAMILY:
            changes.append(Change(f"the {read.name} changed for {unit.name}"))
        else:
            changes.append(Change(f"the {read.name} changed"))
    return changes
