"""Finds where an operator's generated code stands, from the facts of its fragments.

The lines are those of the files as this run would write them, whatever the output folder holds.
"""

import os
from typing import NamedTuple

from ..base.forms import Fact, Fragment, Role
from ..build.run import Run
from ..link.assemble import first_lines
from ..link.plan import PlannedOutput
from ..model.operator import Operator
from ..targets.unit import Unit

_SOURCE_ROLES = (Role.REGISTRATION, Role.SCHEMA)
_HEADER_ROLES = (Role.DISPATCHER_ENTRY, Role.API_FUNCTION)


class Location(NamedTuple):
    """The line at which a piece of generated code starts."""

    #: For a registration its dispatch key, and otherwise the fragment's role.
    what: str
    path: str
    line: int


class GeneratedLines:
    """The locations of one family's code, in the order in which its outputs are emitted."""

    def __init__(self, run: Run, unit: Unit) -> None:
        self._out = run.settings.out
        self._linker = run.check()
        self._unit = unit
        self._locations: dict[tuple[str, str], list[Location]] = {}
        # A family that a backend does not list has no code.
        if unit.digest in run.stages.units().by_digest:
            records = run.stages.records
            records.load([unit])
            for output in self._linker.outputs(records[unit].shares()):
                self._search(output)

    def of(self, operator: Operator) -> list[Location]:
        return self._locations.get((operator.namespace, operator.label), [])

    def _search(self, output: PlannedOutput) -> None:
        linker = self._linker
        fragments = linker.fragments(output, self._unit)
        if not any(_is_shown(fragment.fact, output) for fragment in fragments):
            return
        linker.load([output])
        all_fragments: list[Fragment] = []
        start = 0
        for unit in linker.units_of(output):
            if unit.name == self._unit.name:
                start = len(all_fragments)
            all_fragments += linker.fragments(output, unit)
        lines = first_lines(linker.frame(output), all_fragments)[start : start + len(fragments)]
        path = os.path.join(self._out, output.path)
        for fragment, line in zip(fragments, lines, strict=True):
            fact = fragment.fact
            if fact is not None and line is not None and _is_shown(fact, output):
                location = Location(_what(fact, output), path, line)
                self._locations.setdefault((fact.namespace, fact.label), []).append(location)


def _is_shown(fact: Fact | None, output: PlannedOutput) -> bool:
    """Whether `show` lists the fragment. Of the headers, it lists only those that belong to one family."""
    if fact is None:
        return False
    return fact.role in _SOURCE_ROLES or (fact.role in _HEADER_ROLES and output.form.exclusive)


def _what(fact: Fact, output: PlannedOutput) -> str:
    if fact.role is not Role.REGISTRATION:
        return fact.role.value
    key = fact.key or output.form.key
    assert key is not None
    return key
