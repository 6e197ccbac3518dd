"""The task graph as values, with what the last run did in each task."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..build.run import Build
from ..cli.report import counted
from ..compile.plan import build_folder
from ..store import history, manifest


class Task(NamedTuple):
    name: str
    detail: str
    #: "rebuilt", "unchanged" or "not run".
    state: str
    #: None where it was not measured.
    seconds: float | None


class Graph(NamedTuple):
    title: str
    #: These run in order: `before`, every one of `emit`, then `after`.
    before: list[Task]
    emit: list[Task]
    after: list[Task]
    #: Of all the emit tasks. Only doit runs them apart, and so times each.
    emit_seconds: float | None


def task_graph(build: Build) -> Graph:
    index, out = build.index(), build.settings.out
    last = history.load(out)
    timings: dict[str, float] = last.get("timings", {})
    written: dict[str, int] = last.get("written", {})
    families = [source for source in index.sources.values() if source.entries]

    def task(name: str, detail: str, worked: object, step: str = "") -> Task:
        state = "not run" if not last else "rebuilt" if worked else "unchanged"
        return Task(name, detail, state, timings.get(step or name))

    rendered = f"{last.get('rendered', 0)} of {len(families)} rendered"
    before = [
        task("parse", counted(sum(len(source.entries) for source in families), "entry", "entries"), True),
        task("group", counted(len(families), "family", "families"), True),
        task("index", rendered, last.get("rendered")),
    ]
    files = Counter(output.form.key for output in index.plan)
    emit = [
        task(f"emit:{key or 'shared'}", f"{written.get(key, 0)} of {files[key]} written", written.get(key))
        for key in sorted(files, key=lambda key: (not key, key))
    ]
    after = [task("generate", f"{counted(sum(written.values()), 'file')} written", True, "finish")]
    after.append(_compile(str(build_folder(Path(out))), os.path.join(out, manifest.BOOKKEEPING, "last-run")))
    spent = [seconds for name, seconds in timings.items() if name.startswith("emit")]
    title = (
        f"The last run that had work to do took {duration(sum(timings.values()))}" if last else "Nothing has run yet"
    )
    return Graph(title, before, emit, after, sum(spent) if spent else None)


def _compile(folder: str, last_run: str) -> Task:
    """From ninja's log: the objects that were made since the outputs were last written."""
    try:
        with open(os.path.join(folder, ".ninja_log"), encoding="utf-8", errors="replace") as log:
            rows = [line.split("\t") for line in log if not line.startswith("#")]
        objects = {row[3]: (int(row[1]) - int(row[0]), int(row[2])) for row in rows if len(row) > 3}
        since = os.stat(last_run).st_mtime_ns
    except (OSError, ValueError):
        return Task("compile", "", "not run", None)
    made = [milliseconds for milliseconds, time in objects.values() if time >= since]
    detail = f"{len(made)} of {len(objects)} objects"
    return Task("compile", detail, "rebuilt" if made else "unchanged", sum(made) / 1000 if made else None)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "< 1 ms"
