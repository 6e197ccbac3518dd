"""The task graph as values, with what the last run did in each task.

doit times each task under its own name. The command line fuses the stages: it times the splitting as "parse", the rest
up to the plan as "index", and all the writing as "emit". So some tasks have no time of their own.
"""

import os
from pathlib import Path
from typing import NamedTuple

from ..base.wording import counted
from ..build.run import Run
from ..compile.job import build_folder_of
from ..compile.receipts import read_receipt
from ..store.folder import OutputFolder
from ..store.history import SHARED, LastRun, last_run_path, load_last_run
from ..store.state import FolderState
from ..targets.unit import Unit

#: Stands in for the last run of a folder that has none.
_NO_RUN = LastRun(salts={}, frames={}, timings={}, rendered=0, written={})


class Task(NamedTuple):
    """One doit task, and what it did in the last run that had work to do."""

    name: str
    detail: str
    #: "rebuilt", "unchanged" or "not run".
    state: str
    #: None where it was not measured.
    seconds: float | None


class Graph(NamedTuple):
    """The tasks, which run in this order: those of `before`, every one of `emit`, and those of `after`."""

    title: str
    before: list[Task]
    emit: list[Task]
    after: list[Task]
    #: The time of all the emit tasks together.
    emit_seconds: float | None


def task_graph(run: Run) -> Graph:
    """Returns the tasks for today's inputs. Raises Failure for bad input."""
    run.check()
    last = load_last_run(run.folder) or _NO_RUN
    stages = _stage_tasks(run.stages.units().families(), last)
    emit = _emit_tasks(run.planned_state(), last)
    written = f"{counted(sum(last.written.values()), 'file')} written"
    generate = Task("generate", written, _state(last, has_worked=True), last.timings.get("finish"))

    emit_times = [task.seconds for task in emit if task.seconds is not None]
    emit_seconds = sum(emit_times) if emit_times else last.timings.get("emit")
    title = "Nothing has run yet"
    if last is not _NO_RUN:
        times = [emit_seconds, generate.seconds, *(task.seconds for task in stages)]
        total = sum(seconds for seconds in times if seconds is not None)
        title = f"The last run that had work to do took {duration(total)}"
    return Graph(title, stages, emit, [generate, _compile_task(run.folder)], emit_seconds)


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    if seconds >= 0.001:
        return f"{seconds * 1000:.0f} ms"
    return "< 1 ms"


def _state(last: LastRun, *, has_worked: bool) -> str:
    if last is _NO_RUN:
        return "not run"
    return "rebuilt" if has_worked else "unchanged"


def _stage_tasks(families: list[Unit], last: LastRun) -> list[Task]:
    def task(name: str, detail: str, *, has_worked: bool) -> Task:
        return Task(name, detail, _state(last, has_worked=has_worked), last.timings.get(name))

    entry_count = sum(len(family.entries) for family in families)
    return [
        task("parse", counted(entry_count, "entry", "entries"), has_worked=True),
        task("group", counted(len(families), "family", "families"), has_worked=True),
        task("index", f"{last.rendered} of {len(families)} rendered", has_worked=last.rendered > 0),
    ]


def _emit_tasks(planned: FolderState, last: LastRun) -> list[Task]:
    """Returns a task for each dispatch key that has outputs, and then the one for the outputs of no key."""
    tasks = []
    for key in sorted(planned.keys(), key=lambda key: (key is None, key)):
        subtask = SHARED if key is None else key
        name = f"emit:{subtask}"
        written = last.written.get(subtask, 0)
        detail = f"{written} of {len(planned.paths(key))} written"
        tasks.append(Task(name, detail, _state(last, has_worked=written > 0), last.timings.get(name)))
    return tasks


def _compile_task(folder: OutputFolder) -> Task:
    """Counts the objects that were made since the outputs were last written."""
    objects = build_folder_of(Path(folder.out)).glob("objects/*.o")
    receipts = {path: receipt for path in objects if (receipt := read_receipt(path))}
    if not receipts or not os.path.exists(last_run_path(folder)):
        return Task("compile", "", "not run", None)
    last_run_ns = os.stat(last_run_path(folder)).st_mtime_ns
    made = [receipt for path, receipt in receipts.items() if path.stat().st_mtime_ns >= last_run_ns]
    detail = f"{len(made)} of {len(receipts)} objects"
    if not made:
        return Task("compile", detail, "unchanged", None)
    return Task("compile", detail, "rebuilt", sum(receipt.seconds for receipt in made))
