"""Takes a run's units through the stages, up to a plan in which every error is known.

Only the units that are in neither the folder's plan nor the cache go through the stages. Asked for a stage, this runs
it on all those units and keeps what it gives for the next stage, as the doit tasks do. Asked only for the plan, it runs
the same functions back to back on a few units at a time, so that every core is busy and few models are in memory.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from ..base.diagnostics import Diagnostic, Failure, Problems
from ..base.limits import MAX_ERRORS
from ..model.registration import IndexedFamily
from ..store.stored_plan import StoredPlan
from ..syntax.entries import EntryFile, NotPlain
from ..targets.unit import Unit
from .draft import Draft
from .group import group
from .index import index
from .inputs import Inputs
from .linker import Linker, new_units, raise_sorted_errors
from .parse import operator_files, parse
from .records import Progress, Records
from .settings import Settings
from .units import Units

Result = TypeVar("Result")


class Stages:
    """Each method does its work once, after that of the stages before it, and raises Failure for their errors."""

    def __init__(
        self, settings: Settings, inputs: Inputs, stored: StoredPlan, notes: Problems, progress: Progress | None
    ) -> None:
        self._settings = settings
        self._inputs = inputs
        self._stored = stored
        self._files: list[EntryFile] | None = None
        self.records = Records(settings, self.drafts, notes, progress)
        #: The warnings about the inputs, which are None until they are linked.
        self.warnings: list[Diagnostic] | None = None
        self._start_over()

    def _start_over(self) -> None:
        self._units: Units | None = None
        self._parsed: list[Draft[Any]] | None = None
        self._grouped: list[Draft[Any]] | None = None
        self._indexed: dict[Unit, Draft[IndexedFamily]] | None = None
        self._linker: Linker | None = None

    def rebase(self, stored: StoredPlan) -> None:
        """Links against another stored plan from now on. What was rendered stays."""
        self._stored = stored
        self._linker = None

    def units(self) -> Units:
        """Splits the inputs into entries, and gathers those into units."""
        return self._attempt(self._make_units)

    def parse(self) -> list[Draft[Any]]:
        return self._attempt(self._parse)

    def group(self) -> list[Draft[Any]]:
        return self._attempt(self._group)

    def index(self) -> list[Draft[IndexedFamily]]:
        return self._attempt(self._index)

    def link(self) -> Linker:
        """Emits the fragments of the units that need it, and updates the plan in memory."""
        return self._attempt(self._link)

    def drafts(self, units: Sequence[Unit]) -> list[Draft[IndexedFamily]]:
        """Returns what the first three stages make of a few units."""
        indexed = self._indexed or {}
        if all(unit in indexed for unit in units):
            return [indexed[unit] for unit in units]
        parsed = [parse(self._make_units().target_of(unit), unit) for unit in units]
        grouped = [group(draft) for draft in parsed]
        return [index(draft) for draft in grouped]

    def _attempt(self, step: Callable[[], Result]) -> Result:
        while True:
            try:
                return step()
            except NotPlain:
                # A file was split where it must not be. It remembers that, and will be parsed whole.
                self._start_over()
            except Failure as failure:
                from .review import reviewed

                raise reviewed(failure, self._inputs.files, self._units.targets if self._units else ()) from None

    def _make_units(self) -> Units:
        if self._files is None:
            with_aten = self._settings.generates_aten or bool(self._settings.backends)
            self._files = operator_files(self._inputs.files, self._inputs.version, with_aten=with_aten)
        if self._units is None:
            self._units = Units(self._files, self._inputs, self._settings)
        return self._units

    def _parse(self) -> list[Draft[Any]]:
        if self._parsed is None:
            units = self._make_units()
            missing = self.records.missing(new_units(units, self._stored))
            self._parsed = self._checked(parse(units.target_of(unit), unit) for unit in missing)
        return self._parsed

    def _group(self) -> list[Draft[Any]]:
        if self._grouped is None:
            self._grouped = self._checked(map(group, self._parse()))
        return self._grouped

    def _index(self) -> list[Draft[IndexedFamily]]:
        if self._indexed is None:
            self._indexed = {draft.unit: draft for draft in self._checked(map(index, self._group()))}
        return list(self._indexed.values())

    def _checked(self, drafts: Iterable[Draft[Result]]) -> list[Draft[Result]]:
        """Runs a stage to its end, or until it has found too many errors. Raises Failure if it has found any."""
        problems = Problems(self._make_units().problems)
        checked = []
        for draft in drafts:
            checked.append(draft)
            problems.extend(draft.problems)
            if draft.problems.errors and len(problems) >= MAX_ERRORS:
                break
        raise_sorted_errors(problems)
        return checked

    def _link(self) -> Linker:
        if self._linker is None:
            units = self._make_units()
            linker = Linker(self._inputs, units, self.records, self._stored, self._settings.cache)
            warnings = Problems(linker.warnings)
            if self._inputs.shim_headers:
                from .shims import check_shim_headers

                check_shim_headers(self._inputs, units, linker, warnings)
            self._linker, self.warnings = linker, warnings
        return self._linker
