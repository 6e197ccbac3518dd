"""What a file looks like, for when it is not what its option takes.

These are guesses from the text alone, so they are asked for only once a file has been refused.
"""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from ..base.diagnostics import Diagnostic, Place

Role = Literal["aten", "ops", "backend", "tags"]
_WANTED = {
    "aten": "ATen's list of operators",
    "ops": "a library of custom operators",
    "backend": "a backend's file",
    "tags": "a list of tags",
}
_PORT = "opforge does not read it: list the operators under 'supported:' in a file for --backend"
#: More than this says nothing new about a file.
_SAMPLE = 1_000_000
_ITEM = r"^ {0,8}- {1,8}"


class _Kind(NamedTuple):
    name: str
    pattern: str
    fix: str
    roles: tuple[Role, ...] = ()


#: One match tells these. The first that fits wins.
_MARKED = (
    _Kind("a Git LFS pointer", r"\Aversion https://git-lfs", "run git lfs pull"),
    _Kind("a web page", r"\A\s*+(?i:<!doctype html|<html)", "download the raw file"),
    _Kind("a backend's file", r"^(?:backend|cpp_namespace) *:", "give it to --backend", ("backend",)),
    _Kind("Ascend op-plugin's dialect ('official:', with versions)", r"^(?:all_version|official):", _PORT),
    _Kind("torch_mlu's dialect (operators under 'aten:')", r"^aten: *\n(?: *+(?:#.*+)?\n)*+ *- func:", _PORT),
    _Kind(
        "a selective build's list",
        r"^(?:include_all_operators|operators): *(?:true|false)?$",
        "give it to opforge torchgen --op-selection-yaml-path",
    ),
    _Kind("a TOML configuration", r"^\[(?:tool\.\w+|project)\]$", "opforge finds its configuration by itself"),
    _Kind("C++ source", r"^#(?:include *[<\"]|pragma once)(?=[^{]*+\{)", "give it to --impl or --sources"),
)
#: Lists. Most items must match, so that one slip in a sound file gets its own message.
_LISTS = (
    _Kind(
        "ExecuTorch's dialect ('op:' and 'kernels:')",
        r"^ {2,10}kernels: *\n *- *(?:arg_meta|kernel_name):",
        "opforge does not read it: use ExecuTorch's own generator",
    ),
    _Kind(
        "torch_musa's dialect ('func:' with a name and no schema)",
        _ITEM + r"func: *[A-Za-z_][\w.:]*+ *(?:#.*)?$",
        "give each 'func:' its whole schema, or list the names under 'supported:' in a file for --backend",
    ),
    _Kind("a tags.yaml", _ITEM + "tag:", "it belongs in native/, in the folder given to --aten", ("tags",)),
    _Kind("autograd's derivatives.yaml", _ITEM + r"name: *[\w.]++\(", "opforge does not generate autograd code"),
    _Kind(
        "a library of custom operators",
        _ITEM + r"func: *\w++::[\w.]++\(",
        "give it to --ops",
        ("aten", "ops"),
    ),
    _Kind(
        "ATen's native_functions.yaml (operators without a namespace)",
        _ITEM + r"func: *[\w.]++\(",
        "give --aten the folder that holds native/, or name each operator my_library::name and use --ops",
        ("aten",),
    ),
)


def mismatch(path: str, text: str, role: Role) -> Diagnostic | None:
    """The one error for a file that is of another kind than `role`, and None for any other."""
    text = text[:_SAMPLE]
    start = re.search(r"^(?!---|%)( {0,8})([^\s#].?)", text, re.M)
    items = text.count(f"\n{start[1]}- ", start.end()) + 1 if start and start[2] == "- " else 0
    for kind in _LISTS if items else _MARKED:
        found = list(re.finditer(kind.pattern, text, re.M))
        # A lone entry is best told what it lacks.
        lone = len(found) == 1 and role in ("aten", "ops") and "func:" in kind.pattern
        if 2 * len(found) > items and not (lone and items):
            if role in kind.roles:
                return None
            first = found[0][0].strip().partition("\n")[0]
            at = text.index(first, found[0].start())
            place = Place(path, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at), len(first))
            return Diagnostic(f"this file looks like {kind.name}, not {_WANTED[role]}", place, kind.fix)
    return None
