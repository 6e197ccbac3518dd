"""Finds the installed torch, the compiler, the linker and ninja, and says what to install when one is missing."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128_hexdigest

from ..base.diagnostics import Diagnostic, UsageError, fail

_INSTALL = "install g++ or clang++ (on Debian or Ubuntu: apt install g++), or name a compiler in CXX"


class Torch(NamedTuple):
    root: Path

    @property
    def includes(self) -> list[Path]:
        return [self.root / "include", self.root / "include/torch/csrc/api/include"]

    @property
    def release(self) -> str:
        found = re.search(r"__version__ = ['\"](\d+\.\d+)", (self.root / "version.py").read_text("utf-8"))
        return found[1] if found else "unknown"

    def has_library(self, name: str) -> bool:
        return (self.root / "lib" / f"lib{name}.so").exists()


class Compiler(NamedTuple):
    command: tuple[str, ...]
    is_clang: bool
    #: Equal for equal compilers, wherever and whenever they were installed.
    identity: str


def find_torch() -> Torch:
    """Importing torch would take longer than most builds."""
    spec = find_spec("torch")
    if spec is None or spec.origin is None:
        raise fail("compiling needs torch, which is not installed", fix="install it: pip install torch")
    torch = Torch(Path(spec.origin).parent)
    if not (torch.has_library("torch_cpu") and (torch.includes[0] / "torch/library.h").exists()):
        raise fail(
            f"the torch in {torch.root} has no C++ headers, or no libtorch_cpu.so",
            fix="install a Linux wheel: pip install torch",
        )
    return torch


def split(text: str, what: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageError(Diagnostic(f"cannot split {what} into words: {str(error).lower()}")) from None


def flags_in(variable: str) -> list[str]:
    return split(os.environ.get(variable, ""), variable)


def ask(command: Sequence[str | Path], feed: str = "", cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a tool whose output we read, and so in English."""
    return subprocess.run(
        command,
        input=feed,
        cwd=cwd,
        env={**os.environ, "LC_ALL": "C"},
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
    )


def find_compiler() -> Compiler:
    words = flags_in("CXX")
    if words and Path(words[0]).name == "ccache":
        del words[0]  # We run ccache ourselves, on our own cache.
    program = next(filter(None, map(shutil.which, words[:1] or ["g++", "clang++", "c++"])), None)
    if program is None:
        raise fail(f"CXX names '{words[0]}', which was not found" if words else "no C++ compiler found", fix=_INSTALL)
    command = (os.path.abspath(program), *words[1:])
    try:
        answer = ask([*command, "-v"])
    except OSError as error:
        raise fail(f"cannot run the compiler {program}: {error.strerror}", fix=_INSTALL) from None
    facts = re.findall(r"^(?:Target: |.*\b(?:gcc|clang) version ).*", answer.stderr, re.MULTILINE)
    if answer.returncode or not facts:
        raise fail(f"'{shlex.join(command)}' is neither g++ nor clang++", fix=_INSTALL)
    facts += [*words[1:], xxh3_128_hexdigest(Path(program).read_bytes())]
    return Compiler(command, "clang version" in answer.stderr, digest(*facts))


def linker_flags(compiler: Compiler, chosen: Sequence[str]) -> list[str]:
    """GNU ld needs three times as long as gold to read libtorch_cpu's symbols."""
    if any(flag.startswith(("-fuse-ld", "--ld-path", "-flto")) for flag in (*compiler.command, *chosen)):
        return []
    return [f"-fuse-ld={name}" for name in ("lld", "gold") if shutil.which(f"ld.{name}")][:1]


def find_ninja() -> str:
    if find_spec("ninja"):
        import ninja

        packaged = shutil.which("ninja", path=os.pathsep.join([ninja.BIN_DIR, os.path.dirname(sys.executable)]))
        if packaged:
            return packaged
    if found := shutil.which("ninja"):
        return os.path.abspath(found)
    raise fail("ninja was not found", fix="install it: pip install ninja")


def digest(*words: str) -> str:
    return xxh3_128_hexdigest(os.fsencode("\0".join(words)))
