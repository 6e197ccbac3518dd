"""What derivatives read: the entries that bear on a family, and its rows in ATen's tables."""

from collections.abc import Iterator, Mapping, Sequence

from ...model.autograd.formulas import FOREACH_PREFIX
from ...model.autograd.node_names import node_stem
from ...model.autograd.tables import TABLE_FILES, TABLES_OF_OVERLOADS, Row
from ...model.names import family_of, likely_base
from ...syntax.entries import Entry
from ..reads import EntriesRead, Project, Read, family_of_entry


def _select_formulas(project: Project) -> Mapping[str, Sequence[Entry]]:
    """A family reads its own entries, and those whose nodes are numbered with them. `_foreach_X` also reads `X`'s."""
    entries = project.formulas
    stems = [node_stem(likely_base(entry.name)) for entry in entries]
    positions_by_stem: dict[str, list[int]] = {}
    for position, stem in enumerate(stems):
        positions_by_stem.setdefault(stem, []).append(position)
    positions_by_family: dict[str, set[int]] = {}
    for entry, stem in zip(entries, stems, strict=True):
        family = family_of_entry(entry)
        for reader in (family, FOREACH_PREFIX + family):
            positions_by_family.setdefault(reader, set()).update(positions_by_stem[stem])
    return {family: [entries[each] for each in sorted(positions)] for family, positions in positions_by_family.items()}


def _select_rows(project: Project) -> Mapping[str, tuple[Row, ...]]:
    if not project.files.autograd_tables:
        return {}
    from ...syntax.python_tables import PythonTables

    rows: dict[str, list[Row]] = {}
    for file_name, file in project.files.autograd_tables.items():
        tables = PythonTables(file)
        for table in TABLE_FILES[file_name]:
            for name in sorted(tables.members(table)):
                names = _beginnings(name) if table in TABLES_OF_OVERLOADS else [name, name.removesuffix("_out")]
                for family in {family_of(each) for each in names}:
                    rows.setdefault(family, []).append(Row(table, name))
    return {family: tuple(of_family) for family, of_family in rows.items()}


def _beginnings(name: str) -> Iterator[str]:
    """Yields each start of a name that may be an operator's base, before an underscore and its overload."""
    while name:
        yield name
        name, _, _ = name.rpartition("_")


FORMULAS = EntriesRead("formulas", _select_formulas, noun="the derivative of {}")
TABLE_ROWS: Read[tuple[Row, ...]] = Read("tables of the autograd generator", _select_rows, ())
