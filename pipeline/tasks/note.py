"""What a task of ours carries between doit's processes.

Under `doit -n`, the main process decides whether a task runs, and any worker runs it. A task's `meta` is sent to that
worker and back, so everything that one task tells another goes through a note there, with or without workers.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from doit.task import Task

from ..build.run import Summary

if TYPE_CHECKING:
    from ..compile.report import CompileReport

_META_KEY = "opforge"


class Outcome(NamedTuple):
    """What one task did."""

    #: The time of a stage or of an `emit` task, with its part of the preview.
    seconds: float = 0.0
    generated: Summary | None = None
    compiled: CompileReport | None = None


class Note:
    """The fields are set when doit loads the task, asks for its status, and runs it, in that order."""

    def __init__(self, prefix: str, name: str, *, out: str | None, as_json: bool) -> None:
        self.prefix = prefix
        #: The task's name without the prefix.
        self.name = name
        #: The absolute path of the output folder, or None if the settings have an error.
        self.out = out
        self.as_json = as_json
        #: Whether the task keeps its line to itself, because it was not asked for and a summary follows.
        self.is_quiet = False

        #: When the first task of the build started, by `time.perf_counter`.
        self.started = 0.0
        #: For a task that prints a summary, the outcomes of those before it, by their names without the prefix.
        self.earlier: dict[str, Outcome] = {}
        #: Whether the output folder was just found to be up to date.
        self.is_fresh = False
        #: Whether the task does nothing, because it was selected only by a `doit` that names no task.
        self.is_unwanted = False
        #: Whether another task prints the errors of linking, which every `emit` task runs into.
        self.leaves_link_errors = False

        self.outcome: Outcome | None = None

    def as_meta(self) -> dict[str, Note]:
        return {_META_KEY: self}

    def __repr__(self) -> str:
        """`doit info` prints this."""
        return repr(f"{self.name} in {self.out}")


def find_note(task: Task) -> Note | None:
    """Returns the note of a task of ours, or None for a task of the user's."""
    note = (task.meta or {}).get(_META_KEY)
    return note if isinstance(note, Note) else None


def note_of(task: Task) -> Note:
    note = find_note(task)
    assert note is not None
    return note
