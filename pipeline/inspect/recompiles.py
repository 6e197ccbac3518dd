"""Which sources the next compile would rebuild, and which it would keep although their headers change."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import Place, fail
from ..build.run import Run
from ..compile.job import build_folder_of
from ..compile.keeping import OTHER_CHANGE
from ..compile.run import forecast_compile
from ..compile.spec import absolute_path, is_source
from ..keep import notes
from ..system.paths import relative_if_possible
from .forecast import Forecast
from .includes import files_that_reach

TENSOR_BODY = "ATen/core/TensorBody.h"
#: Torch's own headers include these generated ones, so every source sees them.
_CORE_HEADERS = (TENSOR_BODY, "ATen/core/enum_tag.h")

#: The bytes of each output that the next run writes, or None if it removes it, by its real path.
_Planned = Mapping[str, bytes | None]


class CoreChange(NamedTuple):
    """A change to a header that every source includes."""

    core_header: str
    #: The core header itself, or one that it includes.
    changed_header: str


class Recompiles(NamedTuple):
    """The next compile's work. A generated source is named by its path in the output folder, the user's as given."""

    #: The reason for each source.
    sources: dict[str, str]
    #: The sources whose objects stay, though headers that they include change.
    kept: list[str]
    #: Why a build that keeps nothing rebuilds all of them, if one header is to blame.
    core_change: CoreChange | None = None


def recompiles(run: Run, generating: Forecast, build_folder: str | None) -> Recompiles:
    """`build_folder` is that of a build that uses the launcher. Without one, the build is `opforge compile`."""
    out = Path(run.settings.out).resolve()
    linker = run.check()
    plan = linker.plan()
    was_compiled = build_folder is not None or build_folder_of(out).exists()
    written = [plan[path] for path in generating.write if was_compiled and path in plan]
    linker.prepare(written)
    planned: _Planned = {str(out / path): content for path, content in linker.contents(written)}
    planned = {str(out / path): None for path in generating.remove} | dict(planned)

    reasons = forecast_compile(run, planned) if build_folder is None else _launchers_reasons(build_folder, planned)
    if reasons is None:
        return _by_includes(run, generating.write)
    given_names = {absolute_path(name): name for name in run.settings.compile.sources}
    named = {}
    for source, reason in reasons.items():
        name = given_names.get(source) or relative_if_possible(source, out if source.is_relative_to(out) else os.curdir)
        is_rewritten = reason == OTHER_CHANGE and name in generating.write
        named[name] = "it changes" if is_rewritten else reason.replace(f"{out}/", "")
    sources = {name: reason for name, reason in sorted(named.items()) if reason}
    return Recompiles(sources, sorted(named.keys() - sources.keys()))


def _launchers_reasons(build_folder: str, planned: _Planned) -> dict[Path, str]:
    paths = sorted(Path(build_folder).rglob(f"*.o{notes.SUFFIX}"))
    if not paths:
        raise fail("opforge-launcher has compiled nothing in this folder", Place(build_folder))
    reasons = {}
    for path in paths:
        if note := notes.read_note(str(path).removesuffix(notes.SUFFIX)):
            verdict = notes.review(note, planned)
            if isinstance(verdict, str) or verdict.versions != note.versions:
                reasons[Path(note.folder, note.inputs[0])] = verdict if isinstance(verdict, str) else ""
    return reasons


def _by_includes(run: Run, changed: Collection[str]) -> Recompiles:
    """Where nothing was ever compiled, the `#include` lines alone must tell."""
    reached = files_that_reach([path for path in changed if path.endswith(".h")], run)
    plan = run.check().plan()
    # Where every output changes, as in a first run, no header is to blame.
    core_headers = [header for header in _CORE_HEADERS if header in reached and len(changed) < len(plan)]
    core_change = CoreChange(core_headers[0], reached[core_headers[0]]) if core_headers else None

    options = run.settings.compile
    keys = (None, *options.keys)
    generated = [
        path for path, it in plan.items() if path.endswith(".cpp") and (not options.keys or it.form.key in keys)
    ]
    reasons = {}
    for source in sorted((*filter(is_source, options.sources), *generated)):
        if source in changed:
            reasons[source] = "it changes"
        elif source in reached:
            reasons[source] = f"it includes {reached[source]}"
        elif core_change is not None:
            reasons[source] = f"it includes {core_change.core_header}"
    return Recompiles(reasons, [], core_change)
