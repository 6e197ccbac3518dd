"""What has changed in the inputs since the last run, and which of those changes each output follows from.

The linker's delta says which units have changed. `LastRun` adds the names that the plan does not keep: those of the
parts of a salt, and of the frames. Nothing here assembles a file, or writes to the output folder.
"""

from collections.abc import Sequence

from ..base import digest
from ..base.diagnostics import Place
from ..base.forms import Form
from ..base.wording import first_few
from ..build.run import Run
from ..link.declarations import user_frames_of
from ..store.history import load_last_run
from ..store.stored_plan import LinkedUnit
from ..targets.target import AnyTarget
from ..targets.unit import Kind, Unit
from .unit_changes import Change, changes_of, removed_entries, salt_in

__all__ = ["Change", "Comparison", "input_changes", "reasons_by_path"]

_UNFINISHED = "the last run did not finish"


def input_changes(run: Run) -> list[Change]:
    """Returns how today's inputs differ from those of the folder's plan. Raises Failure for bad input."""
    return Comparison(run).changes


def reasons_by_path(run: Run, paths: Sequence[str]) -> dict[str, str]:
    """Returns why each of the outputs that `run.planned_state().touched(...)` lists has to be looked at."""
    return Comparison(run).reasons_by_path(paths)


class Comparison:
    """Compares today's inputs with those of the folder's plan. It runs no stage if they are the same."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.changes: list[Change] = []
        #: The names of today's families that the plan does not have as they are.
        self.families: list[str] = []
        #: The changes that may bear on any output.
        self._general_causes: list[str] = []
        #: For each output, the changes to the units whose share of it differs.
        self._unit_causes: dict[str, list[str]] = {}
        self._edited_frames: set[str] = set()
        #: The form of each output that the delta changes.
        self._changed_outputs: dict[str, Form] = {}
        if not run.is_planned():
            self._last_run = load_last_run(run.folder)
            self._compare()

    def reasons_by_path(self, paths: Sequence[str]) -> dict[str, str]:
        """Returns one reason for each of these outputs, which are unwritten or have been touched."""
        unwritten = set(self._run.planned_state().unwritten())
        reasons = {}
        for path in paths:
            if path in self._changed_outputs:
                reasons[path] = first_few(self._causes_of(path), ", ")
            elif path in unwritten:
                reasons[path] = _UNFINISHED
            elif self._run.folder.has(path):
                reasons[path] = "it was edited after it was generated"
            else:
                reasons[path] = "it was deleted"
        return reasons

    def _causes_of(self, path: str) -> list[str]:
        frames = user_frames_of(self._changed_outputs[path])
        causes = [_frame_edit(name) for name in frames if name in self._edited_frames]
        causes += self._unit_causes.get(path, [])
        causes += self._general_causes
        if not causes:
            # No unit's share differs, so the form does. Without the last run's frames there is no name to give.
            return ["its frame changed"]
        return causes

    def _compare(self) -> None:
        linker = self._run.check()
        self._changed_outputs = linker.changed_outputs()
        self.families = [unit.name for unit in linker.added if unit.kind is Kind.FAMILY]
        if linker.is_from_nothing:
            self._add_general(f"there is no record of an earlier run in {self._run.settings.out}")
            return
        removed: dict[str, dict[str, LinkedUnit]] = {}
        for old in linker.removed.values():
            removed.setdefault(old.name.target, {})[old.name.name] = old
        for target in self._run.stages.units().targets:
            added = [unit for unit in linker.added if unit.target == target.name]
            self._compare_target(target, added, removed.pop(target.name, {}))
        for name in removed:
            self._add_general(f"{name.removesuffix('::')} is no longer an input")
        self._compare_frames()

    def _compare_target(self, target: AnyTarget, added: list[Unit], removed: dict[str, LinkedUnit]) -> None:
        """An edited unit is among both the `added` and the `removed`, which are given by name."""
        if added and not removed and len(added) == len(target.units):
            self._add_general(f"{target.name.removesuffix('::')} is a new input")
            return
        salt = digest.of_ingredients(target.salt_ingredients)
        has_new_salt = any(salt_in(old.ingredients) != salt for old in removed.values())
        if has_new_salt:
            self._compare_salts(target)
        for unit in added:
            old = removed.get(unit.name)
            if unit.kind is Kind.FAMILY:
                self._compare_family(unit, old)
            elif unit.kind is Kind.FORMS and old is not None and not has_new_salt:
                for change in changes_of(unit, old.ingredients):
                    self._add_general(change.what)
        for name in sorted(removed.keys() - {unit.name for unit in added}):
            old = removed[name]
            changes = removed_entries(old.ingredients, target.family_unit(name).values)
            self._add_family_changes(changes, old.record.shares(), {})

    def _compare_salts(self, target: AnyTarget) -> None:
        now = dict(target.salt_ingredients)
        before = self._last_run.salts.get(target.name, now) if self._last_run else now
        labels = [label for label in before | now if before.get(label) != now.get(label)]
        if not labels:
            self._add_general("the generator, the options or a template changed")
        for label in labels:
            if label == "torch version":
                self._add_general(f"the {label} changed from {before[label]} to {now[label]}")
            else:
                self._add_general(f"the {label} changed")

    def _compare_family(self, unit: Unit, old: LinkedUnit | None) -> None:
        shares = self._run.stages.records[unit].shares()
        if old is None:
            self._add_family_changes(changes_of(unit, []), {}, shares)
        else:
            self._add_family_changes(changes_of(unit, old.ingredients), old.record.shares(), shares)

    def _add_family_changes(self, changes: list[Change], old_shares: dict[str, str], shares: dict[str, str]) -> None:
        """Notes the changes to one family, as the cause of each output in which its share differs."""
        if not changes:
            return
        self.changes += changes
        cause = changes[0].what
        if len(changes) > 1:
            cause += " (and more)"
        for path in old_shares.keys() | shares.keys():
            if old_shares.get(path) != shares.get(path):
                self._unit_causes.setdefault(path, []).append(cause)

    def _compare_frames(self) -> None:
        if self._last_run is None:
            return
        for name, old_digest in sorted(self._last_run.frames.items()):
            file = self._run.inputs.frames.get(name)
            if file is not None and digest.of_bytes(file.data) != old_digest:
                self._edited_frames.add(name)
                self.changes.append(Change(_frame_edit(name), Place(file.path)))

    def _add_general(self, what: str) -> None:
        if what not in self._general_causes:
            self._general_causes.append(what)
            self.changes.append(Change(what))


def _frame_edit(name: str) -> str:
    return f"the frame {name} was edited"
