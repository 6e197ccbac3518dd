"""Refuses the options about formulas, headers and the stable ABI that have no effect or cannot be obeyed."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..base.diagnostics import Diagnostic, UsageError

#: What an `#include` line can name with every compiler.
_HEADER_NAME = r"[^\x00-\x1f\"\\]+"
#: A compiler would find these generated headers first, since they stand beside the sources that include the user's.
_GENERATED_HEADER = (
    r"(?i)(Functions|NativeFunctions|Operators|ExistingKernels|Nodes|VariableType|ViewFuncs)\.h"
    r"|(Autocast|Autograd|Mutation|Registration|Shape|Stable|View|Trace)Support\.h"
)


def check_formula_options(values: Mapping[str, Any]) -> None:
    """`values` are all the options, by their names. Raises UsageError."""
    mistakes = [*_useless_options(values), *_misnamed_headers(values.get("headers", ()))]
    if mistakes:
        raise UsageError(*mistakes)


def _useless_options(values: Mapping[str, Any]) -> Iterator[Diagnostic]:
    is_aten = not values.get("ops") and not values.get("backend")
    if values.get("autograd") and not is_aten:
        yield Diagnostic(
            "--autograd is for ATen alone", None, "give a library or a backend its formulas with --derivatives"
        )
    has_formulas = values.get("autograd") or values.get("overlay")
    fix = "add --autograd, or run 'opforge compile --overlay'"
    if is_aten and values.get("derivatives") and not has_formulas:
        yield Diagnostic("--derivatives has no effect on ATen's own files", None, fix)
    elif is_aten and values.get("headers") and not has_formulas:
        yield Diagnostic("--headers declare what formulas call, and this run has no formulas", None, fix)
    if values.get("stable-abi") and (not values.get("ops") or values.get("backend")):
        yield Diagnostic("--stable-abi is for libraries alone", None, "give --ops, and no --backend")
    elif values.get("stable-abi") and values.get("derivatives"):
        fix = "call torch.library.register_autograd"
        yield Diagnostic("the stable ABI cannot express the formulas of --derivatives", None, fix)


def _misnamed_headers(paths: tuple[str, ...]) -> Iterator[Diagnostic]:
    """No generated file holds a path, so a source includes each header by its name alone."""
    first_with_name: dict[str, str] = {}
    for path in paths:
        name = os.path.basename(path)
        first = first_with_name.setdefault(name, path)
        if not re.fullmatch(_HEADER_NAME, name):
            yield Diagnostic(f"C++ cannot include a header called {name!r}", None, "rename it")
        elif re.fullmatch(_GENERATED_HEADER, name):
            yield Diagnostic(f"the header {path} is called as a generated one is", None, "rename it")
        elif os.path.realpath(first) != os.path.realpath(path):
            yield Diagnostic(
                f"the headers {first} and {path} have one name", None, "rename one, or include it from the other"
            )
