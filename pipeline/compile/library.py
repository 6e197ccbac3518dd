"""Links objects into the library. It takes a fraction of a second, so it is done every time, and is never stale."""

import filecmp
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import fail
from .toolchain import Compiler, Torch, fast_linker_flags, flags_from_environment, run_tool

#: GNU ld and gold report an undefined symbol in the first form, and lld and mold in the second.
_UNDEFINED_SYMBOL = re.compile(r"undefined reference to [`']([^'\s]+)'|undefined (?:hidden )?symbol: (\S+)")
#: Compiler flags with these prefixes, such as -fopenmp and -fsanitize, are needed for linking too.
_COMPILE_AND_LINK_FLAGS = ("-f", "-pthread", "-stdlib=", "--coverage", "--sysroot=")
_DEVICE_LIBRARIES = ("torch_cuda", "c10_cuda", "torch_xpu", "c10_xpu")
_ELF_MAGIC = b"\x7fELF"
#: Where an ELF header says what kind of file it starts, and what a shared library has there.
_ELF_TYPE = slice(16, 18)
_SHARED_OBJECT = (3).to_bytes(2, sys.byteorder)


class LinkResult(NamedTuple):
    """How one run of the linker ended."""

    succeeded: bool
    #: The mangled names of the symbols that nothing defines.
    undefined_symbols: list[str]
    printed: str


def link(compiler: Compiler, torch: Torch, inputs: Sequence[str], library: Path, stdin: str = "") -> LinkResult:
    """Replaces `library` in one step, if the link succeeds and gives other bytes. `stdin` is the input named `-`."""
    library.parent.mkdir(parents=True, exist_ok=True)
    temporary = library.with_name(f".{library.name}.{os.getpid()}")
    command = _link_command(compiler, torch, inputs, temporary)
    try:
        result = run_tool(command, stdin=stdin)
        succeeded = result.returncode == 0
        if succeeded and not (library.is_file() and filecmp.cmp(temporary, library, shallow=False)):
            temporary.replace(library)
    finally:
        temporary.unlink(missing_ok=True)
    return LinkResult(succeeded, _undefined_symbols(result.stderr), result.stderr)


def _link_command(compiler: Compiler, torch: Torch, inputs: Sequence[str], output: Path) -> list[str]:
    linker_flags = flags_from_environment("LDFLAGS")
    compiler_flags = [flag for flag in flags_from_environment("CXXFLAGS") if flag.startswith(_COMPILE_AND_LINK_FLAGS)]
    user_flags = compiler_flags + linker_flags
    torch_libraries = ["torch_cpu", "c10"] + [name for name in _DEVICE_LIBRARIES if torch.has_library(name)]

    command = [*compiler.command, *fast_linker_flags(compiler, user_flags), "-shared", "-fPIC", "-o", str(output)]
    # With -Bsymbolic-functions, a kernel of the user's wins over the wheel's of that name, however torch was loaded.
    command.append("-Wl,-Bsymbolic-functions,--no-undefined,--no-demangle")
    command += [*inputs, *user_flags, f"-L{torch.root / 'lib'}", "-Wl,--as-needed"]
    command += [f"-l{name}" for name in torch_libraries]
    return command


def _undefined_symbols(linker_output: str) -> list[str]:
    symbols = set()
    for gnu_symbol, lld_symbol in _UNDEFINED_SYMBOL.findall(linker_output):
        symbols.add(gnu_symbol if gnu_symbol else lld_symbol)
    return sorted(symbols)


def demangle(text: str) -> str:
    """Returns `text` with its mangled names written as C++, or unchanged if c++filt is not installed."""
    try:
        return run_tool(["c++filt"], stdin=text).stdout
    except OSError:
        return text


def objects_by_symbol(symbols: Sequence[str], objects: Sequence[Path]) -> dict[str, list[Path]]:
    """Returns, for each mangled symbol, the objects that name it."""
    objects_naming: dict[str, list[Path]] = {symbol: [] for symbol in symbols}
    for path in objects:
        content = path.read_bytes()
        for symbol in symbols:
            # A name stands whole, before a zero byte, in an object's string table.
            if os.fsencode(symbol) + b"\0" in content:
                objects_naming[symbol].append(path)
    return objects_naming


def check_replaceable(library: Path, user_files: Iterable[Path]) -> None:
    """Raises Failure if `library` is an input or another kind of file, so that a mistyped path destroys nothing."""
    if not library.exists():
        return
    if any(map(library.samefile, user_files)):
        raise fail(f"{library} is among the sources, and would be overwritten", fix="choose another --library")
    with open(library, "rb") as file:
        header = file.read(_ELF_TYPE.stop)
    # An empty file passes, and so does a library that was cut short within its first bytes.
    is_elf = _ELF_MAGIC.startswith(header[: len(_ELF_MAGIC)])
    if not is_elf or (len(header) == _ELF_TYPE.stop and header[_ELF_TYPE] != _SHARED_OBJECT):
        raise fail(f"{library} is not a library, and would be overwritten", fix="choose another --library")
