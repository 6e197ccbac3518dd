"""Which sources the next compile would rebuild: those that the next run's outputs reach, and those already behind."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..build.run import Run
from ..compile.run import outdated_sources
from ..compile.spec import absolute_path
from .includes import files_that_reach

TENSOR_BODY = "ATen/core/TensorBody.h"
#: Torch's own headers include these generated ones, so every source sees them.
_CORE_HEADERS = (TENSOR_BODY, "ATen/core/enum_tag.h")


class CoreChange(NamedTuple):
    """A change to a header that every source includes."""

    core_header: str
    #: The core header itself, or one that it includes.
    changed_header: str


class Recompiles(NamedTuple):
    """The next compile's work. A generated source is named by its path in the output folder, the user's as given."""

    #: The reason for each source.
    sources: dict[str, str]
    #: Why all of them are rebuilt, if one header is to blame.
    core_change: CoreChange | None


class _LastCompile(NamedTuple):
    """What the build folder knows about the sources."""

    #: The sources that `opforge compile` builds here.
    sources: set[str]
    #: Those that need compiling even if no output changes.
    behind: set[str]
    #: The groups of sources that are compiled as one.
    groups: list[set[str]]


def recompiles(run: Run, changed: Collection[str]) -> Recompiles:
    """`changed` holds the outputs that the next run writes."""
    last_compile = _last_compile(run)
    reached = files_that_reach([path for path in changed if path.endswith(".h")], run)
    # Where every output changes, as in a first run, no header is to blame.
    is_partial = len(changed) < len(run.check().plan())
    core_change = _core_change(reached) if is_partial else None

    reasons = {}
    if last_compile is not None:
        reasons = dict.fromkeys(last_compile.behind, "it, a header or a flag has changed since it was compiled")
    for source in _sources(run, last_compile):
        if source in changed:
            reasons[source] = "it changes"
        elif source in reached:
            reasons[source] = f"it includes {reached[source]}"
        elif core_change is not None:
            reasons[source] = f"it includes {core_change.core_header}"
    for group in [] if last_compile is None else last_compile.groups:
        if cause := min(group & reasons.keys(), default=None):
            reasons = dict.fromkeys(group, f"it is compiled together with {cause}") | reasons
    return Recompiles(dict(sorted(reasons.items())), core_change)


def _core_change(reached: dict[str, str]) -> CoreChange | None:
    for header in _CORE_HEADERS:
        if header in reached:
            return CoreChange(header, reached[header])
    return None


def _sources(run: Run, last_compile: _LastCompile | None) -> list[str]:
    """Returns the sources that the next compile may build."""
    options = run.settings.compile
    on_disk = {source: source for source in options.sources}
    for path, output in run.check().plan().items():
        key = output.form.key
        if path.endswith(".cpp") and (key is None or not options.keys or key in options.keys):
            on_disk[path] = os.path.join(run.settings.out, path)
    if last_compile is None:
        return list(on_disk)
    # The build folder cannot know of a source that is not generated yet.
    return [source for source, path in on_disk.items() if source in last_compile.sources or not os.path.exists(path)]


def _last_compile(run: Run) -> _LastCompile | None:
    """Returns None where the includes alone must tell, such as in a folder that was never compiled."""
    outdated = outdated_sources(run)
    if outdated is None:
        return None
    out = Path(run.settings.out).resolve()
    given_names = {absolute_path(name): name for name in run.settings.compile.sources}

    def names(sources: Collection[Path]) -> set[str]:
        return {given_names.get(source) or os.path.relpath(source, out) for source in sources}

    return _LastCompile(names(outdated.sources), names(outdated.outdated), list(map(names, outdated.groups)))
