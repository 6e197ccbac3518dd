"""Links the objects of a job, twice if the first link shows symbols that no object or library defines."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..base.diagnostics import Diagnostic, Failure, fail
from ..system.files import write_if_changed
from . import cuda, library
from .report import CompileReport
from .spec import LibrarySpec
from .toolchain import Compiler, Torch, openmp_flags
from .undefined import UndefinedSymbols, classify_undefined
from .wheel import RegistrationName

# templates/compile/left_to_stock.h explains these two, and defines `opforge_not_exported`.
_WRAP_REGISTRATIONS = "-Wl,--wrap=_ZNR5torch7Library5_implEPKcONS_11CppFunctionENS_17_RegisterOrVerifyE"
_LEFT_TO_STOCK_SOURCE = 'extern "C" const char opforge_left_to_stock[] = " {} ";\n'
#: These make the compiler read one C++ source from its standard input.
_SOURCE_ON_STDIN = ("-xc++", "-", "-xnone")
#: The process that loads the library defines the symbols of Python, and those of a sanitizer's runtime.
_DEFINED_BY_PROCESS = re.compile(r"_?Py[A-Za-z]*_\w+|_?Py[A-Z]\w+|__(?:[a-z]*san|sanitizer|sancov)_\w+")


def link_library(
    spec: LibrarySpec, sources: Mapping[Path, Path], compiler: Compiler, torch: Torch, report: CompileReport
) -> None:
    """`sources` has the source of each object. Raises Failure, and then leaves the previous library in place."""
    inputs = _inputs(spec, list(sources), compiler, torch)
    result = _link(spec, inputs, None, compiler, torch)
    if result.undefined_symbols:
        missing = [symbol for symbol in result.undefined_symbols if not _DEFINED_BY_PROCESS.fullmatch(symbol)]
        undefined = classify_undefined(missing, sources, spec.code, spec.difference)
        if undefined.errors:
            raise Failure(*undefined.errors)
        result = _link(spec, inputs, undefined, compiler, torch)
        if undefined.hidden:
            hidden = ", ".join(sorted(set(undefined.hidden.values())))
            operators = ", ".join(sorted(f"{label} ({key})" for key, label in undefined.left_to_stock))
            report.note(f"the wheel does not export {hidden}, so the stock kernel stays for {operators}")
    if result.library is None:
        raise Failure(Diagnostic(f"the library did not link\n{library.demangle(result.printed).rstrip()}"))
    write_if_changed(spec.path, result.library, mode=0o777)
    report.output += result.printed


def _inputs(spec: LibrarySpec, objects: Sequence[Path], compiler: Compiler, torch: Torch) -> list[str]:
    if not objects and not spec.prebuilt:
        raise fail("there is nothing to compile", fix="add an operator, or give --sources")
    inputs = [*map(str, objects), *map(str, spec.prebuilt), *openmp_flags(torch, compiler)]
    inputs += library.search_path_flags([path for path in spec.prebuilt if ".so" in path.suffixes], spec.path)
    if any(map(cuda.is_cuda_source, spec.user_sources)) or "CUDA" in spec.keys:
        inputs += cuda.link_flags()
    return inputs


def _link(
    spec: LibrarySpec, inputs: list[str], undefined: UndefinedSymbols | None, compiler: Compiler, torch: Torch
) -> library.LinkResult:
    """`undefined` is None until the undefined symbols are known."""
    source = ""
    if spec.difference is not None:
        known = undefined or UndefinedSymbols()
        left_to_stock = set(known.left_to_stock)
        for key in spec.keys:
            left_to_stock.update(RegistrationName(key, label) for label in spec.difference.retyped)
        source = _LEFT_TO_STOCK_SOURCE.format(" ".join(f"{key}:{label}" for key, label in sorted(left_to_stock)))
        stand_ins = [f"-Wl,--defsym={symbol}=opforge_not_exported" for symbol in known.hidden]
        inputs = [*inputs, _WRAP_REGISTRATIONS, *stand_ins, *_SOURCE_ON_STDIN]
    return library.link(compiler, torch, inputs, source, names_undefined=undefined is None)
