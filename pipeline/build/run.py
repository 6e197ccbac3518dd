"""One run: it reads the inputs, orders the stages, and brings the output folder up to date.

The commands and the doit tasks all drive this. The stages are imported only once there is work for them, so that a run
with nothing to do loads no YAML parser, template engine or product.
"""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from ..base import digest
from ..base.diagnostics import Diagnostic, Failure, Place, Problems, fail
from ..store.folder import OutputFolder
from ..store.history import SHARED, LastRun, save_last_run
from ..store.manifest import Group
from ..store.state import FolderState
from ..system.lock import FileLock
from ..system.recorder import Recorder
from ..system.workers import Worker, job_count
from .inputs import Inputs, read_inputs
from .settings import Settings

if TYPE_CHECKING:
    from ..link.plan import Delta
    from ..store.extracts import StoredExtracts
    from ..store.stored_plan import StoredPlan
    from .linker import Linker
    from .stages import Stages


class Summary(NamedTuple):
    """What a run did. Paths are relative to the output folder."""

    #: The number of families that were rendered.
    rendered: int
    written: list[str]
    removed: list[str]
    #: The dispatch keys whose files were written.
    keys: list[str]
    seconds: float
    warnings: list[Diagnostic]


class Run:
    """Works lazily: each method does what it needs and no earlier call has done, and raises Failure for bad input."""

    def __init__(
        self, settings: Settings, recorder: Recorder, progress: Callable[[int, int], None] | None = None
    ) -> None:
        """`recorder` has seen the files that the settings came from."""
        self.settings = settings
        self.folder = OutputFolder(settings.out, settings.side_folders)
        self.started = time.perf_counter()
        #: The warnings about this run's circumstances, such as a damaged cache. Unlike the others, they come once.
        self.notes = Problems()
        #: The seconds that each task took.
        self.timings: defaultdict[str, float] = defaultdict(float)
        self._settings_recorder = recorder
        self._progress = progress
        self._lock: FileLock | None = None
        self._has_noted_damage = False
        self._written: dict[str | None, list[str]] = {}
        self._removed: list[str] = []
        self._forget_inputs()

    def _forget_inputs(self) -> None:
        #: Everything that this run has looked at, also if it then failed.
        self.recorder = self._settings_recorder.copy()
        self._inputs: Inputs | None = None
        self._state: FolderState | None = None
        self._stages: Stages | None = None
        self._expected_delta: Delta | None = None

    @property
    def inputs(self) -> Inputs:
        if self._inputs is None:
            self._inputs = read_inputs(self.settings, self.recorder)
        return self._inputs

    @property
    def state(self) -> FolderState:
        if self._state is None:
            self._state = FolderState(self.folder, self.settings.scope, self.settings.owners)
        return self._state

    @property
    def stages(self) -> Stages:
        if self._stages is None:
            from .stages import Stages

            self._stages = Stages(self.settings, self.inputs, self._stored_plan(), self.notes, self._progress)
        return self._stages

    def _stored_plan(self) -> StoredPlan:
        from ..store.stored_plan import StoredPlan

        return StoredPlan(self.folder, self.settings.scope, self.state.manifest.plan_stamp)

    def _extracts(self) -> StoredExtracts:
        from ..store.extracts import StoredExtracts

        return StoredExtracts(self.folder, self.settings.scope)

    @property
    def _jobs_for_stamps(self) -> int:
        """How many processes may look at the outputs' stamps."""
        return job_count(self.settings.jobs, useful=2)

    @contextmanager
    def timed(self, task: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.timings[task] += time.perf_counter() - start

    # Questions, which write nothing to the output folder.

    def is_fresh(self) -> bool:
        """Whether the output folder is just what these inputs give."""
        return self.state.is_fresh(self.inputs.fingerprint, self._jobs_for_stamps)

    def is_planned(self) -> bool:
        """Whether the folder's plan is for these inputs, so that no stage before the writing has work to do."""
        return self.state.manifest.fingerprint == self.inputs.fingerprint

    def check(self) -> Linker:
        """Does all of a run but its writing, so that every error is known. New records go to the cache."""
        try:
            return self._link()
        finally:
            # The sound families of a broken file are kept too, so that the run after the fix is quick.
            self.stages.records.save_and_prune()

    def _link(self) -> Linker:
        with self.timed("parse"):
            self.stages.units()
        with self.timed("index"):
            return self.stages.link()

    def planned_state(self) -> FolderState:
        """Returns the folder's state with the outputs of today's plan, where those that must change have no stamp."""
        if self._expected_delta is None and self.is_planned():
            return self.state
        linker = self._link()
        if self._expected_delta is not linker.delta:
            self._expected_delta = linker.delta
            self._expect(linker)
        return self.state

    def _expect(self, linker: Linker) -> None:
        manifest, settings = self.state.manifest, self.settings
        changed = linker.delta.changed
        if linker.is_from_nothing:
            manifest.clear()
        group_of_form = {
            name: Group(settings.owner or form.step.value, form.key)
            for name, form in linker.changed_forms().items()
            if form.step in settings.steps
        }
        groups = {path: group_of_form[row.form] for path, row in changed.items() if row.form in group_of_form}
        manifest.forget([*linker.delta.dropped, *(changed.keys() - groups.keys())])
        manifest.expect(groups)

    def summary(self) -> Summary:
        stages = self._stages
        warnings = self.state.manifest.warnings if stages is None or stages.warnings is None else stages.warnings
        return Summary(
            rendered=stages.records.rendered_families() if stages else 0,
            written=sorted(path for paths in self._written.values() for path in paths),
            removed=self._removed,
            keys=sorted(key for key in self._written if key is not None),
            seconds=time.perf_counter() - self.started,
            warnings=[*warnings, *self.notes],
        )

    # Writing.

    def generate(self, *, scans_in_worker: bool = True) -> Summary:
        """Brings the whole output folder up to date.

        With `scans_in_worker`, another core looks for touched outputs while this one runs the stages. That saves a new
        process an eighth of an edit, but costs a process that has imported the stages already more than it saves.
        """
        if self.is_fresh():
            return self.summary()
        self._check_before_first_lock()
        with self.locked(), ExitStack() as stack:
            scan, state = None, self.state
            if scans_in_worker and state.manifest.table.paths and self._jobs_for_stamps > 1:
                scan = stack.enter_context(Worker(map(FolderState.touched, [state])))
            self._emit(None, scan)
            self.finish()
        return self.summary()

    def emit(self, keys: Collection[str | None] | None = None) -> None:
        """Writes the outputs whose bytes differ: all, or those of some dispatch keys, where None stands for no key."""
        self._check_before_first_lock()
        self._emit(keys, scan=None)

    def _emit(self, keys: Collection[str | None] | None, scan: Worker[list[str]] | None) -> None:
        with self.locked() as lock:
            self._note_damage()
            try:
                state = self.planned_state()
                # What the plan has changed is written first, since a build may be waiting for just that.
                changed = state.unwritten(keys)
                self._write(changed)
                touched = self._touched_besides(changed, keys, scan)
                self._write(touched)
                if changed or touched or not self.is_planned():
                    self._save_manifest()
                    lock.wait_for_next_tick()
            finally:
                if self._stages is not None:
                    self._stages.records.save_and_prune()

    def _touched_besides(
        self, just_written: list[str], keys: Collection[str | None] | None, scan: Worker[list[str]] | None
    ) -> list[str]:
        """Returns the other outputs of the keys that are not as they were written."""
        state = self.state
        if len(just_written) == len(state.manifest.table.paths):
            return []
        scanned = scan.next_result() if scan else None
        if scanned is None:
            return state.touched(keys)
        # The scan saw the folder before this run had planned and written anything.
        return [path for path in set(scanned).difference(just_written) if state.manifest.lists(path)]

    def finish(self) -> None:
        """Removes our files that are no longer produced. It follows the `emit` of every key."""
        with self.locked(), self.timed("finish"):
            state = self.planned_state()
            leftovers = state.leftovers()
            if leftovers:
                from ..store.writer import remove_outputs

                self._removed += remove_outputs(leftovers, self.folder)
            state.give_up(leftovers, self.inputs.fingerprint)
        if self._stages is not None:
            with self.locked():
                save_last_run(self.folder, self.history())

    @contextmanager
    def locked(self) -> Iterator[FileLock]:
        """Keeps other runs out of the output folder. It may be nested."""
        if self._lock is not None:
            yield self._lock
            return
        with reporting_write_errors(self.settings.out), FileLock(self.folder.lock_path()) as lock:
            self._catch_up(has_waited=lock.waited)
            self._lock = lock
            try:
                yield lock
            finally:
                self._lock = None

    def _check_before_first_lock(self) -> None:
        """Taking the lock makes the folder, and bad input must leave nothing behind.

        In a folder that exists the lock comes first, because another run may be doing the same work there.
        """
        if not os.path.isdir(self.folder.bookkeeping()):
            try:
                self._link()
            except Failure:
                if self._stages is not None:
                    self._stages.records.save_and_prune()
                raise

    def _catch_up(self, *, has_waited: bool) -> None:
        """Forgets what another run may have outdated while this one did not hold the lock."""
        if has_waited and self.recorder.has_changed():
            self._forget_inputs()
        elif self._state is not None and self._state.manifest.was_replaced():
            self._state = self._expected_delta = None
            if self._stages is not None:
                self._stages.rebase(self._stored_plan())
        elif self._state is not None:
            self._state.reread_ownership()

    def _note_damage(self) -> None:
        if self.state.was_damaged() and not self._has_noted_damage:
            self._has_noted_damage = True
            message = f"the manifest in {self.settings.out} was damaged, so every output is being checked"
            self.notes.warning(message, None)

    def _write(self, paths: Collection[str]) -> None:
        if not paths:
            return
        from .assembler import Assembler
        from .emit import write_files

        linker = self._link()

        def save_records_and_plan() -> None:
            # The manifest does not vouch for the saved plan until the outputs are written too.
            self.stages.records.save()
            linker.save_plan()

        with self.timed("emit"):
            assembler = Assembler(linker, self.stages.records, self._extracts(), paths, self.settings.jobs)
            key_of = {output.path: output.form.key for output in assembler.outputs}
            style = self.settings.emit.style
            for path in write_files(paths, assembler.batches, self.state, assembler.jobs, save_records_and_plan, style):
                self._written.setdefault(key_of[path], []).append(path)

    def _save_manifest(self) -> None:
        """Makes today's plan the folder's own. An output that is not written yet stays marked as such."""
        linker, manifest = self._link(), self.state.manifest
        if linker.replaces_most_units:
            # They are of no more use, and `opforge cache verify` may have found a wrong record among their sources.
            self._extracts().discard_all()
        manifest.plan_stamp = linker.save_plan()
        manifest.fingerprint = self.inputs.fingerprint
        manifest.warnings = self.stages.warnings or []
        manifest.save()

    def history(self) -> LastRun:
        """Returns what `finish` saves for `explain` and `graph`."""
        stages = self.stages
        return LastRun(
            salts={target.name: dict(target.salt_ingredients) for target in stages.units().targets},
            frames={name: digest.of_bytes(file.data) for name, file in self.inputs.frames.items()},
            timings=self.timings,
            rendered=stages.records.rendered_families(),
            written={key or SHARED: len(paths) for key, paths in self._written.items()},
        )


@contextmanager
def reporting_write_errors(out: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise fail(f"cannot write here: {error.strerror}", Place(str(error.filename or out))) from None
