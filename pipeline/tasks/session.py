"""One build during one doit command."""

from __future__ import annotations

import gc
import os
import sys
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from ..base.diagnostics import Diagnostic, Failure, UsageError
from ..build.run import Run
from ..build.settings import Settings
from ..cli.report import show_progress
from ..cli.resolve import resolve
from ..store.history import SHARED
from ..system.recorder import Recorder

if TYPE_CHECKING:
    from ..compile.run import OutdatedSources


class Session:
    """Holds the `Run` that a build's tasks share, and through which each stage hands its drafts to the next.

    doit needs the keys and the targets before it runs any task, so the run starts as a preview. It is kept for the
    tasks unless an input changes in between, as it does when a task of the user's writes the YAML.
    """

    def __init__(self, prefix: str, given: Mapping[str, object], taken_folders: Mapping[str, str]) -> None:
        """`taken_folders` has the output folders of the other builds, each with the build's prefix."""
        self.prefix = prefix
        self._given = given
        self._taken_folders = taken_folders
        #: Threads take turns, because a run is not made for sharing.
        self.lock = threading.RLock()
        #: The settings of the preview, or None if they have an error.
        self.settings: Settings | None = None
        #: The absolute path of their output folder.
        self.out: str | None = None
        #: The files that the preview read, or tried to.
        self.input_files: list[str] = []
        #: The outputs that the preview expects for each dispatch key. If it failed, those of the last run.
        self.outputs: dict[str | None, list[str]] = {}
        #: The dispatch keys that have tasks of their own.
        self.keys: list[str] = []
        #: The errors that have been printed, which `doit --continue` would otherwise repeat for each key.
        self.printed_errors: set[tuple[Diagnostic, ...]] = set()
        #: Whether a task has been chosen to print the errors of linking.
        self.has_task_for_link_errors = False
        self._preview_seconds = 0.0
        self._started: float | None = None
        self._run: Run | None = None
        self._users_tasks_run: int | None = None
        self._forget_answers()

    def __reduce__(self) -> tuple[object, ...]:
        """A worker that is not forked gets the options and the keys, and reads the inputs for itself."""
        return Session, (self.prefix, self._given, self._taken_folders), {"keys": self.keys}

    def _forget_answers(self) -> None:
        self._touched: set[str] | None = None
        self.__dict__.pop("outdated_sources", None)

    def new_run(self, *, needs_inputs: bool = True) -> Run:
        """Raises Failure for bad settings."""
        recorder = Recorder()
        settings = resolve(self._given, recorder, needs_inputs=needs_inputs)
        other = self._taken_folders.get(os.path.abspath(settings.out))
        if other is not None:
            message = f"'{self.prefix}generate' and '{other}generate' would both write {settings.out}"
            raise UsageError(Diagnostic(message, None, "give each build its own 'out'"))
        return Run(settings, recorder, show_progress)

    @property
    def run(self) -> Run:
        """Raises Failure for bad settings."""
        if self._run is None:
            self._run = self.new_run()
        return self._run

    def wants_json(self) -> bool:
        return self._run is not None and self._run.settings.json

    def start_clock(self) -> float:
        """Returns when the build started. The preview counts, and the user's tasks that ran before ours do not."""
        if self._started is None:
            self._started = time.perf_counter() - self._preview_seconds
        return self._started

    def preview(self) -> None:
        """Learns the inputs and the outputs, and writes nothing. An error is left for the task that it belongs to."""
        start = time.perf_counter()
        try:
            self._plan()
        except Failure:
            # The YAML may be broken or not written yet, and doit must not answer that there is no such task.
            self.keys = _keys_on_command_line(self.prefix)
        self._preview_seconds = time.perf_counter() - start
        run = self._run
        if run is not None:
            settings = self.settings = run.settings
            self.out = os.path.abspath(settings.out)
            self.input_files = [*run.recorder.files, *settings.ops, *settings.backends, *settings.impl]
            if settings.aten not in (None, "torch"):
                self.input_files += [f"{settings.aten}/native/{name}.yaml" for name in ("native_functions", "tags")]
            self.outputs = {key: run.state.paths(key) for key in run.state.keys()}  # noqa: SIM118
        self.keys = sorted({*self.keys, *filter(None, self.outputs)})

    def keys_written_with(self, keys: Collection[str | None]) -> set[str | None]:
        """Returns the keys, and beside None those that have no task because they appeared after the preview."""
        if None not in keys:
            return set(keys)
        return self.run.planned_state().keys().difference(self.keys).union(keys)

    def _plan(self) -> None:
        run = self.run
        if run.is_planned():
            return
        with collector_paused():
            with run.timed("parse"):
                run.stages.parse()
            with run.timed("group"):
                run.stages.group()
            with run.timed("index"):
                run.stages.index()
            run.planned_state()

    def catch_up(self) -> None:
        """Drops the run if an input has changed since it was read."""
        if self._run is not None and self._run.recorder.has_changed():
            self._run = None
            self._forget_answers()

    def catch_up_after(self, users_tasks_run: int) -> None:
        """Looks at the files again if a task of the user's has run since the last look, given how many have in all."""
        if users_tasks_run != self._users_tasks_run:
            self._users_tasks_run = users_tasks_run
            self._forget_answers()
            self.catch_up()

    # The statuses of all tasks share one answer to each of these questions.

    def touched(self) -> set[str]:
        """Returns the outputs that had to be written when it was first asked. Raises Failure for bad input."""
        if self._touched is None:
            self._plan()
            # A second process would cost doit's own more than it saves.
            self._touched = set(self.run.planned_state().touched(jobs=1))
        return self._touched

    def is_fresh(self) -> bool:
        """Does what `Run.is_fresh` does, without a second look at every output."""
        with suppress(Failure):
            return self.run.is_planned() and not self.touched() and self.run.state.is_tidy()
        return False

    @cached_property
    def outdated_sources(self) -> OutdatedSources | None:
        """It is None if there are outputs to write first, or if nothing has been compiled."""
        from ..compile.run import outdated_sources

        return outdated_sources(self.run) if self.run.is_fresh() else None


def _keys_on_command_line(prefix: str) -> list[str]:
    keys = []
    for word in sys.argv[1:]:
        group, _, key = word.partition(":")
        if group in (f"{prefix}emit", f"{prefix}compile") and key.isidentifier() and key != SHARED:
            keys.append(key)
    return keys


@contextmanager
def collector_paused() -> Iterator[None]:
    """The stages make many objects and few cycles, so the garbage collector's passes would free nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
