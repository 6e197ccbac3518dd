"""The compile step, for the command, the doit tasks, `watch` and `explain`. Nothing here prints.

spec.py checks what is asked for, sources.py makes a job of it, builder.py makes the objects, and linking.py links them.
"""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..base.diagnostics import Diagnostic, Failure, Place, UsageError, fail
from ..build.run import Run
from ..build.settings import RECORDS_SHARE
from ..model.schema_types import CLASS_PREFIX
from ..system.lock import FileLock
from . import library, object_cache, python_module
from .builder import CompilerErrors, ObjectBuilder, lock_build_folder
from .compiler_errors import explain_compiler_error
from .entry_points import write_called_entry_points
from .job import TranslationUnit, build_folder_of
from .linking import link_library
from .report import CompileReport
from .sources import LibrarySources, prepare_sources
from .spec import LibrarySpec, library_spec
from .toolchain import find_compiler, find_torch

Answer = TypeVar("Answer")


class OutdatedSources(NamedTuple):
    """What `compile` builds in an output folder, and what of that is behind. The paths are absolute."""

    #: Every source of the job with its dispatch key, which is None for the user's sources and for shared files.
    sources: dict[Path, str | None]
    #: Those of them that would be compiled or taken from the cache, even if no output were written first.
    outdated: list[Path]


def require_linux_to_compile() -> None:
    """Raises UsageError on any other system."""
    if sys.platform != "linux":
        fix = "run 'opforge generate', and compile its output with CMake or with your own build"
        raise UsageError(Diagnostic("compiling needs Linux", None, fix))


def build_library(run: Run) -> CompileReport:
    """Builds every object, and links them. Raises Failure, and then leaves the previous library in place."""
    require_linux_to_compile()
    torch, compiler = find_torch(), find_compiler()
    with _holding_outputs(run) as lock:
        spec = library_spec(run, torch)
        library.check_replaceable(spec.path, [*spec.user_sources, *spec.prebuilt])
        report = CompileReport(spec.path, diagnostics=list(spec.notes))
        if run.settings.compile.overlay:
            report.python_module = python_module.module_path(spec.path)
        job = prepare_sources(run, spec, torch, compiler).job
        with _keeping_notes(report):
            sources = _build(ObjectBuilder(job, torch, compiler, lock, report), job.translation_units, spec)
            users = set(spec.user_sources)
            callers = [*spec.prebuilt, *(path for path, source in sources.items() if source in users)]
            if called := tuple(write_called_entry_points(job, spec, callers)):
                job = replace(job, translation_units=job.translation_units + called)
                sources |= _build(ObjectBuilder(job, torch, compiler, lock, report), called, spec)
            if _names_classes(run):
                # Objects are initialised in the order of linking, and a class must exist before a schema names it.
                sources = dict(sorted(sources.items(), key=lambda item: item[1] not in users))
            link_library(spec, sources, compiler, torch, report)
        if report.python_module is not None and spec.difference is not None:
            python_module.write_module(report.python_module, spec.path, spec.code, spec.difference)
        _trim_cache(run, report)
    return report


def _names_classes(run: Run) -> bool:
    files = run.inputs.files
    return any(CLASS_PREFIX in file.text() for file in (*files.libraries, *files.backends))


def compile_objects(run: Run, key: str | None) -> CompileReport:
    """Builds the objects of one dispatch key, or for None those of the user's sources and of the shared files.

    A key that the library leaves out builds nothing. The notes about the library as a whole are left to
    `build_library`. Raises Failure.
    """
    require_linux_to_compile()
    torch, compiler = find_torch(), find_compiler()
    with _holding_outputs(run) as lock:
        spec = library_spec(run, torch)
        report = CompileReport(spec.path)
        if key is not None and key not in spec.keys:
            return report
        sources = prepare_sources(run, spec, torch, compiler)
        of_key = [each for each in sources.job.translation_units if key in map(sources.keys.get, each.reported_sources)]
        if of_key:
            with _keeping_notes(report):
                _build(ObjectBuilder(sources.job, torch, compiler, lock, report), of_key, spec)
            _trim_cache(run, report)
    return report


def outdated_sources(run: Run) -> OutdatedSources | None:
    """Builds and generates nothing. Returns None if `compile` has never run in this folder, or could not start now."""
    return _ask(run, {}, lambda sources, builder: OutdatedSources(sources.keys, _reported(builder.outdated())))


def forecast_compile(run: Run, planned: Mapping[str, bytes | None]) -> dict[Path, str] | None:
    """Returns the reason to compile each source once the `planned` outputs are written, or "" if it would be kept.

    A source that stays up to date is left out. It is None where `outdated_sources` is.
    """

    def reasons(_: LibrarySources, builder: ObjectBuilder) -> dict[Path, str]:
        return {source: reason for unit, reason in builder.forecast().items() for source in unit.reported_sources}

    return _ask(run, planned, reasons)


def _ask(
    run: Run, planned: Mapping[str, bytes | None], question: Callable[[LibrarySources, ObjectBuilder], Answer]
) -> Answer | None:
    folder = _build_folder(run)
    if not (folder / "objects").exists():
        return None
    try:
        torch, compiler = find_torch(), find_compiler()
        spec = library_spec(run, torch)
        with lock_build_folder(folder) as lock:
            sources = prepare_sources(run, spec, torch, compiler)
            return question(
                sources, ObjectBuilder(sources.job, torch, compiler, lock, CompileReport(spec.path), planned)
            )
    except UsageError:
        raise
    except (Failure, OSError):
        return None  # The compiler, torch or a source may be missing, which only `compile` needs to report.


def _reported(units: Iterable[TranslationUnit]) -> list[Path]:
    return [source for unit in units for source in unit.reported_sources]


def _build_folder(run: Run) -> Path:
    return build_folder_of(Path(run.settings.out).resolve())


@contextmanager
def _holding_outputs(run: Run) -> Iterator[FileLock]:
    """Keeps other runs out of the output folder, with the outputs as this run's inputs give them.

    It gives the lock of the build folder.
    """
    with run.locked():
        run.generate()
        try:
            with lock_build_folder(_build_folder(run)) as lock:
                yield lock
        except OSError as error:
            raise fail(f"cannot compile: {error.strerror}", Place(str(error.filename or run.settings.out))) from None
        finally:
            # The records that compiling has read count as used, and those that the cache had lost are stored again.
            run.stages.records.save()


@contextmanager
def _keeping_notes(report: CompileReport) -> Iterator[None]:
    """Puts the report's notes and warnings before the errors of a failure, which they may explain."""
    try:
        yield
    except Failure as failure:
        raise Failure(*report.diagnostics, *failure.diagnostics) from None


def _build(
    builder: ObjectBuilder, translation_units: Collection[TranslationUnit], spec: LibrarySpec
) -> dict[Path, Path]:
    """Returns the source of each object."""
    try:
        builder.build(only=translation_units)
    except CompilerErrors as errors:
        explained = [explain_compiler_error(source, printed, spec.code) for source, printed in errors.printed.items()]
        raise Failure(*[error for of_source in explained for error in of_source]) from None
    return {builder.object_path(each): each.source for each in translation_units}


def _trim_cache(run: Run, report: CompileReport) -> None:
    if report.compiled:
        object_cache.trim(Path(run.settings.cache).absolute(), int(run.settings.cache_size * (1 - RECORDS_SHARE)))
