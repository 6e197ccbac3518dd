"""Asks the compilers and the wheel which names they have taken. `pipeline/profiles/names/` holds the answers."""

import re
import shutil
from functools import cache

from opforge.model.names import CPP_KEYWORDS
from opforge.profiles.taken_names import INTRINSICS
from support.commands import output_of, run
from support.installed_torch import TORCH

#: All that generated sources include, and what a file of kernels usually does.
HEADERS = """
    ATen/ATen.h ATen/DeviceGuard.h ATen/EmptyTensor.h ATen/FunctionalTensorWrapper.h ATen/MemoryOverlap.h
    ATen/TensorIterator.h ATen/TensorMeta.h ATen/core/LegacyTypeDispatch.h ATen/core/dispatch/Dispatcher.h
    ATen/core/op_registration/adaption.h ATen/native/Resize.h ATen/native/TypeProperties.h c10/util/env.h
    torch/csrc/autograd/VariableTypeUtils.h torch/library.h
""".split()  # noqa: SIM905
INCLUDES = "".join(f"#include <{header}>\n" for header in HEADERS)
COMPILERS = [compiler for compiler in ("g++", "clang++") if shutil.which(compiler)]
IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*", re.ASCII)


def _command(compiler):
    # CMake's default dialect is the GNU one, which also has the macros `linux` and `unix`.
    return (compiler, "-std=gnu++20", "-O2", "-isystem", TORCH / "include", "-x", "c++", "-")


@cache
def macros(compiler):
    """Returns the names of the macros without parameters, and those of the macros with."""
    # Without optimisation, g++ has macros for some intrinsics that are otherwise functions.
    text = "".join(output_of(*_command(compiler), level, "-E", "-dM", stdin_text=INCLUDES) for level in ("-O0", "-O2"))
    plain = {name for name, value in re.findall(r"(?m)^#define (\w+)(?: (.*))?$", text) if name != value}
    return plain, set(re.findall(r"(?m)^#define (\w+)\(", text))


@cache
def identifiers(compiler):
    """Returns every word in the headers, with their directives, that is no macro or standard keyword."""
    text = output_of(*_command(compiler), "-E", "-P", "-dD", stdin_text=INCLUDES)
    return set(IDENTIFIER.findall(text)) - macros(compiler)[0] - CPP_KEYWORDS


def _refused(compiler, names, line, prelude=""):
    """Returns the names that make `line` an error."""
    names = sorted(names)
    source = prelude + '#line 1 "names"\n' + "".join(line.format(name) + "\n" for name in names)
    quiet = ("-ferror-limit=0", "-fno-caret-diagnostics") if "clang" in compiler else ("-fno-diagnostics-show-caret",)
    result = run(*_command(compiler), "-fsyntax-only", "-w", *quiet, stdin_text=source)
    return {names[int(number) - 1] for number in re.findall(r"(?m)^names:(\d+):\d+: error", result.err)}


def keywords(compiler):
    """Returns the compiler's own keywords, and the macros that it does not list. Each is confirmed on its own."""
    line = "namespace n {{ struct {0} {{}}; }}"
    candidates = {name for name in identifiers(compiler) if name.startswith(("_", "typeof"))} | {"typeof"}
    operators = {name for name in candidates if name.startswith(("__has_", "_Pragma"))}
    suspects = _refused(compiler, candidates - operators, line) | operators
    return {name for name in suspects if _refused(compiler, [name], line)}


def global_names(compiler, without):
    candidates = [name for name in identifiers(compiler) - without if not name.startswith(INTRINSICS)]
    return _refused(compiler, candidates, "namespace {0} {{}}", INCLUDES)


def _declared_in(pattern, suffix):
    text = "".join(path.read_text(encoding="utf-8") for path in (TORCH / "include/ATen/ops").glob(f"*{suffix}.h"))
    return set(re.findall(pattern, text))


def kernels():
    symbols = output_of("nm", "--dynamic", "--defined-only", "--demangle", TORCH / "lib/libtorch_cpu.so")
    exported = set(re.findall(r"(?m)^\w+ \w at::native::(\w+)\(", symbols))
    functions = _declared_in(r"(?m)^TORCH_\w*API [^(\n]*?(\w+)\(", "_native")
    return exported | functions | _declared_in(r"struct \w+ structured_(\w+) :", "_native")


def structured():
    return _declared_in(r"struct \w+ structured_(\w+) :", "_meta")


def all_lists():
    """Returns the names of each list, by the list's name."""
    lists = {"macros": set(), "function_macros": set(), "globals": set()}
    for compiler in COMPILERS:
        plain, with_parameters = macros(compiler)
        own_keywords = keywords(compiler)
        lists["macros"] |= plain | own_keywords
        lists["function_macros"] |= with_parameters
        lists["globals"] |= global_names(compiler, without=own_keywords)
    return lists | {"kernels": kernels(), "structured": structured()}
