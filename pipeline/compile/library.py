"""Links objects into the library. It takes a fraction of a second, so it is done every time, and is never stale."""

from __future__ import annotations

import filecmp
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import fail
from .toolchain import Compiler, Torch, ask, flags_in, linker_flags

# In the words of GNU ld and gold, and of lld and mold.
_UNDEFINED = re.compile(r"undefined reference to [`']([^'\s]+)'|undefined (?:hidden )?symbol: (\S+)")


class Outcome(NamedTuple):
    linked: bool
    #: Mangled names.
    undefined: list[str]
    output: str


def link(compiler: Compiler, torch: Torch, inputs: Sequence[str], library: Path, feed: str = "") -> Outcome:
    """Replaces `library` in one step, and only if the link succeeds. `feed` is the input named `-`."""
    library.parent.mkdir(parents=True, exist_ok=True)
    draft = library.with_name(f".{library.name}.{os.getpid()}")
    chosen = flags_in("LDFLAGS")
    # Such flags as -fopenmp and -fsanitize are needed at both steps.
    chosen[:0] = [
        flag for flag in flags_in("CXXFLAGS") if re.match(r"-f|-pthread|-stdlib=|--coverage|--sysroot=", flag)
    ]
    devices = [name for name in ("torch_cuda", "c10_cuda", "torch_xpu", "c10_xpu") if torch.has_library(name)]
    try:
        answer = ask(
            [
                *compiler.command,
                *linker_flags(compiler, chosen),
                *("-shared", "-fPIC", "-o", draft),
                # A kernel of the user's wins over the wheel's of that name, however torch was loaded.
                "-Wl,-Bsymbolic-functions,--no-undefined,--no-demangle",
                *inputs,
                *chosen,
                f"-L{torch.root / 'lib'}",
                "-Wl,--as-needed",
                *(f"-l{name}" for name in ("torch_cpu", "c10", *devices)),
            ],
            feed,
        )
        if answer.returncode == 0 and not (library.is_file() and filecmp.cmp(draft, library, shallow=False)):
            draft.replace(library)
    finally:
        draft.unlink(missing_ok=True)
    undefined = sorted({first or second for first, second in _UNDEFINED.findall(answer.stderr)})
    return Outcome(answer.returncode == 0, undefined, answer.stderr)


def demangled(text: str) -> str:
    try:
        return ask(["c++filt"], text).stdout
    except OSError:
        return text


def users(symbols: Sequence[str], objects: Sequence[Path]) -> dict[str, list[Path]]:
    """The objects that name each symbol. A name stands whole, before a zero byte, in an object's string table."""
    found: dict[str, list[Path]] = {symbol: [] for symbol in symbols}
    for path in objects:
        data = path.read_bytes()
        for symbol in symbols:
            if os.fsencode(symbol) + b"\0" in data:
                found[symbol].append(path)
    return found


def check_replaceable(library: Path) -> None:
    """A slip in `--library` must not cost the user a file."""
    if library.exists():
        with open(library, "rb") as file:
            if not b"\x7fELF".startswith(file.read(4)):
                raise fail(f"{library} is not a library, and would be overwritten", fix="choose another --library")
