"""Finds the installed torch, the compiler and the linker, and says what to install when one is missing."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..base import digest
from ..base.diagnostics import fail
from ..base.digest import Digest
from ..build.release import VERSION_LINE
from ..system.packages import installed_package
from .user_flags import flags_from_environment

_DEFAULT_COMPILERS = ("g++", "clang++", "c++")
_INSTALL_A_COMPILER = "install g++ or clang++ (on Debian or Ubuntu: apt install g++), or name a compiler in CXX"
#: These lines of `c++ -v` give the target and the version. The others hold paths, which differ between machines.
_VERSION_LINE = re.compile(r"^(?:Target: |.*\b(?:gcc|clang) version ).*", re.MULTILINE)


class Torch(NamedTuple):
    """An installed torch."""

    #: The Python package, whose `lib` has the libraries.
    root: Path
    headers: Path

    @property
    def include_folders(self) -> list[Path]:
        """The folders for the compiler's include path. The first one contains the others."""
        return [self.headers, self.headers / "torch/csrc/api/include"]

    @property
    def version(self) -> str:
        """The whole version, such as "2.13.0+cpu"."""
        match = VERSION_LINE.search((self.root / "version.py").read_text("utf-8"))
        return match[1] if match else "unknown"

    @property
    def release(self) -> str:
        """The major and minor version, such as "2.13"."""
        return ".".join(self.version.split(".")[:2])

    @property
    def uses_openmp(self) -> bool:
        return "#define AT_PARALLEL_OPENMP 1" in (self.headers / "ATen/Config.h").read_text("utf-8")

    def has_library(self, name: str) -> bool:
        return (self.root / "lib" / f"lib{name}.so").exists()


class Compiler(NamedTuple):
    """An installed g++ or clang++."""

    #: The program's absolute path, and the arguments that CXX gives it.
    command: tuple[str, ...]
    is_clang: bool
    #: This digest is equal for equal compilers, wherever and whenever they were installed.
    identity: Digest


def find_torch() -> Torch:
    """Finds torch without importing it, which would take longer than most builds."""
    folder = installed_package("torch")
    if folder is None:
        raise fail("compiling needs torch, which is not installed", fix="install it: pip install torch")
    library = Path(folder, "lib/libtorch_cpu.so")
    # A wheel holds its headers. conda's package links to the libraries in the environment, which has the headers too.
    for headers in (Path(folder, "include"), library.resolve().parent.parent / "include"):
        if library.exists() and (headers / "torch/library.h").exists():
            return Torch(Path(folder), headers)
    raise fail(
        f"the torch in {folder} has no C++ headers, or no libtorch_cpu.so",
        fix="install a Linux wheel: pip install torch",
    )


def find_compiler() -> Compiler:
    """Returns the compiler that CXX names, or else the first of the usual ones that is installed."""
    words = flags_from_environment("CXX")
    if words and Path(words[0]).name == "ccache":
        del words[0]  # We run ccache ourselves, on our own cache.
    program = _find_named_compiler(words[0]) if words else _find_default_compiler()
    arguments = words[1:]
    command = (os.path.abspath(program), *arguments)
    try:
        result = run_tool([*command, "-v"])
    except OSError as error:
        raise fail(f"cannot run the compiler {program}: {error.strerror}", fix=_INSTALL_A_COMPILER) from None
    version_lines = _VERSION_LINE.findall(result.stderr)
    if result.returncode != 0 or not version_lines:
        raise fail(f"'{shlex.join(command)}' is neither g++ nor clang++", fix=_INSTALL_A_COMPILER)
    identity = digest_of_words(*version_lines, *arguments, digest.of_bytes(Path(program).read_bytes()))
    return Compiler(command, is_clang="clang version" in result.stderr, identity=identity)


def _find_named_compiler(name: str) -> str:
    program = _which_compiler(name)
    if program is None:
        raise fail(f"CXX names '{name}', which was not found", fix=_INSTALL_A_COMPILER)
    return program


def _find_default_compiler() -> str:
    for name in _DEFAULT_COMPILERS:
        program = _which_compiler(name)
        if program is not None:
            return program
    raise fail("no C++ compiler found", fix=_INSTALL_A_COMPILER)


def _which_compiler(name: str) -> str | None:
    """Looks on PATH, past the links by which ccache poses as a compiler, such as those in /usr/lib/ccache."""
    for candidate in (name, os.path.basename(name)):
        for folder in os.get_exec_path():
            program = shutil.which(candidate, path=folder or os.curdir)
            if program is not None and Path(program).resolve().name != "ccache":
                return program
        if shutil.which(name) is None:
            break
    return None


def openmp_flags(torch: Torch, compiler: Compiler) -> tuple[str, ...]:
    """Returns the flag without which `at::parallel_for` runs on one thread.

    clang's OpenMP has a runtime of its own, which does not follow `torch.set_num_threads`, so it is the user's choice.
    """
    return ("-fopenmp",) if torch.uses_openmp and not compiler.is_clang else ()


def fast_linker_flags(compiler: Compiler, user_flags: Sequence[str]) -> list[str]:
    """Returns the flag that selects lld or gold, unless neither is installed or the user's flags decide the linker.

    GNU ld needs three times as long as gold to read libtorch_cpu's symbols.
    """
    if any(flag.startswith(("-fuse-ld", "--ld-path", "-flto")) for flag in (*compiler.command, *user_flags)):
        return []
    for linker in ("lld", "gold"):
        if shutil.which(f"ld.{linker}"):
            return [f"-fuse-ld={linker}"]
    return []


def run_tool(command: Sequence[str], *, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Runs a program and captures its output. The locale is C, as we read that output and expect English."""
    return subprocess.run(
        command,
        input=stdin,
        env={**os.environ, "LC_ALL": "C"},
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
    )


def digest_of_words(*words: str) -> Digest:
    """Returns the digest of arguments, paths or other digests, as the bytes that the operating system would get."""
    return digest.of_bytes(os.fsencode("\0".join(words)))
