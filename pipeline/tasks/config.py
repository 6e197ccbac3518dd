"""The DOIT_CONFIG that `doit_tasks` returns. Each of its defaults gives way to a choice of the user's."""

import os
import sys
from collections.abc import Mapping
from contextlib import chdir
from typing import Any

from doit import get_initial_workdir
from doit.doit_cmd import DoitMain

from .dodo import Dodo
from .reporter import Reporter

#: doit's state file in a dodo.py that has only our tasks. A kill can corrupt doit's own default, a dbm file.
_STATE_FILE = ".doit.db.sqlite3"
#: An SQLite file starts with its schema, and that of doit's backend holds this. Python's `dbm.sqlite3` has another.
_SQLITE_BACKEND_SCHEMA = b"CREATE TABLE doit"


class _Default(str):
    """A value that we chose, as opposed to an equal one that the user wrote."""


class DoitConfig(dict[str, Any]):
    """The user's earlier DOIT_CONFIG, with our defaults added.

    The right defaults depend on the rest of dodo.py, which has not run when this is made. So the dict holds those for a
    dodo.py with nothing else, and they are settled when doit reads it, through `items`.
    """

    def __init__(self, dodo: Dodo) -> None:
        super().__init__(
            default_tasks=[_Default(f"{prefix}generate") for prefix in dodo.prefixes()],
            backend=_Default("sqlite3"),
            dep_file=_Default(_STATE_FILE),
            reporter=Reporter,
        )
        self.update(_users_part(dodo.config()))
        self._dodo = dodo

    def items(self) -> Any:
        chosen = _users_part(self)
        # DOIT_CONFIG overrides doit's configuration files, so a default of ours must not name what they do.
        in_force = _settings_in_files() | chosen
        defaults = self._defaults(in_force)
        settled = {name: value for name, value in defaults.items() if name not in in_force}
        return (settled | chosen).items()

    def _defaults(self, in_force: Mapping[str, Any]) -> dict[str, Any]:
        defaults: dict[str, Any] = {"reporter": Reporter}
        is_alone = not self._dodo.has_users_tasks()
        if is_alone:
            defaults["default_tasks"] = [f"{prefix}generate" for prefix in self._dodo.prefixes()]
        if "backend" in in_force or any(word.startswith("--backend") for word in sys.argv):
            return defaults
        if "dep_file" in in_force:
            if _suits_sqlite_backend(in_force["dep_file"], if_missing=is_alone):
                defaults["backend"] = "sqlite3"
        elif is_alone:
            defaults["backend"] = "sqlite3"
            defaults["dep_file"] = _STATE_FILE if os.access(os.curdir, os.W_OK) else ":memory:"
        return defaults


def _users_part(config: dict[str, Any]) -> dict[str, Any]:
    return {name: config[name] for name in config if not _is_default(config[name])}


def _is_default(value: object) -> bool:
    if isinstance(value, list) and value:
        return all(map(_is_default, value))
    return isinstance(value, _Default) or value is Reporter


def _settings_in_files() -> dict[str, Any]:
    """Returns what doit.cfg and pyproject.toml set, for all commands or for `run`."""
    # doit reads them in the folder that it was started in, and then moves to that of dodo.py.
    started_in = get_initial_workdir() or os.curdir
    with chdir(started_in if os.path.isdir(started_in) else os.curdir):
        config = DoitMain().config
    return {**config["GLOBAL"], **config["run"]}


def _suits_sqlite_backend(path: str, *, if_missing: bool) -> bool:
    if path == ":memory:":
        return True
    try:
        with open(path, "rb") as file:
            start = file.read(2**16)
    except OSError:
        return if_missing
    # A run that was killed at once leaves an empty file.
    return not start or _SQLITE_BACKEND_SCHEMA in start
