"""Finds and reads the configuration: `opforge.toml`, or `[tool.opforge]` in `pyproject.toml`."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..base.diagnostics import Diagnostic, Place, UsageError
from ..build.settings import DEFAULT_CACHE_SIZE
from ..syntax.text import decode
from ..system.recorder import Recorder
from .options import OPTIONS, checked_values

#: The fix for each mark that betrays a line of TOML that was pasted from elsewhere.
_PASTING_FIXES = {
    "```": "remove this Markdown code fence",
    "\u00a0": "this line has a no-break space (U+00A0); use plain spaces",
    "\u201c": "use straight quotes",
    "\\": "in a path, write / or put the string in single quotes",
}


class Configuration(NamedTuple):
    """The options in a configuration file, with its paths made relative to the working folder."""

    #: None if there is no such file.
    path: str | None
    values: dict[str, Any]

    def beside(self, path: str) -> str:
        """Returns a path that is relative to the configuration file as one relative to the working folder."""
        return os.path.join(os.path.dirname(self.path or ""), os.path.expanduser(path))

    def cache_folder(self) -> str:
        """Returns the cache folder for a run whose command line names none."""
        if "cache" in self.values:
            return str(self.values["cache"])
        if os.environ.get("OPFORGE_CACHE"):
            return os.environ["OPFORGE_CACHE"]
        if self.path is not None:
            return self.beside("cache")
        return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "opforge")

    def cache_size(self) -> int:
        return int(self.values.get("cache-size") or DEFAULT_CACHE_SIZE)


def find_configuration(recorder: Recorder) -> Configuration:
    """Returns the nearest configuration in or above the working folder."""
    for path in _candidates():
        values = _read_options(path, recorder.read(path)) if recorder.is_file(path) else None
        if values is not None:
            return _with_paths_resolved(Configuration(path, values))
    return Configuration(None, {})


def _candidates() -> Iterator[str]:
    folder = os.getcwd()
    while True:
        yield os.path.relpath(os.path.join(folder, "opforge.toml"))
        yield os.path.relpath(os.path.join(folder, "pyproject.toml"))
        if os.path.dirname(folder) == folder:
            return
        folder = os.path.dirname(folder)


def _with_paths_resolved(configuration: Configuration) -> Configuration:
    values = dict(configuration.values)
    for name, value in values.items():
        names_installed_torch = name == "aten" and value == "torch"
        if not OPTIONS[name].kind.is_path or names_installed_torch:
            continue
        values[name] = (
            tuple(map(configuration.beside, value)) if isinstance(value, tuple) else configuration.beside(value)
        )
    return configuration._replace(values=values)


def _read_options(path: str, data: bytes) -> dict[str, Any] | None:
    """Returns the options in a file, or None for a pyproject.toml that has no table of ours."""
    is_shared = os.path.basename(path) == "pyproject.toml"
    # Another project's file is not ours to find fault with.
    if is_shared and "opforge" not in decode(path, data, "replace"):
        return None
    text = decode(path, data)
    document = _parse_toml(path, text)
    tools = document.get("tool")
    table = tools.get("opforge") if isinstance(tools, dict) else None
    if table is None:
        if is_shared:
            return None
        table = document
    if not isinstance(table, dict):
        raise UsageError(Diagnostic("'tool.opforge' must be a table", _place_of("opforge", path, text)))
    return checked_values(table, "configuration key", lambda name: _place_of(name, path, text))


def _parse_toml(path: str, text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # Before Python 3.14, tomllib gives the position only in its message.
        problem, _, position = str(error).partition(" (at ")
        numbers = re.match(r"line (\d+), column (\d+)", position)
        last_line = text.rstrip().count("\n") + 1
        place = Place(path, int(numbers[1]), int(numbers[2])) if numbers else Place(path, last_line)
        line = text.split("\n")[place.line - 1]
        fix = next((fix for mark, fix in _PASTING_FIXES.items() if mark in line), "")
        raise UsageError(Diagnostic(f"invalid TOML: {problem}", place, fix)) from None


def _place_of(name: str, path: str, text: str) -> Place:
    """Finds where a TOML key is set, since tomllib keeps no places. Failing that, it is the start of our table."""
    table = max(text.find("tool.opforge"), 0)
    # A key starts a line or follows `{`, `,`, `.` or `[`. It may be quoted, and `=`, `.` or `]` ends it.
    pattern = re.compile(rf"""(?:^|[{{,.\[])[ \t"']*({re.escape(name)})["' \t]*[=.\]]""", re.MULTILINE)
    match = pattern.search(text, table)
    offset = match.start(1) if match else table
    return Place(path, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset), len(name))
