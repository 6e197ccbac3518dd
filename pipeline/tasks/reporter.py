"""The reporter for a dodo.py that names none."""

import os
from collections.abc import Collection, Mapping

from doit.exceptions import BaseFail, TaskFailed, UnmetDependency
from doit.reporter import ConsoleReporter
from doit.task import Task

from .note import Note, find_note


class Reporter(ConsoleReporter):  # type: ignore[misc]
    """Reports the user's tasks as doit does. Ours speak for themselves, and only if they were asked for."""

    def initialize(self, tasks: Mapping[str, Task], selected_tasks: Collection[str]) -> None:
        for task in tasks.values():
            note = find_note(task)
            if note is not None:
                note.is_quiet = _is_quiet(task, note, selected_tasks, is_all=len(selected_tasks) == len(tasks))
        _wait_for_unknown_outputs(tasks)

    def execute_task(self, task: Task) -> None:
        if find_note(task) is None:
            super().execute_task(task)

    def skip_uptodate(self, task: Task) -> None:
        note = find_note(task)
        if note is None or not (note.is_quiet or note.as_json):
            super().skip_uptodate(task)

    def add_failure(self, task: Task, fail: BaseFail) -> None:
        # A task that fails has been reported, or has printed its diagnostics. Any other failure is doit's to explain.
        if find_note(task) is None or not isinstance(fail, TaskFailed | UnmetDependency):
            super().add_failure(task, fail)


def _is_quiet(task: Task, note: Note, selected: Collection[str], *, is_all: bool) -> bool:
    if note.name == "generate":
        # Only one JSON object may be printed, and that of `compile` includes this one.
        return note.as_json and f"{note.prefix}compile" in selected and not is_all
    is_in_selected_emit = task.subtask_of == f"{note.prefix}emit" and task.subtask_of in selected
    return is_all or not (task.name in selected or is_in_selected_emit)


def _wait_for_unknown_outputs(tasks: Mapping[str, Task]) -> None:
    """Makes a user's task wait for `generate` if it needs a file in the output folder that is no task's target.

    An output is no target if it comes from YAML that another task has yet to write. A reporter's `initialize` is the
    one place where doit shows all its tasks before it orders them.
    """
    users_tasks = [task for task in tasks.values() if task.file_dep and find_note(task) is None]
    if not users_tasks:
        return
    targets = {target for task in tasks.values() for target in task.targets}
    for generate in tasks.values():
        note = find_note(generate)
        if note is None or note.name != "generate" or note.out is None:
            continue
        upstream = _upstream_of(generate, tasks)
        for task in users_tasks:
            is_waiting = any(_is_missing_in(note.out, path) for path in task.file_dep - targets)
            if is_waiting and task.name not in upstream and generate.name not in task.task_dep:
                task.task_dep.append(generate.name)


def _is_missing_in(folder: str, path: str) -> bool:
    return os.path.abspath(path).startswith(os.path.join(folder, "")) and not os.path.exists(path)


def _upstream_of(last: Task, tasks: Mapping[str, Task]) -> set[str]:
    """Returns the names of the tasks that have to run before one."""
    upstream: set[str] = set()
    waiting = [last]
    while waiting:
        task = waiting.pop()
        names = {*task.task_dep, *task.setup_tasks} - upstream
        upstream |= names
        waiting += [tasks[name] for name in names]
    return upstream
