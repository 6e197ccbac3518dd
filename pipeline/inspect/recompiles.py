"""Which sources the next compile would rebuild, found by following `#include` lines through the generated files."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import Failure
from ..build.inputs import read_file
from ..build.run import Build
from ..compile.choice import Choice
from ..compile.engine import Engine, locked
from ..compile.plan import build_folder
from ..compile.toolchain import find_compiler, find_torch

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*[<"]([^>"\n]+)')
_UMBRELLAS = re.compile(rb"#ifndef AT_PER_OPERATOR_HEADERS\n(?:#include.*\n)*")
#: Torch's own headers include these generated ones, so every source sees them.
_EVERYWHERE = ("ATen/core/TensorBody.h", "ATen/core/enum_tag.h")


class Recompiles(NamedTuple):
    #: Generated sources by their path in the output folder and the user's as given, each with its reason.
    sources: dict[str, str]
    #: Why all of them are, if one header is to blame.
    everything: str = ""


def recompiles(build: Build, changed: Collection[str]) -> Recompiles:
    settings, outputs = build.settings, build.index().plan.outputs
    chosen, stale = _last_compile(build)
    sources = [path for path in outputs if path.endswith(".cpp")] + list(settings.sources)
    if chosen is not None:
        sources = [path for path in sources if path in chosen or not os.path.exists(_on_disk(build, path))]
    if settings.keys:
        sources = [path for path in sources if path not in outputs or outputs[path].form.key in ("", *settings.keys)]
    headers = [path for path in changed if path.endswith(".h")]
    reached = _includers(build, headers) if headers else {}
    # Where every header changes, as in a first run, none is to blame.
    core = [path for path in _EVERYWHERE if path in reached and len(changed) < len(outputs)]
    found = {path: f"it includes {reached[path]}" for path in sources if path in reached}
    found |= {path: "it changes" for path in sources if path in changed}
    everything = ""
    if core:
        header = core[0]
        through = f"{header} includes {reached[header]}, which" if reached[header] != header else header
        everything = f"{through} changes, and every source includes {os.path.basename(header)}"
        found = dict.fromkeys(sources, f"it includes {header}") | found
    found = dict.fromkeys(stale, "it, a header or a flag has changed since it was compiled") | found
    return Recompiles(dict(sorted(found.items())), everything)


def _on_disk(build: Build, path: str) -> str:
    return os.path.join(build.settings.out, path) if path in build.index().plan.outputs else path


def _last_compile(build: Build) -> tuple[set[str] | None, list[str]]:
    """The sources that `opforge compile` builds here, and those that are behind already. None if it has never run."""
    out = Path(build.settings.out).resolve()
    if not (build_folder(out) / "build.ninja").exists():
        return None, []
    given = {Path(name).resolve(): name for name in build.settings.sources}

    def shown(source: Path) -> str:
        return given.get(source) or os.path.relpath(source, out)

    # Without a compiler, or with a source that is not generated yet, the includes alone must tell.
    with suppress(Failure, OSError), locked(build_folder(out)) as lock:
        torch = find_torch()
        engine = Engine(Choice(build, torch).plan(), torch, find_compiler(), lock)
        return {shown(unit.source) for unit in engine.plan.units}, [shown(unit.source) for unit in engine.outdated()]
    return None, []


def _includers(build: Build, headers: list[str]) -> dict[str, str]:
    """The files that are or include one of `headers`, at any depth, each with that header."""
    index = build.index()
    outputs = index.plan.outputs
    index.load(outputs.values())
    waiting, texts = list(build.settings.sources), {path: output.content() for path, output in outputs.items()}
    included_by: dict[str, list[str]] = {}
    waiting += texts
    seen = set(waiting)
    while waiting:
        path = waiting.pop()
        text = texts[path] if path in texts else read_file(path)
        for name in map(os.fsdecode, _INCLUDE.findall(_UMBRELLAS.sub(b"", text))):
            beside = os.path.normpath(os.path.join(os.path.dirname(path), name))
            included_by.setdefault(name if name in texts else beside, []).append(path)
            if path not in texts and beside not in seen and os.path.isfile(beside):
                seen.add(beside)
                waiting.append(beside)
    reached, queue = {header: header for header in headers}, list(headers)
    for path in queue:
        for includer in included_by.get(path, ()):
            if includer not in reached:
                reached[includer] = reached[path]
                queue.append(includer)
    return reached
