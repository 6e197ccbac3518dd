"""A prelude: the includes that nearly every source begins with, which are precompiled.

ccache never sees the precompiled header, whose bytes differ from build to build. It sees a checksum of the header's
inputs instead. So objects can be looked up before the header exists, and a build of hits alone never makes it.
"""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from .layout import Layout, write_if_changed
from .toolchain import Compiler, ask, digest

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)[ \t]*(\S*)", re.MULTILINE)
_HARMLESS = ("TORCH_ASSERT_ONLY_METHOD_OPERATORS",)  # It only makes some includes an error.
_UMBRELLAS = ("ATen/ATen.h", "torch/all.h", "torch/extension.h", "torch/torch.h", "torch/types.h")
_APART = ("torch/csrc/stable/", "torch/headeronly/", "Python.h")


def _directives(source: str) -> list[tuple[str, str]]:
    return _DIRECTIVE.findall(_COMMENT.sub("", source))


def suits(source: str) -> bool:
    """Whether `source` means the same after the prelude: no macro of its own may be meant for a header."""
    directives = _directives(source)
    includes = [n for n, (kind, _) in enumerate(directives) if kind == "include"]
    if not includes or any(directives[n][1][1:].startswith(_APART) for n in includes):
        return False
    return not any(
        kind in ("define", "undef", "pragma") and name not in _HARMLESS for kind, name in directives[: includes[-1]]
    )


def includes_all_operators(source: str) -> bool:
    return any(kind == "include" and name[1:-1] in _UMBRELLAS for kind, name in _directives(source))


def checksum(name: str, layout: Layout, compiler: Compiler, context: str) -> str | None:
    """A digest of the prelude's files and macros, or None if it does not preprocess.

    Which files it includes is remembered, and is still true while none of them has changed.
    """
    flags = layout.flags()
    memo = (layout.folder / name).with_suffix(".json")
    context = digest(context, *flags)
    with suppress(OSError, ValueError, TypeError):
        files, macros, seal = json.loads(memo.read_bytes())
        found = _checksum(layout.folder, files, macros)
        if seal == digest(context, found):
            return found
    answer = ask([*compiler.command, *flags, "-E", "-dM", "-MD", "-MF", "-", "-xc++", name], cwd=layout.folder)
    if answer.returncode:
        return None
    lines = answer.stdout.splitlines()
    macros = digest(*sorted(line for line in lines if line.startswith("#define")))
    rule = " ".join(line.removesuffix("\\") for line in lines if not line.startswith("#define"))
    files = [re.sub(r"\\(?=[ #])|\$(?=\$)", "", word) for word in re.findall(r"(?:\\ |\S)+", rule)[1:]]
    found = _checksum(layout.folder, files, macros)
    write_if_changed(memo, json.dumps([files, macros, digest(context, found)]))
    return found


def _checksum(folder: Path, files: list[str], macros: str) -> str:
    digests = [macros]
    for name in files:
        with open(name if name.startswith("/") else f"{folder}/{name}", "rb", buffering=0) as file:
            digests.append(xxh3_128_hexdigest(file.read()))
    return digest(*digests)
