"""Makes the names that `doit_tasks` adds to a dodo.py."""

from collections.abc import Iterator, Mapping

from doit import Globals
from doit.task import Task

from ..base.diagnostics import Diagnostic
from ..cli.report import print_diagnostics
from . import graph
from .config import DoitConfig
from .dodo import Build, Dodo
from .session import Session
from .variables import misspelt_variables, with_variables


class _Sessions:
    """The sessions of the doit command that is running. A process may run several commands, one after the other."""

    def __init__(self) -> None:
        self._command: object = None
        self._by_build: dict[Build, Session] = {}

    def of(self, build: Build, dodo: Dodo) -> Session:
        # doit makes a dependency manager for each command, before it loads the tasks.
        if self._command is not Globals.dep_manager:
            self._command, self._by_build = Globals.dep_manager, {}
        if not self._by_build:
            print_diagnostics(misspelt_variables({build.prefix, *dodo.prefixes()}), annotate=False)
        if build not in self._by_build:
            taken = {other.out: other.prefix for other in self._by_build.values() if other.out}
            session = Session(build.prefix, with_variables(build.options, build.prefix), taken)
            session.preview()
            self._by_build[build] = session
        return self._by_build[build]


_sessions = _Sessions()


class _Creators(Build):
    """A build's task creators, which doit calls at the start of every command."""

    def __init__(self, prefix: str, options: Mapping[str, object], dodo: Dodo) -> None:
        super().__init__(prefix, options)
        self._dodo = dodo

    def parse(self) -> Task:
        return graph.parse_task(_sessions.of(self, self._dodo))

    def group(self) -> Task:
        return graph.group_task(_sessions.of(self, self._dodo))

    def index(self) -> Task:
        return graph.index_task(_sessions.of(self, self._dodo))

    def emit(self) -> Iterator[Task]:
        return graph.emit_tasks(_sessions.of(self, self._dodo))

    def generate(self) -> Task:
        return graph.generate_task(_sessions.of(self, self._dodo))

    def compile(self) -> Iterator[Task]:
        return graph.compile_tasks(_sessions.of(self, self._dodo))


def doit_namespace(prefix: str, options: Mapping[str, object]) -> dict[str, object]:
    namespace: dict[str, object] = {}
    dodo = Dodo(namespace)
    build = _Creators(prefix, options, dodo)
    warnings = []
    for creator in (build.parse, build.group, build.index, build.emit, build.generate, build.compile):
        name = prefix + creator.__name__
        if dodo.has_users_task(name):
            fix = "rename yours, or give doit_tasks a prefix"
            warnings.append(Diagnostic(f"opforge's task '{name}' replaces yours of that name", None, fix, "warning"))
        namespace[f"task_{name}"] = creator
    print_diagnostics(warnings, annotate=False)
    namespace["DOIT_CONFIG"] = DoitConfig(dodo)
    return namespace
