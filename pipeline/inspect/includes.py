"""Follows the `#include` lines of the outputs and of the user's sources, without running a preprocessor."""

import os
import re
from collections.abc import Mapping, Sequence

from ..build.run import Run
from ..compile.include_lines import included_names
from ..compile.spec import is_source

#: The lines that include the umbrella headers, which a compile with per-operator headers skips.
_UMBRELLA_INCLUDES = re.compile(rb"#ifndef AT_PER_OPERATOR_HEADERS\n(?:#include.*\n)*")


def files_that_reach(headers: Sequence[str], run: Run) -> dict[str, str]:
    """Returns the files that are or include one of the generated `headers`, at any depth, each with that header.

    An output is named by its path in the output folder, and a file of the user's by its path on disk.
    """
    if not headers:
        return {}
    includers = _includers(run)
    reached = {header: header for header in headers}
    # The search is breadth first, so each file gets the nearest of the headers.
    queue = list(headers)
    for path in queue:
        for includer in includers.get(path, ()):
            if includer not in reached:
                reached[includer] = reached[path]
                queue.append(includer)
    return reached


def _includers(run: Run) -> dict[str, list[str]]:
    """Returns, for each file, those that include it directly. The outputs are read as this run would write them."""
    linker = run.check()
    plan = linker.plan()
    linker.prepare(plan.values())
    includes = {path: _included_by(path, content, plan, ()) for path, content in linker.contents(list(plan.values()))}
    includers: dict[str, list[str]] = {}
    for path in reversed(plan):
        for included in includes[path]:
            includers.setdefault(included, []).append(path)

    unread = list(filter(is_source, run.settings.compile.sources))
    seen = {*unread, *plan}
    while unread:
        path = unread.pop()
        for included in _included_by(path, run.recorder.read(path), plan, run.settings.header_folders):
            includers.setdefault(included, []).append(path)
            if included not in seen and os.path.isfile(included):
                seen.add(included)
                unread.append(included)
    return includers


def _included_by(path: str, text: bytes, outputs: Mapping[str, object], folders: Sequence[str]) -> list[str]:
    """Returns the files that a file may include. A name that is no output's stands beside it or in the folders."""
    included = []
    for name in included_names(_UMBRELLA_INCLUDES.sub(b"", text)):
        if name in outputs:
            included.append(name)
        else:
            included += [os.path.normpath(os.path.join(folder, name)) for folder in (os.path.dirname(path), *folders)]
    return included
