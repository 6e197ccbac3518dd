"""Links the objects of a job, twice if the first link shows that the wheel hides some of their kernels."""

from collections.abc import Mapping
from pathlib import Path

from ..base.diagnostics import Diagnostic, Failure, fail
from . import library
from .report import CompileReport
from .spec import LibrarySpec
from .toolchain import Compiler, Torch
from .undefined import UndefinedSymbols, classify_undefined
from .wheel import RegistrationName

# templates/compile/left_to_stock.h explains these two, and defines `opforge_not_exported`.
_WRAP_REGISTRATIONS = "-Wl,--wrap=_ZNR5torch7Library5_implEPKcONS_11CppFunctionENS_17_RegisterOrVerifyE"
_LEFT_TO_STOCK_SOURCE = 'extern "C" const char opforge_left_to_stock[] = " {} ";\n'
#: These make the compiler read one C++ source from its standard input.
_SOURCE_ON_STDIN = ("-xc++", "-", "-xnone")


def link_library(
    spec: LibrarySpec, sources: Mapping[Path, Path], compiler: Compiler, torch: Torch, report: CompileReport
) -> None:
    """`sources` has the source of each object. Raises Failure, and then leaves the previous library in place."""
    inputs = [str(path) for path in (*sorted(sources), *spec.prebuilt)]
    if not inputs:
        raise fail("there is nothing to compile", fix="add an operator, or give --sources")
    result = _link(spec, inputs, UndefinedSymbols(), compiler, torch)
    if result.undefined_symbols:
        undefined = classify_undefined(result.undefined_symbols, sources, spec.code, spec.difference)
        if undefined.errors:
            raise Failure(*undefined.errors)
        result = _link(spec, inputs, undefined, compiler, torch)
        hidden = ", ".join(sorted(set(undefined.hidden.values())))
        operators = ", ".join(sorted(f"{label} ({key})" for key, label in undefined.left_to_stock))
        report.note(f"the wheel does not export {hidden}, so the stock kernel stays for {operators}")
    if not result.succeeded:
        raise Failure(Diagnostic(f"the library did not link\n{library.demangle(result.printed).rstrip()}"))
    report.output += result.printed


def _link(
    spec: LibrarySpec, inputs: list[str], undefined: UndefinedSymbols, compiler: Compiler, torch: Torch
) -> library.LinkResult:
    if spec.difference is None:
        return library.link(compiler, torch, inputs, spec.path)
    left_to_stock = set(undefined.left_to_stock)
    for key in spec.keys:
        left_to_stock.update(RegistrationName(key, label) for label in spec.difference.retyped)
    source = _LEFT_TO_STOCK_SOURCE.format(" ".join(f"{key}:{label}" for key, label in sorted(left_to_stock)))
    stand_ins = [f"-Wl,--defsym={symbol}=opforge_not_exported" for symbol in undefined.hidden]
    arguments = [*inputs, _WRAP_REGISTRATIONS, *stand_ins, *_SOURCE_ON_STDIN]
    return library.link(compiler, torch, arguments, spec.path, source)
