"""Brings the objects of a compile job up to date.

commands.py gives the plain compiler's command for each source, and an object's receipt says whether it is still what
that command makes. Of the other objects, keeping.py keeps those that a change in generated headers cannot have touched.
compilation.py makes the rest, through ccache.py and with the shortcuts of precompiled.py.
"""

import sys
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from ..base.diagnostics import Diagnostic, Failure
from ..keep.flags import is_verifying
from ..keep.storage import forget_folders
from ..system.files import read_if_present
from ..system.lock import FileLock
from . import cuda, object_cache
from .ccache import Ccache
from .commands import Command, Commands
from .compilation import Compilation, Outcome, Result
from .inputs import CompilerInputs
from .job import CompileJob, TranslationUnit
from .keeping import Keeper
from .precompiled import PrecompiledHeaders
from .prelude import PreludeFinder
from .receipts import Receipts
from .report import CompileReport
from .toolchain import Compiler, Torch

_CLEAR_LINE = "\r\x1b[K"


class CompilerErrors(Failure):
    """Some sources did not compile. `printed` has the compiler's messages for each of them."""

    def __init__(self, printed: dict[Path, str]) -> None:
        super().__init__(*(Diagnostic(f"{source} did not compile\n{text}") for source, text in printed.items()))
        self.printed = printed


def lock_build_folder(path: Path) -> FileLock:
    """Waits until no other build uses the folder, and returns its lock. The folder is made if it is missing."""
    lock = FileLock(path / "lock")
    if (path / "build.ninja").exists():
        # A folder of format 1 has ninja's build files. Nothing reads them, and one has 400 MB.
        for pattern in ("objects/*", "bin/*", "*prelude*", ".ninja*", "*.ninja"):
            for file in path.glob(pattern):
                file.unlink()
    return lock


class ObjectBuilder:
    """Makes the objects of a job, once. Use it inside `lock_build_folder(job.folder)`, which gives `lock`."""

    def __init__(
        self,
        job: CompileJob,
        torch: Torch,
        compiler: Compiler,
        lock: FileLock,
        report: CompileReport,
        planned: Mapping[str, bytes | None] = {},
    ) -> None:
        """`planned` is for `forecast`. It has the outputs that the next run writes or removes, by their real paths."""
        forget_folders()
        self.job = job
        self._torch = torch
        self._compiler = compiler
        self._report = report
        self._files = CompilerInputs(job.working_folder, lock.wait_for_next_tick(), planned)
        self._commands = Commands(job, torch, compiler)
        self._command_of = {unit: self._commands.of(unit) for unit in job.translation_units}
        self._receipts = Receipts(job, self._files)
        self._ccache = Ccache(job, lock, report)
        self._compilation = Compilation(job, self._files, self._receipts, self._ccache, lock)
        self._has_failed = False

    def object_path(self, unit: TranslationUnit) -> Path:
        return self.job.working_folder / self._command_of[unit].output

    def outdated(self) -> list[TranslationUnit]:
        """Returns the translation units whose objects `build` would make or review. It changes no object."""
        with self._commands.links_in_place():
            return self._outdated_among(self.job.translation_units)

    def forecast(self) -> dict[TranslationUnit, str]:
        """Returns the reason to compile each outdated translation unit, or "" for one whose object would be kept."""
        with self._commands.links_in_place():
            return self._review(self._outdated_among(self.job.translation_units), renews=False)

    def build(self, only: Collection[TranslationUnit] | None = None) -> None:
        """Builds all the translation units, or `only` some, and reports them. Raises CompilerErrors."""
        units = list(self.job.translation_units if only is None else only)
        self._commands.write_for_editors()
        if object_cache.find_ccache() is None:
            losses = "objects are not cached, the remote is not used" if self.job.remote else "objects are not cached"
            self._report.note(f"ccache is not installed, so {losses} and an edit that is undone compiles again")
        with self._commands.links_in_place():
            results, kept = self._make_or_keep(self._outdated_among(units))
            messages = {unit: self._commands.with_real_paths(result.messages) for unit, result in results.items()}
        failed = [unit for unit in units if unit in results and results[unit].outcome is Outcome.FAILED]
        if failed:
            raise CompilerErrors({unit.source: messages[unit] for unit in failed})
        lists = {
            Outcome.UP_TO_DATE: self._report.up_to_date,
            Outcome.CACHED: self._report.cached,
            Outcome.COMPILED: self._report.compiled,
        }
        for unit in units:
            lists[results[unit].outcome if unit in results else Outcome.UP_TO_DATE] += unit.reported_sources
            self._report.output += messages.get(unit, "")
        self._report.kept += [source for unit in kept for source in unit.reported_sources]

    def _outdated_among(self, units: Sequence[TranslationUnit]) -> list[TranslationUnit]:
        return [unit for unit in units if self._receipts.up_to_date(self._command_of[unit]) is None]

    def _make_or_keep(
        self, outdated: Sequence[TranslationUnit]
    ) -> tuple[dict[TranslationUnit, Result], list[TranslationUnit]]:
        """Returns the results of the objects that were made, and the translation units whose objects can be kept."""
        if not outdated:
            return {}, []
        self._ccache.connect(self._command_of[outdated[0]])
        doubtful = {unit: None for unit in outdated if self._receipts.but_for_generated_headers(self._command_of[unit])}
        # The compilers start on the sources that they are sure to get, while the others are reviewed.
        with ThreadPoolExecutor(1) as reviewer:
            review = reviewer.submit(self._review, list(doubtful), renews=not is_verifying())
            results = self._make([unit for unit in outdated if unit not in doubtful])
        kept = [unit for unit, reason in review.result().items() if not reason]
        verified = {unit: self.object_path(unit).read_bytes() for unit in kept if is_verifying()}
        results |= self._make([unit for unit, reason in review.result().items() if reason or unit in verified])
        for unit, content in verified.items():
            if unit in results and read_if_present(self.object_path(unit)) != content:
                self._report.warn(f"the object of {unit.source} would have been kept, and differs")
        return results, kept

    def _review(self, units: Sequence[TranslationUnit], *, renews: bool) -> dict[TranslationUnit, str]:
        keeper = Keeper(self.job, self._commands, self._files, self._receipts)
        with ThreadPoolExecutor(self.job.processes) as pool:
            reasons = pool.map(partial(keeper.review, renews=renews), [self._command_of[unit] for unit in units])
            return dict(zip(units, reasons, strict=True))

    def _make(self, units: Sequence[TranslationUnit]) -> dict[TranslationUnit, Result]:
        """After a failure it lets the running compilers finish, and starts no more."""
        headers = PrecompiledHeaders(
            self.job, self._compiler, self._commands, self._receipts, self._compilation, self._preludes(units)
        )
        results: dict[TranslationUnit, Result] = {}

        def make(unit: TranslationUnit) -> None:
            if not self._has_failed:
                command = self._command_of[unit]
                # A library's generated code is the longest of its compiles, and must not start late.
                find_shortcut = partial(headers.shortcut_for, command, may_precompile=not unit.parts)
                results[unit] = self._compilation.make(command, find_shortcut)
                if results[unit].outcome is Outcome.FAILED:
                    self._has_failed = True

        with ThreadPoolExecutor(self.job.processes) as pool:
            try:
                futures = {pool.submit(make, unit): unit for unit in units}
                for count, future in enumerate(as_completed(futures), start=1):
                    future.result()
                    _show_progress(f"[{count}/{len(units)}] {futures[future].source.name}")
            except BaseException:
                self._has_failed = True
                self._compilation.stop()
                raise
            finally:
                _show_progress("")
        headers.remove_least_recently_used()
        self._report_headers(headers.results.values())
        return results

    def _preludes(self, units: Sequence[TranslationUnit]) -> dict[Command, str]:
        finder = PreludeFinder(self._files, self._commands.name(self.job.out), self._torch.include_folders)
        commands = [self._command_of[unit] for unit in units if not cuda.is_cuda_source(unit.source)]
        return {command: finder.prelude_of(command.source) for command in commands}

    def _report_headers(self, results: Collection[Result]) -> None:
        outcomes = {result.outcome for result in results}
        if Outcome.COMPILED in outcomes:
            self._report.precompiled_header = "compiled"
        elif Outcome.CACHED in outcomes and not self._report.precompiled_header:
            self._report.precompiled_header = "cached"
        for result in results:
            if result.outcome is not Outcome.FAILED:
                self._report.output += self._commands.with_real_paths(result.messages)


def _show_progress(line: str) -> None:
    if sys.stderr.isatty():
        print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
