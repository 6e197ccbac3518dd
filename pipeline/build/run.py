"""One run, as lazy steps: parse, group, index, emit.

`opforge generate` and the doit tasks both drive this. A step imports what it needs itself, so that a run with nothing
to do loads no YAML parser, template engine or emitter.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from ..base.diagnostics import Diagnostic
from ..base.diagnostics import Failure
from ..base.diagnostics import Place
from ..base.diagnostics import Problems
from ..base.diagnostics import fail
from .inputs import Inputs
from .settings import Settings
from ..store import manifest

if TYPE_CHECKING:
    from .records import Index
    from .records import Progress
    from ..link.plan import Planned
    from ..system.workers import Forked
    from ..store.folder import Folder
    from ..store.lock import Lock
    from ..store.record import Record
    from ..targets.select import Sources
    from ..targets.target import FamilySource
    from ..targets.target import Target


class Summary(NamedTuple):
    """What a run did. Paths are relative to the output folder."""

    rendered: int
    written: list[str]
    removed: list[str]
    #: The dispatch keys whose Register files were written.
    keys: list[str]
    seconds: float
    warnings: list[Diagnostic]


class Build:
    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        self.settings, self.progress = settings, progress
        self.started = time.perf_counter()
        #: Seconds per step.
        self.timings: dict[str, float] = {}
        #: Warnings about this run's circumstances, such as a damaged cache. Unlike those about inputs, they come once.
        self.notes = Problems()
        self.written: list[str] = []
        self.removed: list[str] = []
        #: Records, by key, that an earlier run in this process has already read.
        self.at_hand: dict[str, Record] = {}
        self._lock: Lock | None = None
        self._folder: Folder | None = None
        self._survey: Forked[list[str]] | None = None
        self._forget()

    def _forget(self) -> None:
        self._inputs: Inputs | None = None
        self._sources: Sources | None = None
        self._targets: list[Target] | None = None
        self._families: list[FamilySource] | None = None
        self._index: Index | None = None
        self._fresh: bool | None = None
        self._stored_warnings: list[Diagnostic] = []

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        except OSError as error:
            raise fail(
                f"cannot write here: {error.strerror}", Place(str(error.filename or self.settings.out))
            ) from None
        except Failure as failure:
            if name not in ("parse", "group", "index") or self._inputs is None:
                raise
            from .review import reviewed

            raise reviewed(failure, self._inputs, self._families or ()) from None
        finally:
            self.timings[name] = self.timings.get(name, 0) + time.perf_counter() - start

    @property
    def inputs(self) -> Inputs:
        self._inputs = self._inputs or Inputs(self.settings)
        return self._inputs

    def is_fresh(self) -> bool:
        """Whether the output folder was, when first asked, just what these inputs give."""
        if self._fresh is None:
            stored = manifest.warnings_if_fresh(self.settings, self.inputs.fingerprint)
            self._fresh, self._stored_warnings = stored is not None, stored or []
        return self._fresh

    def parse(self) -> list[Target]:
        """Splits the inputs into located entries."""
        if self._targets is None:
            with self._step("parse"):
                from ..targets.select import Sources

                self._sources = self._sources or Sources(self.inputs)
                self._targets = self._sources.targets()
        return self._targets

    def group(self) -> list[FamilySource]:
        """Gathers the entries into families."""
        if self._families is None:
            targets = self.parse()
            with self._step("group"):
                self._families = [source for target in targets for source in target.families()]
        return self._families

    def index(self) -> Index:
        """Finds or renders each family's record, and plans the outputs. After this, every error is known."""
        from .records import Index
        from ..syntax.entries import NotPlain

        while self._index is None:
            families = self.group()
            try:
                with self._step("index"):
                    self._index = Index(families, self.inputs, self.notes, self.progress, self.at_hand)
            except NotPlain:
                self._targets = self._families = None
        return self._index

    def wanted(self) -> list[Planned]:
        """Every output of this run's steps."""
        return [output for output in self.index().plan if output.step in self.settings.steps]

    def lock(self) -> bool:
        """Takes the output folder for this run, until `close`. Returns whether another run had it."""
        from ..store.lock import Lock

        if self._lock is not None:
            return False
        with self._step("lock"):
            self._lock = Lock(self.settings.out)
        return self._lock.waited

    def _open_folder(self) -> Folder:
        from ..store.folder import Folder

        self.lock()
        self._folder = self._folder or Folder(self.settings, self.notes)
        return self._folder

    def emit(self, task: str = "emit", chosen: Callable[[str], bool] | None = None) -> None:
        """Writes the outputs whose bytes differ: all, or those whose dispatch key ('' for none) is `chosen`."""
        index = self.index()
        folder = self._open_folder()
        with self._step(task):
            wanted = [output for output in self.wanted() if chosen is None or chosen(output.form.key)]
            survey, self._survey = self._survey, None
            with closing(survey) if survey else nullcontext():
                outdated = folder.outdated(wanted, survey.result() if survey else None)
            if outdated:
                index.load(outdated)
                self.written += folder.write(outdated)

    def finish(self) -> None:
        """Once everything is emitted: removes what is no longer produced, and records the folder as fresh."""
        from ..store import history

        index, folder = self.index(), self._open_folder()
        with self._step("finish"):
            self.removed += folder.remove(folder.leftovers(self.wanted()))
            history.save(self.settings.out, index, self.timings, self.written)
            folder.save(self.inputs.fingerprint, index.warnings)

    def _start_survey(self) -> None:
        """Has another core stat the outputs, while this one parses and plans."""
        from ..system.workers import Forked
        from ..system.workers import job_count

        if self._lock and not self._folder and job_count(self.settings.jobs, 2) > 1:
            self._survey = Forked(lambda: manifest.touched(self.settings))

    def close(self) -> None:
        if self._survey is not None:
            self._survey.close()
        if self._lock is not None:
            self._lock.release()
        self._lock = self._folder = self._survey = None

    def summary(self) -> Summary:
        index = self._index
        keys = sorted({index.plan.outputs[path].form.key for path in self.written} - {""}) if index else []
        rendered = sum(bool(source.entries) for source in index.rendered) if index else 0
        warnings = [*(index.warnings if index else self._stored_warnings), *self.notes]
        return Summary(rendered, self.written, self.removed, keys, time.perf_counter() - self.started, warnings)

    def generate(self) -> Summary:
        try:
            # Wait for another run before rendering, since it may be doing the same work; then look at the inputs anew.
            # A new folder is not locked yet, so that bad input leaves nothing behind.
            exists = os.path.isdir(os.path.join(self.settings.out, manifest.BOOKKEEPING))
            if not self.is_fresh() and exists and self.lock():
                self._forget()
            if not self.is_fresh():
                self._start_survey()
                self.emit()
                self.finish()
        finally:
            self.close()
        return self.summary()

    def clean(self) -> list[str]:
        """Removes every file that opforge wrote in the output folder, and nothing else."""
        import shutil
        from contextlib import suppress

        bookkeeping = os.path.join(self.settings.out, manifest.BOOKKEEPING)
        if not os.path.isdir(bookkeeping):
            return []
        try:
            folder = self._open_folder()
            with self._step("clean"):
                removed = folder.remove([path for files in folder.files.values() for path in files])
                shutil.rmtree(bookkeeping)
                with suppress(OSError):
                    os.rmdir(self.settings.out)
        finally:
            self.close()
        return removed
