"""The tasks of one build, with their dependencies and targets."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from doit.task import Task

from ..store.history import SHARED
from . import actions
from .actions import Step
from .clean import Clean
from .note import Note
from .session import Session
from .status import AllTasksProbe, EmitStatus, GenerateStatus, LinkStatus, ObjectsStatus, StageStatus, Status


def parse_task(session: Session) -> Task:
    doc = "Read the YAML into located entries and their schemas"
    return _task(session, "parse", doc, actions.parse, StageStatus(session), after=[], file_dep=session.input_files)


def group_task(session: Session) -> Task:
    doc = "Group each family's functional, in-place, out and view variants"
    return _task(session, "group", doc, actions.group, StageStatus(session), after=["parse"])


def index_task(session: Session) -> Task:
    doc = "Build the backend index of each dispatch key"
    return _task(session, "index", doc, actions.index, StageStatus(session), after=["group"])


def emit_tasks(session: Session) -> Iterator[Task]:
    keys = [*session.keys, None]
    names = [_subtask("emit", key) for key in keys]
    doc = "Write the files of every dispatch key"
    yield _task(session, "emit", doc, None, EmitStatus(session, keys), after=names, has_subtask=True)
    folder = os.path.join(session.settings.out, "") if session.settings else ""
    for key, name in zip(keys, names, strict=True):
        yield _task(
            session,
            name,
            f"Write the files of {key}" if key else "Write the headers, and the files that keys share",
            partial(actions.emit, key=key),
            EmitStatus(session, [key]),
            after=["index"],
            targets=[folder + path for path in session.outputs.get(key, ())],
            clean=[Clean(session, [key])],
            subtask_of=f"{session.prefix}emit",
        )


def generate_task(session: Session) -> Task:
    doc = "Bring the output folder up to date"
    status = GenerateStatus(session)
    return _task(session, "generate", doc, actions.generate, status, after=["emit"], clean=[Clean(session, None)])


def compile_tasks(session: Session) -> Iterator[Task]:
    # When doit selects every task, it takes them in this order.
    probe = AllTasksProbe()
    name = f"_{session.prefix}all_tasks"
    doc = "Notice that doit has selected every task, and then compile nothing"
    yield Task(name, None, doc=doc, uptodate=[probe], meta=_note(session, name).as_meta())

    keys = [*session.keys, None]
    names = [_subtask("compile", key) for key in keys]
    sources = session.settings.compile.sources if session.settings else ()
    library = session.settings.compile.library if session.settings else None
    yield _task(
        session,
        "compile",
        "Link the objects into a shared library",
        actions.link,
        LinkStatus(session, probe),
        after=names,
        targets=[library] if library else [],
        has_subtask=True,
    )
    for key, name in zip(keys, names, strict=True):
        yield _task(
            session,
            name,
            f"Compile the files of {key}" if key else "Compile your sources, and the files that keys share",
            partial(actions.compile_key, key=key),
            ObjectsStatus(session, probe, key),
            after=["generate"],
            # No key can be compiled while one of the user's sources is missing.
            file_dep=sources,
            subtask_of=f"{session.prefix}compile",
        )


def _subtask(group: str, key: str | None) -> str:
    return f"{group}:{key or SHARED}"


def _note(session: Session, name: str) -> Note:
    return Note(session.prefix, name, out=session.out, as_json=session.wants_json())


def _task(
    session: Session, name: str, doc: str, step: Step | None, status: Status, *, after: list[str], **fields: Any
) -> Task:
    return Task(
        session.prefix + name,
        [(actions.perform, [session, step])] if step else None,
        doc=doc,
        task_dep=[session.prefix + other for other in after],
        uptodate=[status],
        meta=_note(session, name).as_meta(),
        # The output is not captured, so that progress and colour reach the terminal.
        verbosity=2,
        io={"capture": False},
        **fields,
    )
