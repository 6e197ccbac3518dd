"""The doit tasks: thin wrappers over one lazy build.

doit never judges freshness. It hashes a dependency after the action, trusts mtimes, and only checks that targets exist,
and each of those can call a wrong output up to date. So `uptodate` asks our manifest, and doit keeps no state at all.
"""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from doit import doit_cmd
from doit.exceptions import TaskFailed
from doit.reporter import ConsoleReporter

from .base.diagnostics import Failure
from .build.run import Build
from .build.settings import OPTIONS
from .cli.configuration import resolve
from .cli.report import conclude, counted, print_summary, show_progress
from .profiles.profile import load_profile

Task = dict[str, Any]
_OURS = ("parse", "group", "index", "emit", "generate", "compile")


class _Reporter(ConsoleReporter):  # type: ignore[misc]
    """Prints no line for each of our tasks, since a run ends with a summary. The user's own tasks still show."""

    def execute_task(self, task: Any) -> None:
        if task.name.partition(":")[0] not in _OURS:
            super().execute_task(task)

    def skip_uptodate(self, task: Any) -> None:
        if task.name.partition(":")[0] not in _OURS:
            super().skip_uptodate(task)


def dispatch_keys(build: Build) -> list[str]:
    """The keys that get an `emit:<Key>` task. A guess without parsing: `emit:shared` writes what it misses."""
    settings, keys = build.settings, load_profile(build.inputs.version).keys
    if settings.generates_aten:
        found = [n for n, key in keys.items() if key.built_in and (not key.flag or key.flag in settings.emit.devices)]
        return [*found, "BackendSelect"]
    words = {
        word for path in settings.ops + settings.backends for word in re.findall(r"[A-Z]\w+", build.inputs.text(path))
    }
    words |= {"Meta", "CompositeImplicitAutograd", "CompositeExplicitAutograd"} if settings.ops else set()
    words |= {"PrivateUse1"} if "NPU" in words else set()
    words |= {f"Autograd{word}" for word in words} if settings.backends else set()
    return [name for name in keys if name in words]


class Tasks:
    def __init__(self, options: dict[str, object]) -> None:
        self._options = options
        self._failed = False
        self._home = (os.getpid(), threading.get_ident())

    @cached_property
    def build(self) -> Build:
        given = {name.replace("_", "-"): value for name, value in self._options.items()}
        # doit has no public way to list its variables, and without one a misspelt name would be ignored.
        variables = {n.replace("_", "-"): v for n, v in (getattr(doit_cmd, "_CMDLINE_VARS", None) or {}).items()}
        if variables.keys() & {"aten", "ops", "backend"}:
            given = {name: value for name, value in given.items() if name not in ("aten", "ops", "backend")}
        lists = [option.name for option in OPTIONS if option.kind == "paths"]
        given |= {name: value.split(",") if name in lists else value for name, value in variables.items()}
        return Build(resolve(given, "variable"), show_progress)

    def _is_fresh(self) -> bool:
        with suppress(Failure):
            return self.build.is_fresh()
        return False

    def _run(self, step: Callable[[Build], object]) -> TaskFailed | None:
        if not self._failed:
            try:
                if self._home == (os.getpid(), threading.get_ident()):
                    step(self.build)
                else:
                    # Under `doit -n`, workers cannot share one build or its lock, so each task runs a whole one.
                    build = Build(self.build.settings)
                    step(build) if step in (_conclude, _compile) else build.generate()
                return None
            except Failure as failure:
                self._failed = True
                conclude("", failure.diagnostics, "build" in self.__dict__ and self.build.settings.json)
        return TaskFailed("opforge failed", report=False)

    def _task(self, doc: str, step: Callable[[Build], object], *needs: str, always: bool = False) -> Task:
        fresh = False if always else lambda: self._is_fresh()
        # The output is not captured, so that progress and colour reach the terminal.
        shown = {"verbosity": 2, "io": {"capture": False}}
        return {"doc": doc, "actions": [lambda: self._run(step)], "task_dep": list(needs), "uptodate": [fresh], **shown}

    def _emit_tasks(self) -> Iterator[Task]:
        keys: list[str] = []
        with suppress(Failure):
            keys = dispatch_keys(self.build)
        yield {"name": None, "doc": "Link the records into files, and write those that differ"}
        for key in keys:
            step = partial(Build.emit, task=f"emit:{key}", chosen=lambda other, key=key: other == key)  # type: ignore[misc]
            yield {"name": key, **self._task(f"Write the Register files of {key}", step, "index")}
        step = partial(Build.emit, task="emit:shared", chosen=lambda other: other not in keys)
        yield {"name": "shared", **self._task("Write the headers, and the files that keys share", step, "index")}

    def namespace(self) -> dict[str, object]:
        config = {"default_tasks": ["generate"], "backend": "sqlite3", "dep_file": ":memory:", "reporter": _Reporter}

        def task_parse() -> Task:
            return self._task("Split the YAML into located entries", Build.parse)

        def task_group() -> Task:
            return self._task("Gather each operator's variants into a family", Build.group, "parse")

        def task_index() -> Task:
            return self._task("Render changed families: groups, backend indices, fragments", Build.index, "group")

        def task_emit() -> Iterator[Task]:
            yield from self._emit_tasks()

        def task_generate() -> Task:
            task = self._task("Bring the output folder up to date", _conclude, "emit", always=True)
            return {**task, "clean": [lambda dryrun: None if dryrun else self._run(_clean)]}

        def task_compile() -> Task:
            return self._task("Build the generated code into a shared library", _compile, "generate", always=True)

        tasks = (task_parse, task_group, task_index, task_emit, task_generate, task_compile)
        return {"DOIT_CONFIG": config} | {task.__name__: task for task in tasks}


def _conclude(build: Build) -> None:
    print_summary(build.generate(), build.settings.json)


def _clean(build: Build) -> None:
    print(f"{counted(len(build.clean()), 'file')} removed from {build.settings.out}")


def _compile(build: Build) -> None:
    from .compile.run import compile_library

    compile_library(build)
