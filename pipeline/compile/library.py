"""Links objects into the library. It takes a fraction of a second, so it is done every time, and is never stale."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import fail
from .toolchain import Compiler, Torch, fast_linker_flags, run_tool
from .user_flags import flags_from_environment, with_response_files

#: GNU ld and gold report an undefined symbol in the first form, and lld and mold in the second.
_UNDEFINED_SYMBOL = re.compile(r"undefined reference to [`']([^'\s]+)'|undefined (?:hidden )?symbol: (\S+)")
#: As warnings, all the undefined symbols are named. lld stops after twenty errors.
_NAME_UNDEFINED_SYMBOLS = "-Wl,--no-undefined,--warn-unresolved-symbols"
#: The library is linked to those of these that it needs.
_TORCH_LIBRARIES = ("torch_cpu", "c10", "torch_cuda", "c10_cuda", "torch_xpu", "c10_xpu", "torch_python")
_ELF_MAGIC = b"\x7fELF"
#: Where an ELF header says what kind of file it starts, and what a shared library has there.
_ELF_TYPE = slice(16, 18)
_SHARED_OBJECT = (3).to_bytes(2, sys.byteorder)


class LinkResult(NamedTuple):
    """How one run of the linker ended."""

    #: The bytes of the library, or None if the linker failed.
    library: bytes | None
    #: The mangled names of the symbols that nothing defines.
    undefined_symbols: list[str]
    printed: str


def link(compiler: Compiler, torch: Torch, inputs: Sequence[str], stdin: str, *, names_undefined: bool) -> LinkResult:
    """`inputs` may hold flags too, and `stdin` is the input named `-`."""
    compiler_flags, linker_flags = flags_from_environment("CXXFLAGS"), flags_from_environment("LDFLAGS")
    fast_linker = fast_linker_flags(compiler, list(with_response_files(compiler_flags + linker_flags)))
    # Flags such as -fsanitize are needed for linking too, and which they are is for the compiler to know.
    command = [*compiler.command, *fast_linker, "-shared", "-fPIC", *compiler_flags]
    if compiler.is_clang:
        command.append("-Qunused-arguments")
    # With -Bsymbolic-functions, a kernel of the user's wins over the wheel's of that name, however torch was loaded.
    command.append("-Wl,-Bsymbolic-functions,--no-demangle")
    if names_undefined:
        command.append(_NAME_UNDEFINED_SYMBOLS)
    command += ["-xnone", *inputs, *linker_flags, f"-L{torch.root / 'lib'}", "-Wl,--as-needed"]
    command += [f"-l{name}" for name in _TORCH_LIBRARIES if torch.has_library(name)]
    # lld takes a `%` in the output's path for a pattern, and gold writes the output's name into it.
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "library.so")
        result = run_tool([*command, "-o", str(output)], stdin=stdin)
        library = output.read_bytes() if result.returncode == 0 else None
    return LinkResult(library, _undefined_symbols(result.stderr), result.stderr)


def search_path_flags(libraries: Iterable[Path], output: Path) -> list[str]:
    """Returns the flags by which the loader finds shared libraries: as seen from `output`, or else where they are."""
    flags = []
    for folder in dict.fromkeys(library.parent.resolve() for library in libraries):
        for path in (f"$ORIGIN/{os.path.relpath(folder, output.parent.resolve())}", str(folder)):
            if ":" not in path:
                flags += ["-Xlinker", "-rpath", "-Xlinker", path]
    return flags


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


def symbol_name(demangled: str) -> str:
    """Returns a symbol's qualified name, without its parameters and ABI tags."""
    name, _, _ = demangled.partition("(")
    return re.sub(r"\[abi:\w+\]", "", name)
