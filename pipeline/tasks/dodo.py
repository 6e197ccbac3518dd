"""What the user's dodo.py holds: their tasks, their DOIT_CONFIG, and the builds of ours."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any


class Build:
    """The arguments of one call of `doit_tasks`. Our task creators are methods of it, which tells them from others."""

    def __init__(self, prefix: str, options: Mapping[str, object]) -> None:
        self.prefix = prefix
        self.options = options


class Dodo:
    """A live view of the namespaces that doit may take tasks from, so it also sees what is defined later.

    They are the dict that `doit_tasks` returns, and the globals of each module that is being executed while it is
    called. There are several of those when dodo.py imports the tasks from another module.
    """

    def __init__(self, returned: Mapping[str, Any]) -> None:
        self._namespaces = [returned]
        frame = inspect.currentframe()
        while frame is not None:
            if frame.f_code.co_name == "<module>":
                self._namespaces.append(frame.f_globals)
            frame = frame.f_back

    def config(self) -> dict[str, Any]:
        """Returns the DOIT_CONFIG that is defined so far."""
        for namespace in self._namespaces:
            config = namespace.get("DOIT_CONFIG")
            if isinstance(config, dict):
                return config
        return {}

    def prefixes(self) -> list[str]:
        """Returns the prefix of each build."""
        builds = [_build_of(creator) for creator in self._creators()]
        return sorted({build.prefix for build in builds if build is not None})

    def has_users_tasks(self) -> bool:
        return any(_build_of(creator) is None for creator in self._creators())

    def has_users_task(self, name: str) -> bool:
        creators = [namespace.get(f"task_{name}") for namespace in self._namespaces]
        return any(callable(creator) and _build_of(creator) is None for creator in creators)

    def _creators(self) -> Iterator[object]:
        """Yields what doit takes for a task creator."""
        for namespace in self._namespaces:
            for name, value in list(namespace.items()):
                # `task_params` is doit's decorator, which a dodo.py may import.
                is_task_function = name.startswith("task_") and name != "task_params" and inspect.isroutine(value)
                if is_task_function or hasattr(value, "create_doit_tasks"):
                    yield value


def _build_of(creator: object) -> Build | None:
    owner = getattr(creator, "__self__", None)
    return owner if isinstance(owner, Build) else None
