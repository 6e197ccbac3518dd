"""The one table of options, which the command line, the configuration and doit's variables share.

An option's value goes to the field of the same name in `Settings`, `EmitOptions` or `CompileOptions`.
"""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..base.diagnostics import Diagnostic, Place, UsageError, nearest


class Kind(NamedTuple):
    """A kind of value. Command lines and doit give every value as text, and TOML and Python give it typed."""

    #: Completes "must be ..." in an error.
    expected: str
    #: Returns the value for the settings, or None if the given one is not of this kind.
    convert: Callable[[object], object]
    #: In a configuration file, the value is relative to that file.
    is_path: bool = False


def _text(value: object) -> str | None:
    if not isinstance(value, str | os.PathLike):
        return None
    text = os.fspath(value)
    return text if text and "\0" not in text else None


def _paths(value: object) -> tuple[str, ...] | None:
    items = value if isinstance(value, list | tuple) else [value]
    texts = [text for text in map(_text, items) if text is not None]
    return tuple(texts) if len(texts) == len(items) else None


def _words(value: object) -> tuple[str, ...] | None:
    texts = _paths(value)
    return None if texts is None else tuple(" ".join(texts).replace(",", " ").split())


def _flag(value: object) -> bool | None:
    spellings = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
    return spellings.get(str(value).lower())


def _count(value: object) -> int | None:
    text = str(value)
    if re.fullmatch(r"[1-9][0-9]{0,3}", text) and int(text) <= 4096:
        return int(text)
    return None


def _size(value: object) -> int | None:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([kmgt]?)(?:i?b)?", str(value).lower())
    if not match:
        return None
    units = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
    return int(float(match[1]) * units[match[2]])


FLAG = Kind("true or false", _flag)
TEXT = Kind("a string", _text)
COUNT = Kind("a whole number from 1 to 4096", _count)
SIZE = Kind("a size such as 500M or 5G", _size)
WORDS = Kind("a list of names", _words)
PATH = Kind("a string", _text, is_path=True)
PATHS = Kind("a path or a list of paths", _paths, is_path=True)


class Option(NamedTuple):
    """One option of the table."""

    #: As on the command line. The configuration and doit also take it with underscores.
    name: str
    kind: Kind
    help: str
    #: Stands for the value in the help.
    metavar: str | None = None
    #: On the command line it takes one or more values at once, as from a shell's wildcard.
    takes_many: bool = False


INPUT_OPTIONS = (
    Option("aten", PATH, "a folder such as aten/src/ATen, or 'torch' for the installed wheel's", "DIR"),
    Option("ops", PATHS, "a library of custom operators", "FILE"),
    Option("backend", PATHS, "an out-of-tree backend's YAML", "FILE"),
    Option("derivatives", PATHS, "formulas, as in PyTorch's derivatives.yaml", "FILE"),
    Option(
        "headers", PATHS, "your headers, which declare existing kernels and formulas' helpers", "FILE", takes_many=True
    ),
    Option("stable-abi", FLAG, "a library: register through torch's stable C ABI"),
    Option("torch-version", TEXT, "the release whose rules apply", "X.Y"),
    Option("shards", COUNT, "Register files per key for a library or a backend, or autograd sources for ATen", "N"),
    Option("templates", PATH, "a folder of Jinja templates that override ours", "DIR"),
    Option("rocm", FLAG, "write the CUDA keys for ROCm"),
    Option("mps", FLAG, "ATen: include the MPS keys"),
    Option("xpu", FLAG, "ATen: include the XPU keys"),
    Option("mtia", FLAG, "ATen: include the MTIA key"),
    Option("aoti", FLAG, "write the AOTInductor C shims of ATen or of a backend"),
    Option("autograd", FLAG, "ATen: write the autograd kernels and backward nodes too"),
    Option("no-native-aot", FLAG, "ATen: leave out the hooks for native-AOT kernels (torch 2.15 on)"),
)
#: The options that each bring a device's keys into ATen.
DEVICE_FLAGS = ("mps", "xpu", "mtia")
RUN_OPTIONS = (
    Option("out", PATH, "the output folder (default: build/generated)", "DIR"),
    Option("cache", PATH, "the cache folder", "DIR"),
    Option("cache-size", SIZE, "the most that the cache may hold (default: 5G)", "SIZE"),
    Option("jobs", COUNT, "processes to use (default: one per core)", "N"),
    Option("json", FLAG, "print the result and the diagnostics as JSON"),
)
CHECK_OPTIONS = (
    Option(
        "impl", PATHS, "C++ files that must define every kernel of the backends and libraries", "FILE", takes_many=True
    ),
)
COMPILE_OPTIONS = (
    Option("keys", WORDS, "the dispatch keys to build (default: all that can be built here)", "KEY,..."),
    Option("overlay", FLAG, "build only what differs from the installed wheel"),
    Option("sources", PATHS, "your own C++ and CUDA files, and objects or libraries to link", "FILE", takes_many=True),
    Option("include-dirs", PATHS, "folders of headers that your sources include", "DIR", takes_many=True),
    Option("library", PATH, "where to put the shared library", "FILE"),
    Option("remote", TEXT, "ccache's remote storage: an http:// or redis:// address", "URL"),
    Option("remote-read-only", FLAG, "take objects from the remote, and give it none"),
    Option("launcher", TEXT, "a program that spreads compiles, such as distcc", "PROGRAM"),
)
OPTIONS = {option.name: option for option in (*INPUT_OPTIONS, *RUN_OPTIONS, *CHECK_OPTIONS, *COMPILE_OPTIONS)}


def checked_values(
    given: Mapping[str, object], what: str, place_of: Callable[[str], Place | None] = lambda name: None
) -> dict[str, Any]:
    """Returns the converted values by the options' own names. Raises UsageError with every wrong name or value.

    `what` is the word for an option where these come from, and `place_of` finds a name there.
    """
    values, errors = {}, []
    for spelling, value in given.items():
        option = OPTIONS.get(spelling.replace("_", "-"))
        if option is None:
            fix = nearest(spelling, OPTIONS, f"choose from {', '.join(OPTIONS)}")
            errors.append(Diagnostic(f"unknown {what} '{spelling}'", place_of(spelling), fix))
            continue
        values[option.name] = option.kind.convert(value)
        if values[option.name] is None:
            message = f"'{spelling}' must be {option.kind.expected}, but is {repr(value)[:60]}"
            fix = "put it in quotes" if option.kind is TEXT and isinstance(value, int | float) else ""
            errors.append(Diagnostic(message, place_of(spelling), fix))
    if errors:
        raise UsageError(*errors)
    return values
