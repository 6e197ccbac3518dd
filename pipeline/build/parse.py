"""The first stage: from the bytes of YAML files to located entries and their schemas.

Every file is split into entries, which is quick. Only the entries of the units that need rendering are parsed. This
stage reports bad YAML, unknown fields and bad schemas.
"""

from functools import partial
from typing import Any

from ..base.diagnostics import Problems
from ..products.input_files import InputFiles
from ..syntax.entries import Entry, EntryFile
from ..syntax.nodes import Node
from ..targets.target import AnyTarget
from ..targets.unit import Kind, Unit
from .draft import Draft


def operator_files(files: InputFiles, version: str, *, with_aten: bool) -> list[EntryFile]:
    """Returns the files that list operators or formulas. Each remembers whether it has to be parsed whole."""
    lists = list(files.libraries)
    if with_aten and files.aten_operators is not None:
        lists.append(files.aten_operators)
    formulas = [*files.derivatives, *filter(None, [files.aten_derivatives])]
    entry_files = [EntryFile(file.path, file.data) for file in lists]
    unwrap = partial(_formulas_in_dialect, version) if files.backends else None
    return entry_files + [EntryFile(file.path, file.data, "name", unwrap) for file in formulas]


def _formulas_in_dialect(version: str, root: Node) -> Node:
    from ..read.dialects import plain_formulas

    return plain_formulas(root, version)


def split(files: list[EntryFile]) -> dict[str, list[Entry]]:
    """Returns the entries of each file, by its path."""
    return {file.path: file.entries() for file in files}


def parse(target: AnyTarget, unit: Unit) -> Draft[Any]:
    """Parses each entry of a family on its own."""
    problems = Problems()
    parsed = target.parse(unit, problems) if unit.kind is Kind.FAMILY else None
    return Draft(target, unit, parsed, problems)
