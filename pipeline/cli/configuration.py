"""Settings from the command line, then the configuration file, then the defaults."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..base.diagnostics import Diagnostic, Place, UsageError, nearest
from ..build.inputs import read_file
from ..build.settings import OPTIONS, Option, Settings
from ..products.options import EmitOptions
from ..syntax.text import decode

_BY_NAME = {option.name: option for option in OPTIONS}
_INPUTS = ("aten", "ops", "backend")
#: These describe the configured inputs, and mean nothing for others.
_COMPANIONS = ("sources", "impl", "library", "templates", "shards")
_PASTED = {
    "```": "remove this Markdown code fence",
    "\u00a0": "this line has a no-break space (U+00A0); use plain spaces",
    "\u201c": "use straight quotes",
    "\\": "in a path, write / or put the string in single quotes",
}
_EXPECTED = {
    "flag": "true or false",
    "count": "a whole number from 1 to 4096",
    "size": "a size such as 500M or 5G",
    "paths": "a path or a list of paths",
    "words": "a list of names",
}


def _converted(option: Option, value: object) -> object:
    """None if the value does not suit the option. Command lines and doit give everything as text."""
    if option.kind in ("paths", "words"):
        items = list(value) if isinstance(value, list | tuple) else [value]
        if not all(isinstance(item, str | os.PathLike) and item and "\0" not in str(item) for item in items):
            return None
        texts = [str(item) for item in items]
        return tuple(texts if option.kind == "paths" else re.findall(r"[^,\s]+", ",".join(texts)))
    if option.kind == "flag":
        words = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
        return words.get(str(value).lower())
    if option.kind == "count":
        return int(str(value)) if re.fullmatch(r"[1-9][0-9]{0,3}", str(value)) and int(str(value)) <= 4096 else None
    if option.kind == "size":
        found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([kmgt]?)(?:i?b)?", str(value).lower())
        return int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")) if found else None
    return os.fspath(value) if isinstance(value, str | os.PathLike) and value and "\0" not in str(value) else None


def _checked(values: Mapping[str, object], what: str, path: str = "", text: str = "") -> dict[str, Any]:
    checked, wrong = {}, []
    for spelt, value in values.items():
        option, fix = _BY_NAME.get(spelt.replace("_", "-")), ""
        if option is None:
            message, fix = f"unknown {what} '{spelt}'", nearest(spelt, _BY_NAME, f"choose from {', '.join(_BY_NAME)}")
        elif (converted := _converted(option, value)) is None:
            message = f"'{spelt}' must be {_EXPECTED.get(option.kind, 'a string')}, but is {repr(value)[:60]}"
            fix = "put it in quotes" if option.kind == "text" and isinstance(value, int | float) else ""
        else:
            checked[option.name] = converted
            continue
        wrong.append(Diagnostic(message, _place_of(spelt, path, text) if path else None, fix))
    if wrong:
        raise UsageError(*wrong)
    return checked


def _place_of(key: str, path: str, text: str) -> Place:
    table = max(text.find("tool.opforge"), 0)
    found = re.compile(rf"""(?:^|[{{,.\[])[ \t"']*({re.escape(key)})["' \t]*[=.\]]""", re.M).search(text, table)
    at = found.start(1) if found else table
    return Place(path, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at), len(key))


def _read_config(path: str) -> dict[str, Any] | None:
    own = os.path.basename(path) != "pyproject.toml"
    data = read_file(path)
    if not own and b"opforge" not in data.replace(b"\0", b""):
        return None
    import tomllib

    text = decode(path, data)
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        where = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
        place = Place(path, int(where[1]), int(where[2])) if where else Place(path, text.rstrip().count("\n") + 1)
        line = "".join(text.split("\n")[place.line - 1 : place.line])
        fix = next((fix for mark, fix in _PASTED.items() if mark in line), "")
        raise UsageError(Diagnostic(f"invalid TOML: {str(error).partition(' (at ')[0]}", place, fix)) from None
    tools = document.get("tool")
    table = tools.get("opforge") if isinstance(tools, dict) else None
    if table is None and not own:
        return None
    if table is not None and not isinstance(table, dict):
        raise UsageError(Diagnostic("'tool.opforge' must be a table", _place_of("opforge", path, text)))
    return _checked(document if table is None else table, "configuration key", path, text)


def config_candidates(start: str = "") -> Iterator[str]:
    """The places where a configuration counts, in or above a folder, nearest first."""
    folder, last = os.path.abspath(start), ""
    while folder != last:
        yield from (os.path.relpath(os.path.join(folder, name)) for name in ("opforge.toml", "pyproject.toml"))
        folder, last = os.path.dirname(folder), folder


def find_config(start: str = "") -> tuple[str, dict[str, Any]]:
    """The nearest configuration, with its paths made relative to the working folder."""
    for path in config_candidates(start):
        if os.path.isfile(path) and (values := _read_config(path)) is not None:
            for key, value in values.items():
                if _BY_NAME[key].kind == "paths":
                    values[key] = tuple(_beside(path, item) for item in value)
                elif _BY_NAME[key].kind == "path" and (key, value) != ("aten", "torch"):
                    values[key] = _beside(path, value)
            return path, values
    return "", {}


def _beside(config: str, path: str) -> str:
    return os.path.join(os.path.dirname(config), os.path.expanduser(path))


def default_cache(config: str = "") -> str:
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("OPFORGE_CACHE") or (_beside(config, "cache") if config else os.path.join(users, "opforge"))


def resolve(given: Mapping[str, object], what: str = "option", needs_inputs: bool = True) -> Settings:
    values = _checked(given, what)
    path, configured = find_config()
    named = {name: values[name] for name in _INPUTS if name in values}
    theirs = {name: configured[name] for name in _INPUTS if name in configured}
    if named and theirs and named != theirs:
        configured = {name: value for name, value in configured.items() if name not in _INPUTS + _COMPANIONS}
    values = configured | values
    if needs_inputs and not any(values.get(name) for name in _INPUTS):
        fix = "give --aten, --ops or --backend, or set one of them in opforge.toml"
        raise UsageError(Diagnostic("there is no input", None, fix))
    if values.get("impl") and not values.get("ops") and not values.get("backend"):
        raise UsageError(Diagnostic("--impl checks the kernels of a backend or a library, not ATen's"))
    devices = tuple(name for name in ("mps", "xpu", "mtia") if values.pop(name, False))
    emit = EmitOptions(shards=values.pop("shards", 0), rocm=values.pop("rocm", False), devices=devices)
    values.setdefault("out", _beside(path, "build/generated"))
    values.setdefault("cache", default_cache(path))
    values["backends"] = tuple(dict.fromkeys(values.pop("backend", ())))
    values["ops"] = tuple(dict.fromkeys(values.get("ops", ())))
    return Settings(emit=emit, **{name.replace("-", "_"): value for name, value in values.items()})
