"""Whether a task has to run, and why. doit asks in its main process, just before it would run the task."""

import os
from collections.abc import Collection, Mapping, Sequence

from doit.dependency import UptodateCalculator
from doit.task import Task

from ..base.diagnostics import Failure
from ..base.wording import counted, first_few
from ..system.paths import relative_if_possible
from .note import Outcome, find_note, note_of
from .session import Session


class Status(UptodateCalculator):  # type: ignore[misc]
    """A task's `uptodate`. It also fills in the task's note, and `doit info` prints it as the reason to run."""

    tasks_dict: Mapping[str, Task]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._has_work = False

    def has_work(self, task: Task) -> bool:
        """May raise Failure, which the task's action then runs into and prints."""
        raise NotImplementedError

    def reason(self) -> str:
        """Says what work there is. It may be slow, since only `doit info` asks."""
        raise NotImplementedError

    def __call__(self, task: Task, values: Mapping[str, object]) -> bool:
        session, note = self._session, note_of(task)
        with session.lock:
            session.catch_up_after(sum(not find_note(other) for other in self.tasks_dict.values() if other.executed))
            note.started = session.start_clock()
            try:
                self._has_work = self.has_work(task)
            except Failure:
                self._has_work = True
        # doit saves the values that an action returns, and `doit forget` drops them.
        is_on_record = bool(values) or not task.actions
        if is_on_record and not self._has_work:
            return True
        # A missing file is the action's to report, and doit would add an error of its own.
        task.file_dep = set(filter(os.path.exists, task.file_dep))
        return False

    def __repr__(self) -> str:
        if not self._has_work:
            return "doit has no record of running this task"
        try:
            return self.reason()
        except Failure as failure:
            return f"the input has an error: {str(failure).splitlines()[0]}"

    def _outcomes(self) -> dict[str, Outcome]:
        """Returns what the tasks of this build have done so far."""
        outcomes = {}
        for note in map(find_note, self.tasks_dict.values()):
            if note is not None and note.prefix == self._session.prefix and note.outcome is not None:
                outcomes[note.name] = note.outcome
        return outcomes

    def _is_being_run(self) -> bool:
        """Tells `doit run` from `list` and `info`: only there does a task that came earlier have its values."""
        index = self.tasks_dict.get(f"{self._session.prefix}index")
        return index is not None and bool(index.values)


class StageStatus(Status):
    """`parse`, `group` and `index` have work until the folder's plan is for today's inputs."""

    def has_work(self, task: Task) -> bool:
        return not self._session.run.is_planned()

    def reason(self) -> str:
        from ..inspect.changes import input_changes

        changes = [change.what for change in input_changes(self._session.run)]
        return _some_of(changes) or "an input was edited, though none of its entries was"


class EmitStatus(Status):
    """An `emit` task has work if the plan changes one of its outputs, or if something else has touched one."""

    def __init__(self, session: Session, keys: Collection[str | None]) -> None:
        super().__init__(session)
        self._keys = keys

    def has_work(self, task: Task) -> bool:
        session = self._session
        try:
            is_outdated = bool(self._outdated())
        except Failure:
            if task.actions:
                note_of(task).leaves_link_errors = session.has_task_for_link_errors
                session.has_task_for_link_errors = True
            raise
        if not is_outdated and self._is_being_run():
            # The targets have put the tasks in order by now, and we have just looked at each. For doit to look again
            # would add a tenth to a run on ATen that has nothing to do.
            task.targets = []
        return is_outdated

    def _outdated(self) -> list[str]:
        touched = self._session.touched()
        if not touched:
            return []
        keys = self._session.keys_written_with(self._keys)
        return [path for key in keys for path in self._session.run.state.paths(key) if path in touched]

    def reason(self) -> str:
        from ..inspect.changes import reasons_by_path

        reasons = reasons_by_path(self._session.run, sorted(self._outdated()))
        return _some_of([f"{path}: {reason}" for path, reason in reasons.items()])


class GenerateStatus(Status):
    """`generate` has work unless the whole folder is up to date. Even then it is run, to print the summary."""

    def has_work(self, task: Task) -> bool:
        note = note_of(task)
        note.earlier = self._outcomes()
        note.is_fresh = self._session.is_fresh()
        return not note.is_fresh or self._is_being_run()

    def reason(self) -> str:
        touched = self._session.touched()
        leftovers = self._session.run.state.leftovers()
        if not touched and not leftovers:
            return "the output folder has no record of these inputs"
        return f"{counted(len(touched), 'file')} to write or check, and {len(leftovers)} to remove"


class AllTasksProbe:
    """The `uptodate` of a private task that nobody names, so doit asks only when it has selected every task.

    That is what a bare `doit` does in a dodo.py with no `default_tasks`, and it must not compile.
    """

    def __init__(self) -> None:
        self.was_asked = False

    def __call__(self) -> bool:
        self.was_asked = True
        return True


class LinkStatus(Status):
    """`compile` always links and prints its summary, if it is wanted at all."""

    def __init__(self, session: Session, probe: AllTasksProbe) -> None:
        super().__init__(session)
        self._probe = probe

    def has_work(self, task: Task) -> bool:
        note = note_of(task)
        note.earlier = self._outcomes()
        note.is_unwanted = self._probe.was_asked and not self._is_needed_by_user(task)
        return True

    def _is_needed_by_user(self, task: Task) -> bool:
        names = {task.name, f"{self._session.prefix}compile"}
        users_tasks = [other for other in self.tasks_dict.values() if find_note(other) is None]
        return any(names.intersection(other.task_dep + other.setup_tasks) for other in users_tasks)

    def reason(self) -> str:
        return "the library is linked every time"


class ObjectsStatus(LinkStatus):
    """`compile:<Key>` has work if an object of its key is behind its source, its headers or its command."""

    def __init__(self, session: Session, probe: AllTasksProbe, key: str | None) -> None:
        super().__init__(session, probe)
        self._key = key

    def has_work(self, task: Task) -> bool:
        super().has_work(task)
        if self._key is not None:
            # The user's sources have put the tasks in order by now, and an edit to one is no work for this task.
            task.file_dep = set()
        return note_of(task).is_unwanted or self._outdated() != []

    def _outdated(self) -> list[str] | None:
        """Returns None if that cannot be known."""
        sources = self._session.outdated_sources
        if sources is None:
            return None
        return [relative_if_possible(source) for source in sources.outdated if sources.sources[source] == self._key]

    def reason(self) -> str:
        outdated = self._outdated()
        if outdated is not None:
            return _some_of([f"{source} has to be compiled" for source in outdated])
        if self._session.is_fresh():
            return "nothing has been compiled in this folder, or there is no compiler"
        return "the sources have to be generated first"


def _some_of(reasons: Sequence[str]) -> str:
    return first_few(reasons, "; ")
