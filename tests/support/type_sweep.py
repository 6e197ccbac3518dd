"""Sends a value of each type through generated code as an argument, a default and a result, under AddressSanitizer.

Each kernel is registered three times: by a library, which is compiled as it stands; by a backend in shards, which
`opforge compile` makes lean; and by hand. type_sweep.h makes the values and the calls.
"""

import ast
import itertools
import json
import struct
from pathlib import Path
from typing import NamedTuple

from opforge.cpp.types import input_type, returned_value_type
from opforge.model.schema_types import type_named
from opforge.profiles.profile import load_profile
from support.commands import generate, output_of, run, spawn
from support.files import write
from support.fuzzing import read_schema
from support.installed_torch import TORCH

PROFILE = load_profile("2.13")
#: What may follow `=`. Each is tried with every type.
LITERALS = r"""
    None True False 0 -0 1 -3 127 300 9007199254740993 9223372036854775807 -9223372036854775807 -4611686018427387904
    1. .5 -0.0 2.5 1e3 1E3 5E-1 -1.5E+3 0E0 1e-300
    -9223372036854775808 [-9223372036854775808] 0x2F [0x1E,2] 1.7976931348623157e+308 2.2250738585072014e-308
    Mean long float complex strided contiguous_format bfloat16 int8 float8_e4m3fn 3 "cpu" 'cuda:1'
    [] [0] [0,0] [1,-2,3] [Mean] [1.5,1E3] [-0] [9007199254740993] [True,False]
    "" 'a' "\r\n\t" "\a\b\f\v" "\\r" "\"'\\" '\'"' "\101\0151" "é€" "$x${y}%s" "too_long_for_an_inline_buffer"
""".split()  # noqa: SIM905
_WORDS = {"Mean": 1, "long": 4, "float": 6, "complex": 9, "strided": 0, "contiguous_format": 0}
_WORDS |= {"bfloat16": 15, "int8": 1, "float8_e4m3fn": 24}
_MEMBERS_PER_OPERATOR = 20


class Cases(NamedTuple):
    """The types of arguments and of results, and the pairs of a type and a default."""

    arguments: list[str]
    results: list[str]
    defaults: list[tuple[str, str]]


def accepted_cases(depth):
    """Returns all that the rules for a schema accept, with lists nested up to `depth`."""
    shapes = ["[2]", "[2]?", "?[2]", "[][2]"]
    for lists in range(depth + 1):
        shapes += ["[]".join(marks) for marks in itertools.product(["", "?"], repeat=lists + 1)]
    types = [base + shape for base in PROFILE.types for shape in shapes]
    arguments = [type for type in types if read_schema(f"f({type} a) -> ()")]
    results = [type for type in types if read_schema(f"f() -> {type}")]
    pairs = itertools.product(arguments, LITERALS)
    return Cases(arguments, results, [pair for pair in pairs if read_schema("f({} a={}) -> ()".format(*pair))])


def _shown(value, base):
    """Returns what `show` in type_sweep.h prints for a value."""
    if isinstance(value, str) and base != "Device":
        return _shown(list(value.encode()), "int")
    if isinstance(value, list):
        return "[" + "".join(f"{_shown(item, base)}," for item in value) + "]"
    if isinstance(value, float):
        return f"real{struct.unpack('q', struct.pack('d', value))[0]}"
    return str(value)


def _as_written(type, literal):
    """Returns the value that a default stands for."""
    if literal == "[]":
        return [False] * type.size if type.base == "bool" else []
    if literal.startswith("["):
        return [_as_written(type.element, item) for item in literal[1:-1].split(",")]
    if type.size:
        return [_as_written(type.element, literal)] * type.size
    if literal in _WORDS:
        return _WORDS[literal]
    if literal.startswith("0x"):
        literal = str(int(literal, 16))
    return float(literal) if type.base == "float" and literal != "None" else ast.literal_eval(literal)


class _Operator(NamedTuple):
    name: str
    #: What each word of the printed text is about.
    members: list[str]
    #: The schema after the name.
    schema: str
    #: The kernel's definition, with `{}` for its name.
    definition: str
    #: The statements that call it.
    calls: str
    #: What it must print, or None if the driver reports that.
    wanted: str | None = None
    #: Whether a kernel that is registered by hand can be compared.
    by_hand: bool = True


def _parameters(types, *, symint):
    spellings = [input_type(type_named(type), PROFILE, symint, False) for type in types]
    return ", ".join(["const at::Tensor&", *(f"{spelling} a{number}" for number, spelling in enumerate(spellings))])


def _printing_kernel(types, *, symint):
    names = ", ".join(f"a{number}" for number in range(len(types)))
    return f"std::string {{}}({_parameters(types, symint=symint)}) {{ return sweep::show_all({names}); }}"


def _spaces(*, by_hand):
    return '{"plain", "lean", "hand"}' if by_hand else '{"plain", "lean"}'


def _taking(name, types):
    symint = name.endswith("_symint")
    # By hand, a list of strings is freed too early, and nothing converts a SymInt in an optional list.
    by_hand = not any(type.startswith("str") or (type.startswith("SymInt") and not symint) for type in types)
    schema = "(Tensor x, " + ", ".join(f"{type} a{number}" for number, type in enumerate(types)) + ") -> str"
    signature = f"static_cast<std::string (*)({_parameters(types, symint=True)})>(nullptr)"
    calls = f'sweep::send({signature}, "{name}", {_spaces(by_hand=by_hand)});'
    return _Operator(name, types, schema, _printing_kernel(types, symint=symint), calls, by_hand=by_hand)


def _returning(name, types):
    spellings = [
        returned_value_type(type_named(type), PROFILE).replace("c10::string_view", "std::string") for type in types
    ]
    result = spellings[0] if len(types) == 1 else f"std::tuple<{', '.join(spellings)}>"
    definition = f"{result} {{}}(const at::Tensor&, int64_t seed) {{ return sweep::make_results<{result}>(seed); }}"
    calls = f'sweep::receive(&at::native::{name}, "{name}", {_spaces(by_hand=True)});'
    return _Operator(name, types, f"(Tensor x, int seed) -> ({', '.join(types)})", definition, calls)


def _defaulting(name, pairs):
    types = [type for type, _ in pairs]
    arguments = [f"{type} a{number}={literal}" for number, (type, literal) in enumerate(pairs)]
    functions = [f"plain::{name}", f"at::native::{name}"]
    if any(type.startswith("SymInt") for type in types):
        functions.append(f"plain::{name}_symint")
    calls = f'sweep::call_with_defaults("plain::{name}"); sweep::call_with_defaults("lean::{name}");'
    for function in functions:
        call = f"[] {{ return {function}(sweep::make<at::Tensor>(1)); }}"
        calls += f' sweep::report("plain::{name}", "{function}", 0, {call});'
    values = [_shown(_as_written(type_named(type), literal), type_named(type).base) for type, literal in pairs]
    schema = f"(Tensor x, {', '.join(arguments)}) -> str"
    definition = _printing_kernel(types, symint=False)
    return _Operator(name, arguments, schema, definition, calls, " ".join(values) + " ", by_hand=False)


def _groups(members):
    """Many members share an operator, since an operator costs the compiler more than a type does."""
    return [members[start : start + _MEMBERS_PER_OPERATOR] for start in range(0, len(members), _MEMBERS_PER_OPERATOR)]


def _operators(cases):
    strings = [type for type in cases.arguments if type.startswith("str")]
    symbols = [type for type in cases.arguments if type.startswith("SymInt")]
    others = [type for type in cases.arguments if type not in strings]
    operators = [_taking(f"takes{number}_symint", types) for number, types in enumerate(_groups(others))]
    operators += [_taking(f"strings{number}", types) for number, types in enumerate(_groups(strings))]
    operators += [_taking(f"integers{number}", types) for number, types in enumerate(_groups(symbols))]
    # A single result is boxed by other code than several are.
    results = [*_groups(cases.results), cases.results[:1], cases.results[-1:]] if cases.results else []
    operators += [_returning(f"returns{number}", types) for number, types in enumerate(results)]
    operators += [_defaulting(f"defaults{number}", pairs) for number, pairs in enumerate(_groups(cases.defaults))]
    return operators


def _kernel_name(operator):
    """A backend refuses `_symint` in the name of a kernel that has no SymInt."""
    return operator.name if "SymInt" in operator.schema else operator.name.removesuffix("_symint")


def _write_inputs(operators):
    def entries(namespace):
        return [
            {"func": f"{namespace}::{operator.name}{operator.schema}", "dispatch": {"CPU": _kernel_name(operator)}}
            for operator in operators
        ]

    write(Path("ops.yaml"), json.dumps(entries("plain"), ensure_ascii=False, indent=1))
    custom = [
        {**entry, "dispatch": {"CompositeExplicitAutograd": entry["dispatch"]["CPU"]}} for entry in entries("lean")
    ]
    backend = {"backend": "PrivateUse1", "cpp_namespace": "lean", "class_name": "Kernels", "custom": custom}
    write(Path("backend.yaml"), json.dumps(backend, ensure_ascii=False, indent=1))


def _write_driver(operators):
    """Writes one source with the library's generated code, the kernels, the oracle and the calls."""
    headers = [Path(__file__).with_suffix(".h"), "plain/Functions.h", "plain/NativeFunctions.h"]
    headers += ["lean/PrivateUse1NativeFunctions.h", *sorted(Path("plain").resolve().glob("plain/*.cpp"))]
    # A source that defines a macro first gets no precompiled header, which would not repay itself here.
    lines = ["#define SWEEP_WITHOUT_PRELUDE", *(f'#include "{header}"' for header in headers)]
    by_hand, calls = [], []
    for operator in operators:
        kernel = _kernel_name(operator)
        lines.append("namespace at::native { " + operator.definition.replace("{}", kernel, 1) + " }")
        lines.append("namespace lean { " + operator.definition.replace("{}", f"Kernels::{kernel}", 1) + " }")
        if operator.by_hand:
            by_hand.append(f"m.def({json.dumps(operator.name + operator.schema)});")
            by_hand.append(f'm.impl("{operator.name}", c10::DispatchKey::CPU, TORCH_FN(at::native::{kernel}));')
        calls.append(operator.calls)
    lines += ["TORCH_LIBRARY(hand, m) {", *by_hand, "}", "void run_sweep() {", *calls, "}"]
    write(Path("driver.cpp"), "\n".join(lines) + "\n")


def _build_and_run(jobs):
    sanitize = "-fsanitize=address"
    options = ("--backend", "backend.yaml", "--shards", 2, "--sources", "driver.cpp", "--jobs", jobs)
    flags = {"CXXFLAGS": f"-O0 {sanitize} -I{Path('plain').resolve()} -I{Path.cwd()}", "LDFLAGS": sanitize}
    result = spawn("opforge", "compile", *options, "--out", "lean", "--library", "libsweep.so", CXX="g++", **flags)
    assert result.status == 0, result.err[:20_000]
    assert list(Path("lean/.opforge/compile/lean").glob("*Register*.cpp"))
    main = write(Path("main.cpp"), "void run_sweep();\nint main() { run_sweep(); }\n")
    output_of("g++", sanitize, main, Path("libsweep.so").resolve(), "-o", "sweep", f"-Wl,-rpath-link,{TORCH / 'lib'}")
    # torch never frees its registrations.
    return run("./sweep", ASAN_OPTIONS="detect_leaks=0", LD_LIBRARY_PATH=str(TORCH / "lib"))


class Outcome(NamedTuple):
    calls: int
    #: A sentence for each wrong value or error.
    faults: list[str]
    #: The errors that the kernel registered by hand raises too.
    torch_limits: list[str]


def sweep(cases, jobs=1):
    """Builds and runs the cases in the working folder."""
    operators = _operators(cases)
    _write_inputs(operators)
    generate("--ops", "ops.yaml", "--out", "plain")
    _write_driver(operators)
    result = _build_and_run(jobs)
    assert result.status == 0, result.out[-300:] + result.err[:6000]
    printed = {tuple(line.split("\t")[:3]): line.split("\t")[3] for line in result.out.splitlines()}
    by_name = {operator.name: operator for operator in operators}
    calls, faults, torch_limits = 0, [], []
    for (qualified, how, seed), text in printed.items():
        space, _, name = qualified.rpartition("::")
        if space not in ("plain", "lean"):
            continue
        calls += 1
        wanted = by_name[name].wanted or printed[name, "wanted", seed]
        if text == wanted:
            continue
        if not text.startswith("raises "):
            triples = zip(by_name[name].members, wanted.split(), text.split(), strict=True)
            faults += [f"{space}, {how}: {member} is {got}, not {want}" for member, want, got in triples if got != want]
        elif text == printed.get((f"hand::{name}", how, seed)):
            torch_limits.append(f"{qualified}, {how}: {text}")
        else:
            faults.append(f"{qualified}, {how}: {text}")
    return Outcome(calls, faults, torch_limits)
