"""Which library and which family an entry belongs to, and which group an operator."""

from collections.abc import Iterable

from ..base.diagnostics import fail
from ..base.limits import MAX_FAMILY_ENTRIES
from ..model.operator import Family, Group, Operator
from ..products.reads import family_of_entry
from ..syntax.entries import Entry


def by_family(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Returns the entries by their family's name, in file order within each family. It parses none of them."""
    families: dict[str, list[Entry]] = {}
    for entry in entries:
        members = families.setdefault(family_of_entry(entry), [])
        members.append(entry)
        if len(members) > MAX_FAMILY_ENTRIES:
            raise fail(f"'{entry.name}' has more than the limit of {MAX_FAMILY_ENTRIES:,} variants", entry.place)
    return families


def by_namespace(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """Returns the entries of each library, in order of its name."""
    libraries: dict[str, list[Entry]] = {}
    for entry in entries:
        libraries.setdefault(entry.namespace, []).append(entry)
    return dict(sorted(libraries.items()))


def groups_by_operator(family: Family) -> dict[Operator, Group]:
    groups = {}
    for group in family.groups:
        groups.update(dict.fromkeys(group.operators, group))
    return groups
