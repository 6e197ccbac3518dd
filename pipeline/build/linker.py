"""Links a run's units against the plan that the output folder keeps, and gives the text of any output."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing

from ..base import digest
from ..base.diagnostics import Diagnostic, Failure, Place, Problems, fail
from ..base.forms import Form, Fragment, Output
from ..link.assemble import assemble
from ..link.declarations import DeclaredForm, decode_declarations
from ..link.frames import Frame, FrameText
from ..link.plan import FormName, PlannedOutput, Row, UndeclaredForm, UnitName, find_delta, planned_outputs
from ..link.record import Record
from ..store.stored_plan import LinkedUnit, StalePlan, StoredPlan
from ..system.stamps import Stamp
from ..targets.unit import Unit
from .identity import generator
from .inputs import Inputs
from .records import Records
from .units import Units, name_of


def new_units(units: Units, stored: StoredPlan) -> list[Unit]:
    """Returns the units that the stored plan does not have."""
    try:
        with closing(stored):
            known = stored.declarations()
    except StalePlan:
        known = {}
    return [unit for unit in units.by_digest.values() if unit.digest not in known]


class Linker:
    """Today's plan: the stored plan, and the delta that today's units make to it.

    Making one renders the new units that the cache lacks, and raises Failure with every error in the inputs. It writes
    nothing until `save_plan`.
    """

    def __init__(self, inputs: Inputs, units: Units, records: Records, stored: StoredPlan, cache: str) -> None:
        self._inputs = inputs
        self._units = units
        self._records = records
        self._stored = stored
        self._cache = cache
        self._frames: dict[tuple[str, str], Frame] = {}
        try:
            with closing(stored):
                self._link()
        except StalePlan:
            self._link_from_nothing()

    def _link_from_nothing(self) -> None:
        self._stored.forget()
        self._link()

    def _link(self) -> None:
        units, records = self._units, self._records
        problems = Problems(units.problems)
        declarations = self._stored.declarations()
        #: Whether the stored plan is empty, so that the delta is the whole plan.
        self.is_from_nothing = self._stored.is_empty
        #: The units of the stored plan that today's inputs no longer have, by digest.
        self.removed = self._stored.units(declarations.keys() - units.by_digest.keys())
        added = [unit for unit in units.by_digest.values() if unit.digest not in declarations]
        records.obtain(added, problems)
        #: Today's units that the stored plan lacks.
        self.added = [unit for unit in added if unit in records]
        #: Whether the run is more like a cold one than like an edit.
        self.replaces_most_units = self.is_from_nothing or len(added) > len(units.by_digest) / 2
        declarations.update({unit.digest: records[unit].declarations for unit in self.added})
        self._forms = self._read_declarations(declarations, problems)
        form_digests = self._check_frames(problems)
        try:
            self.delta = find_delta(
                self._stored,
                {unit.name: unit.record for unit in self.removed.values()},
                {name_of(unit): records[unit] for unit in self.added},
                self._forms,
                form_digests,
            )
        except UndeclaredForm:
            raise_sorted_errors(problems)
            fix = "run 'opforge cache verify', or delete the cache"
            raise fail("the records in this cache do not fit together", Place(self._cache), fix) from None
        if self.delta.clashes and not self.is_from_nothing:
            # Which of several units holds a name depends on the order of the edits, and the errors must not.
            self._link_from_nothing()
            return
        if self.delta.clashes:
            from .clashes import report_clashes

            report_clashes(self.delta.clashes, units, problems)
        self.warnings = raise_sorted_errors(problems)
        self._plan_stamp: Stamp | None = None
        self._whole_plan: dict[str, PlannedOutput] | None = None

    def _read_declarations(
        self, declarations: dict[digest.Digest, str], problems: Problems
    ) -> dict[FormName, DeclaredForm]:
        """Returns the forms that today's units declare, and adds their warnings to `problems`."""
        forms = {}
        for unit_digest, line in declarations.items():
            if line and unit_digest not in self.removed:
                unit = self._units.by_digest[unit_digest]
                unit_forms, warnings = decode_declarations(line, unit.entries)
                forms.update({FormName(unit.target, form.name): form for form in unit_forms})
                problems.extend(warnings)
        return forms

    def _check_frames(self, problems: Problems) -> dict[FormName, digest.Digest]:
        """Returns the digest of each form, and reports what is wrong with the frames of those that have changed."""
        frame_digests = {name: digest.of_bytes(file.data) for name, file in self._inputs.frames.items()}
        before = self._stored.form_digests()
        form_digests = {}
        for name, declared in self._forms.items():
            ingredients = [("generator", generator().identity), ("form", declared.encoded)]
            ingredients += [(frame, frame_digests.get(frame, "missing")) for frame in declared.user_frames]
            form_digests[name] = digest.of_ingredients(ingredients)
            if form_digests[name] != before.get(name):
                self._frames[name] = self._parse_frame(declared.form, problems)
        return form_digests

    def _parse_frame(self, form: Form, problems: Problems) -> Frame:
        def read_user_frame(name: str) -> FrameText:
            file = self._inputs.frames.get(name)
            if file is None:
                place = Place(os.path.join(self._inputs.aten or "", "templates", name))
                fix = f"is this torch {self._inputs.version}? See --torch-version"
                problems.error("this frame is missing", place, fix)
                return FrameText("")
            try:
                return FrameText(file.text(), file.path)
            except Failure as failure:
                problems.extend(failure.diagnostics)
                return FrameText("")

        return Frame(form, read_user_frame, problems)

    # The plan.

    def changed_forms(self) -> dict[FormName, Form]:
        """Returns the forms of the outputs that the delta changes."""
        return {name: self._forms[name].form for name in {row.form for row in self.delta.changed.values()}}

    def changed_outputs(self) -> dict[str, Form]:
        """Returns the form of each output that is new, or whose bytes may differ from the stored plan's."""
        return {path: self._forms[row.form].form for path, row in self.delta.changed.items()}

    def outputs(self, paths: Collection[str]) -> list[PlannedOutput]:
        """Returns the outputs with these paths, all of which are planned."""
        rows = self._read_plan(lambda: self._stored.rows([path for path in paths if path not in self.delta.changed]))
        changed = self.delta.changed
        return planned_outputs({path: changed.get(path) or rows[path] for path in paths}, self._forms)

    def plan(self) -> dict[str, PlannedOutput]:
        """Returns every output, by its path and in order of path."""
        if self._whole_plan is None:
            rows = self._read_plan(self._stored.all_rows) | self.delta.changed
            for path in self.delta.dropped:
                rows.pop(path, None)
            outputs = planned_outputs(dict(sorted(rows.items())), self._forms)
            self._whole_plan = {output.path: output for output in outputs}
        return self._whole_plan

    def _read_plan(self, read: Callable[[], dict[str, Row]]) -> dict[str, Row]:
        try:
            with closing(self._stored):
                return read()
        except StalePlan:
            self._link_from_nothing()
            return {}

    def save_plan(self) -> Stamp:
        """Applies the delta to the stored plan, once, and returns its stamp. The caller holds the folder's lock."""
        if self._plan_stamp is None:
            added = {
                unit.digest: LinkedUnit(name_of(unit), self._records[unit], unit.ingredients()) for unit in self.added
            }
            self._plan_stamp = self._stored.save(self.removed, added, self.delta)
        return self._plan_stamp

    # The text of outputs.

    def units_of(self, output: PlannedOutput) -> list[Unit]:
        """Returns the units that add to an output, in order. The unit that declares the forms may be among them."""
        return self._units.all_named(output.target, output.units)

    def units_of_all(self, outputs: Iterable[PlannedOutput]) -> list[Unit]:
        names: dict[str, set[str]] = {}
        for output in outputs:
            names.setdefault(output.target, set()).update(output.units)
        return [unit for target in names for unit in self._units.all_named(target, names[target])]

    def prepare(self, outputs: Iterable[PlannedOutput]) -> None:
        """Renders, on every core, the records of these outputs that the cache has lost. It comes before `contents`."""
        self._records.prepare(self.units_of_all(outputs))

    def load(self, outputs: Iterable[PlannedOutput]) -> None:
        """Reads the records of these outputs in one go, and keeps them for `fragments`."""
        self._records.load(self.units_of_all(outputs))

    def frame(self, output: PlannedOutput) -> Frame:
        name = (output.target, output.form.name)
        if name not in self._frames:
            self._frames[name] = self._parse_frame(output.form, Problems())
        return self._frames[name]

    def contents(self, outputs: Sequence[PlannedOutput]) -> Iterator[tuple[str, bytes]]:
        """Yields the path and the bytes of each output, in no fixed order."""

        def records_of(names: list[UnitName]) -> Iterator[Record]:
            return self._records.stream([self._units.named(*name) for name in names])

        return assemble(outputs, self.frame, records_of)

    def fragments(self, output: PlannedOutput, unit: Unit) -> list[Fragment]:
        """Returns what a unit gives to an output, with the facts."""
        self._records.load([unit])
        return list(self._records[unit].fragments(Output(output.path, output.form.name)))


def raise_sorted_errors(problems: Problems) -> list[Diagnostic]:
    """Raises Failure if there is an error, and otherwise returns the warnings. Each comes once, in order of place."""
    ordered = Problems(sorted(dict.fromkeys(problems), key=lambda problem: problem.place or Place("")))
    ordered.raise_errors()
    return ordered
