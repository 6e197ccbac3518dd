"""Brings the objects of a compile job up to date.

A build has three steps: ninja_files.py writes the commands, outdated.py finds the objects that need making, and
compilation.py has ninja make them.
"""

from collections.abc import Collection, Sequence
from pathlib import Path

from ..base.diagnostics import Diagnostic, Failure
from ..system.lock import FileLock
from . import object_cache
from .build_folder import BuildFolder
from .ccache_results import CommandResult
from .compilation import Compilation
from .compile_commands import write_compile_commands
from .job import CompileJob, TranslationUnit
from .ninja import Ninja
from .ninja_files import write_ninja_files
from .outdated import Outdated, find_outdated
from .precompiled import PrecompiledHeader
from .report import CompileReport
from .toolchain import Compiler, Torch, flags_from_environment


class CompilerErrors(Failure):
    """Some sources did not compile. `printed` has the compiler's messages for each of them."""

    def __init__(self, printed: dict[Path, str]) -> None:
        super().__init__(*(Diagnostic(f"{source} did not compile\n{text}") for source, text in printed.items()))
        self.printed = printed


class ObjectBuilder:
    """Makes the objects of a job. Use it inside `lock_build_folder(job.folder)`, which gives `lock`."""

    def __init__(self, job: CompileJob, torch: Torch, compiler: Compiler, lock: FileLock) -> None:
        self.job = job
        self._compiler = compiler
        self._folder = BuildFolder(job, torch, flags_from_environment("CXXFLAGS"))
        self._ninja = Ninja(self._folder, lock)
        self._ccache = object_cache.find_ccache()

    def object_path(self, translation_unit: TranslationUnit) -> Path:
        return self._folder.path / self._folder.object_names[translation_unit]

    def outdated(self) -> list[TranslationUnit]:
        """Returns the translation units that `build` would compile or take from the cache. It makes no object."""
        with self._folder.links_in_place():
            headers = self._write_build_files()
            outdated = self._find_outdated(self.job.translation_units, headers)
        return [
            translation_unit
            for translation_unit in self.job.translation_units
            if self._folder.object_names[translation_unit] in outdated.objects
        ]

    def build(self, report: CompileReport, only: Collection[TranslationUnit] | None = None) -> None:
        """Brings the objects up to date, and adds what it did to `report`. Raises CompilerErrors if a source is wrong.

        With `only`, it builds and reports just those of the job's translation units, and the precompiled headers that
        they need. The ninja files still describe the whole job, so building it in parts gives the same objects.
        """
        translation_units = self._select(only)
        compilation = Compilation(self._folder, self._ninja, self._compiler, self._ccache, report)
        with self._folder.links_in_place():
            headers = self._write_build_files()
            outdated = self._find_outdated(translation_units, headers)
            if self._ccache is None:
                self._note_missing_ccache(report)
            if outdated.objects:
                failed = compilation.make(outdated)
                if failed:
                    sources = self._sources_by_output(headers)
                    raise CompilerErrors({sources[output]: compilation.results[output].printed for output in failed})
        self._report_objects(translation_units, compilation.results, report)
        _report_headers(headers.values(), compilation.results, report)
        report.output += "".join(result.printed for result in compilation.results.values())

    def _select(self, only: Collection[TranslationUnit] | None) -> Sequence[TranslationUnit]:
        """Returns the translation units to build, in the job's order."""
        if only is None:
            return self.job.translation_units
        for translation_unit in only:
            if translation_unit not in self._folder.object_names:
                raise ValueError(f"{translation_unit} is not a part of this job")
        return [translation_unit for translation_unit in self.job.translation_units if translation_unit in only]

    def _write_build_files(self) -> dict[str, PrecompiledHeader]:
        """Returns the job's precompiled headers, by prelude."""
        headers = write_ninja_files(self._folder, self._compiler)
        write_compile_commands(self._folder, self._compiler)
        return headers

    def _find_outdated(
        self, translation_units: Sequence[TranslationUnit], headers: dict[str, PrecompiledHeader]
    ) -> Outdated:
        object_names = [self._folder.object_names[translation_unit] for translation_unit in translation_units]
        preludes = {translation_unit.prelude for translation_unit in translation_units}
        header_names = [header.output for header in headers.values() if header.prelude in preludes]
        return find_outdated(self._ninja, self._folder.path, object_names, header_names)

    def _sources_by_output(self, headers: dict[str, PrecompiledHeader]) -> dict[str, Path]:
        sources = {name: translation_unit.source for translation_unit, name in self._folder.object_names.items()}
        for header in headers.values():
            sources[header.output] = self._folder.path / header.prelude
        return sources

    def _note_missing_ccache(self, report: CompileReport) -> None:
        losses = "objects are not cached"
        if self.job.remote:
            losses += ", the remote is not used"
        report.note(f"ccache is not installed, so {losses} and an edit that is undone compiles again")

    def _report_objects(
        self, translation_units: Sequence[TranslationUnit], results: dict[str, CommandResult], report: CompileReport
    ) -> None:
        for translation_unit in translation_units:
            result = results.get(self._folder.object_names[translation_unit])
            if result is None:
                report.up_to_date.append(translation_unit.source)
            elif result.is_cache_hit:
                report.cached.append(translation_unit.source)
            else:
                report.compiled.append(translation_unit.source)


def _report_headers(
    headers: Collection[PrecompiledHeader], results: dict[str, CommandResult], report: CompileReport
) -> None:
    header_results = [results[header.output] for header in headers if header.output in results]
    if header_results:
        all_cached = all(result.is_cache_hit for result in header_results)
        report.precompiled_header = "cached" if all_cached else "compiled"
