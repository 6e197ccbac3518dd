"""Puts the device of a call in each argument that can carry one, on a copy of the two-device example.

A backend and a library get the same operators, whose kernels say which device is current. This module builds them,
and device_sweep_calls.py makes the calls in a process of its own.
"""

import json
import sys
from pathlib import Path

import yaml

from opforge.cpp.signatures import parameter
from opforge.profiles.profile import load_profile
from support.commands import opforge, output_of, spawn
from support.cpp import include_all
from support.files import write
from support.fuzzing import read_schema

TENSOR_TYPES = ["Tensor", "Tensor?", "Tensor[]", "Tensor?[]", "Tensor[]?", "Tensor[][]"]
_OPTIONS = "ScalarType? dtype, Layout? layout, Device? device, bool? pin_memory"
#: The fields of each kind of operator, by the start of its name.
_FIELDS = {
    "guarded": {"device_check": "NoCheck"},
    "checked": {"device_check": "ExactSame"},
    "unguarded": {"device_guard": False, "device_check": "NoCheck"},
    "usual": {},
}
#: ATen's operators for the backend. device_sweep.cpp has their kernels.
_SUPPORTED = [
    "mul.Tensor",
    "_foreach_mul.List",
    {"func": "empty_like", "device_guard": True},
    {"func": "sub.out", "structured": True},
    {"func": "atan2.out", "define_meta": True, "device_check": "NoCheck"},
]


def schemas(first_types):
    """Returns the schemas to try. For each of `first_types`, some have an argument of that type first."""
    others = "Device? place, Device[] places, Generator? generator"
    arguments = {
        "outs": "Tensor a, Tensor self, *, Tensor key, Tensor(a!) out, Tensor(b!)[] outs",
        "options": f"Tensor? a, *, {_OPTIONS}",
        "device": "int count, Device place",
    }
    for first in first_types:
        start = TENSOR_TYPES.index(first)
        types = TENSOR_TYPES[start:] + TENSOR_TYPES[:start]
        positional = ", ".join(f"{type} a{number}" for number, type in enumerate(types))
        keywords = ", ".join(f"{type} key{number}" for number, type in enumerate(types))
        arguments[f"tensors{start}"] = f"{positional}, {others}, *, {keywords}"
    texts = [f"{kind}_{name}({text}) -> ()" for name, text in arguments.items() for kind in ("guarded", "checked")]
    return [*texts, "unguarded_pair(Tensor a, Tensor b) -> ()", "usual_pair(Tensor a, Tensor b) -> ()"]


def _entry(namespace, text):
    kind = text.partition("_")[0]
    return {"func": f"{namespace}::{text}", **_FIELDS[kind]}


def _kernel(scope, text):
    schema = read_schema(text)
    types = [parameter(argument, load_profile("2.13"), True, False, False).type for argument in schema.arguments]
    name = f"{schema.name}_out" if schema.outs else schema.name
    return f"void {scope}::{name}({', '.join(types)}) {{ sweep::note_device(); }}\n"


def _write_project(texts):
    assert opforge("init", "backend", ".", "--name", "toy").status == 0
    backend = yaml.safe_load(Path("backend.yaml").read_text())
    backend["supported"] += _SUPPORTED
    backend["custom"] += [_entry("backend", text) for text in texts]
    write(Path("backend.yaml"), yaml.safe_dump(backend))
    entries = []
    for text in texts:
        name = text.partition("(")[0] + ("_out" if read_schema(text).outs else "")
        entries.append({**_entry("library", text), "dispatch": {"PrivateUse1": name}})
    write(Path("ops.yaml"), yaml.safe_dump(entries))
    kernels = [_kernel(scope, text) for scope in ("toy::Kernels", "at::native") for text in texts]
    write(Path("probes.cpp"), "#include <library/NativeFunctions.h>\n" + "".join(kernels))
    example = sorted(Path("csrc").glob("*.cpp"))
    include_all(Path("all.cpp"), [*example, Path(__file__).with_suffix(".cpp"), "probes.cpp"])


def sweep(first_types, shards):
    """Builds in the working folder, which must be empty. Returns the number of calls, and those that went wrong."""
    texts = schemas(first_types)
    _write_project(texts)
    inputs = ("--backend", "backend.yaml", "--ops", "ops.yaml", "--sources", "all.cpp", "--shards", shards)
    result = spawn("opforge", "compile", *inputs, "--library", "build/libtoy.so", "--jobs", 1, CXXFLAGS="-O0")
    assert result.status == 0, result.err[:20_000]
    script = Path(__file__).with_name("device_sweep_calls.py")
    names = [text.partition("(")[0] for text in texts]
    # With -P, the modules beside the script cannot hide those that torch imports.
    outcome = json.loads(output_of(sys.executable, "-P", script, *names, PYTHONPATH=str(Path.cwd())))
    return outcome["calls"], outcome["faults"]
