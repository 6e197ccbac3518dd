"""Tells what kind of file the user gave, when it is not the kind that its option takes.

These are guesses from the text alone, so they are asked for only once a file has been refused.
"""

import re
from typing import Literal, NamedTuple

from ..base.diagnostics import Diagnostic
from .text import place_at

#: The kind of file that an option takes.
Role = Literal["aten", "ops", "backend", "tags", "derivatives"]
_WANTED = {
    "aten": "ATen's list of operators",
    "ops": "a library of custom operators",
    "backend": "a backend's file",
    "tags": "a list of tags",
    "derivatives": "a list of formulas",
}
_PORT_BY_HAND = "opforge does not read it: list the operators under 'supported:' in a file for --backend"
#: More characters than this say nothing new about a file.
_SAMPLE = 1_000_000
_ITEM = r"^ {0,8}- {1,8}"


class _Kind(NamedTuple):
    """A kind of file, and the pattern that gives it away."""

    name: str
    pattern: str
    fix: str
    #: The roles in which such a file is right.
    roles: tuple[Role, ...] = ()
    #: Its items start with `func:`, as those of our own lists of operators do.
    has_func_items: bool = False


#: The kinds that one match gives away. The first that fits wins.
_MARKED_KINDS = (
    _Kind("a Git LFS pointer", r"\Aversion https://git-lfs", "run git lfs pull"),
    _Kind("a web page", r"\A\s*+(?i:<!doctype html|<html)", "download the raw file"),
    _Kind("a backend's file", r"^(?:backend|cpp_namespace) *:", "give it to --backend", ("backend",)),
    _Kind("Ascend op-plugin's file of operators", r"^official:", "give it to a second --backend", ("backend",)),
    _Kind("Ascend op-plugin's file of formulas", r"^backward:", "give it to --derivatives", ("derivatives",)),
    _Kind("torch_mlu's dialect (operators under 'aten:')", r"^aten: *\n(?: *+(?:#.*+)?\n)*+ *- func:", _PORT_BY_HAND),
    _Kind(
        "a selective build's list",
        r"^(?:include_all_operators|operators): *(?:true|false)?$",
        "give it to opforge torchgen --op-selection-yaml-path",
    ),
    _Kind("a TOML configuration", r"^\[(?:tool\.\w+|project)\]$", "opforge finds its configuration by itself"),
    _Kind("C++ source", r"^#(?:include *[<\"]|pragma once)(?=[^{]*+\{)", "give it to --impl or --sources"),
)
#: The kinds that are lists. Most items must match, so that one mistake in a sound file gets its own message.
_LIST_KINDS = (
    _Kind(
        "ExecuTorch's dialect ('op:' and 'kernels:')",
        r"^ {2,10}kernels: *\n *- *(?:arg_meta|kernel_name):",
        "opforge does not read it: use ExecuTorch's own generator",
    ),
    _Kind(
        "torch_musa's dialect ('func:' with a name and no schema)",
        _ITEM + r"func: *[A-Za-z_][\w.:]*+ *(?:#.*)?$",
        "give each 'func:' its whole schema, or list the names under 'supported:' in a file for --backend",
        has_func_items=True,
    ),
    _Kind("a tags.yaml", _ITEM + "tag:", "it belongs in native/, in the folder given to --aten", ("tags",)),
    _Kind("autograd's derivatives.yaml", _ITEM + r"name: *[\w:.]++\(", "give it to --derivatives", ("derivatives",)),
    _Kind(
        "a library of custom operators",
        _ITEM + r"func: *\w++::[\w.]++\(",
        "give it to --ops",
        ("aten", "ops"),
        has_func_items=True,
    ),
    _Kind(
        "ATen's native_functions.yaml (operators without a namespace)",
        _ITEM + r"func: *[\w.]++\(",
        "give --aten the folder that holds native/, or name each operator my_library::name and use --ops",
        ("aten",),
        has_func_items=True,
    ),
)


def mismatch(path: str, text: str, role: Role) -> Diagnostic | None:
    """Returns the one error for a file that is of another kind than `role`, or None for any other file."""
    text = text[:_SAMPLE]
    items = _count_items(text)
    recognised = _recognise_list(text, items, role) if items else _recognise_marked(text)
    if recognised is None:
        return None
    kind, evidence = recognised
    if role in kind.roles:
        return None
    first_line = evidence[0].strip().partition("\n")[0]
    place = place_at(path, text, text.index(first_line, evidence.start()), len(first_line))
    return Diagnostic(f"this file looks like {kind.name}, not {_WANTED[role]}", place, kind.fix)


def _count_items(text: str) -> int:
    """Returns the length of the list at the top level, or 0 if the file does not start with one."""
    first = re.search(r"^(?!---|%)(?P<indent> {0,8})(?P<start>[^\s#].?)", text, re.M)
    if first is None or first["start"] != "- ":
        return 0
    return 1 + text.count(f"\n{first['indent']}- ", first.end())


def _recognise_marked(text: str) -> tuple[_Kind, re.Match[str]] | None:
    for kind in _MARKED_KINDS:
        if match := re.search(kind.pattern, text, re.M):
            return kind, match
    return None


def _recognise_list(text: str, items: int, role: Role) -> tuple[_Kind, re.Match[str]] | None:
    for kind in _LIST_KINDS:
        matches = list(re.finditer(kind.pattern, text, re.M))
        # A lone entry is best told what it lacks.
        is_lone_entry = len(matches) == 1 and kind.has_func_items and role in ("aten", "ops")
        if len(matches) > items / 2 and not is_lone_entry:
            return kind, matches[0]
    return None
