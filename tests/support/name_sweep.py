"""Tries names in each place where an input can have one. Whatever `opforge check` accepts there must compile."""

import re
import shutil
from pathlib import Path

from support.commands import generate, opforge
from support.cpp import compile_cpp
from support.files import write
from support.paths import ROOT
from support.taken_names import IDENTIFIER, INCLUDES

ARGUMENTS_PER_OPERATOR = 25
TEMPLATE_FOLDERS = ("backend", "composites", "functionalization", "kernels", "library", "mutation", "operators")
TEMPLATE_FOLDERS += ("register", "support")
#: A registration by pointer is as good a check of a name, and takes a tenth of the time to compile.
CHEAP_REGISTRATIONS = "#undef TORCH_FN\n#define TORCH_FN(function) &function\n"
#: For each place, entries that use `{name}` there and reach as many kinds of generated code as they can. `{tensors}`,
#: `{written}` and `{integers}` are arguments with that name, or with each of several names.
ENTRIES = {
    "argument": """
- func: lab::mutates{number}_(Tensor(a!) self, {tensors}, SymInt size0) -> Tensor(a!)
  dispatch: {{CPU: lab::mutates{number}_, Meta: lab::mutates{number}_meta_}}
  autogen: mutates{number}, mutates{number}.out
- func: lab::writes{number}({written}) -> Tensor
  dispatch: {{CPU: lab::writes{number}}}
  autogen: writes{number}_functional
- func: lab::makes{number}({integers}, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
    bool? pin_memory=None) -> Tensor
  dispatch: {{CPU: lab::makes{number}}}
- func: lab::shaped{number}({tensors}) -> Tensor
  structured_delegate: shaped{number}.out
- func: lab::shaped{number}.out({tensors}, *, Tensor(a!) out0) -> Tensor(a!)
  structured: True
  dispatch: {{CPU: lab::shaped{number}}}
""",
    "operator": """
- func: lab::{name}(Tensor self, SymInt size) -> Tensor
  dispatch: {{CPU: lab::named}}
""",
    "kernel": """
- func: lab::calls{number}(Tensor self) -> Tensor
  dispatch: {{CPU: 'lab::{name}'}}
""",
    "kernel's namespace": """
- func: lab::reaches{number}(Tensor self) -> Tensor
  dispatch: {{CPU: '{name}::reached'}}
""",
    "namespace": """
- func: {name}::step_(Tensor(a!) self, SymInt size) -> Tensor(a!)
  dispatch: {{CPU: lab::step_, Meta: lab::step_}}
  autogen: step, step.out
""",
}


def template_identifiers():
    """Returns the words in the templates of libraries' and backends' code, without those in comments."""
    words = set()
    for folder in TEMPLATE_FOLDERS:
        for path in (ROOT / "templates" / folder).iterdir():
            code = re.sub(r'(?s)//[^\n]*|"[^"\n]*"|\{[{%#].*?[}%#]\}', " ", path.read_text(encoding="utf-8"))
            words.update(IDENTIFIER.findall(code))
    return words


def _entries(place, names, number):
    return ENTRIES[place].format(
        number=number,
        name=names[0],
        tensors=", ".join(f"Tensor {name}" for name in names),
        written=", ".join(f"Tensor(a{position}!) {name}" for position, name in enumerate(names)),
        integers=", ".join(f"int {name}=1" for name in names),
    )


def entries_for(place, names):
    """Returns entries with all the names. Arguments share operators, since each operator costs the compiler much."""
    step = ARGUMENTS_PER_OPERATOR if place == "argument" else 1
    return "".join(_entries(place, names[start : start + step], start) for start in range(0, len(names), step))


def accepted(place, names):
    """Returns those of the names that `check` accepts together."""
    names = sorted(names)
    while True:
        entries = [_entries(place, [name], number) for number, name in enumerate(names)]
        name_on_line = [name for name, text in zip(names, entries, strict=True) for _ in range(text.count("\n"))]
        write(Path("ops.yaml"), "".join(entries))
        result = opforge("check", "--ops", "ops.yaml", "--json")
        if result.status == 0:
            return names
        errors = [diagnostic for diagnostic in result.json["diagnostics"] if diagnostic["severity"] == "error"]
        refused = {name_on_line[error["line"] - 1] for error in errors if error["line"]}
        assert refused, result.err[:2000]
        names = [name for name in names if name not in refused]


def compile_generated(entries):
    """Checks the syntax of the sources of `lab`, after the headers of every namespace.

    The sources of another namespace would meet the same names, so one compile stands for them all.
    """
    shutil.rmtree("out", ignore_errors=True)
    generate("--ops", write(Path("ops.yaml"), entries), "--out", "out")
    text = INCLUDES + CHEAP_REGISTRATIONS
    text += "".join(f'#include "{header}"\n' for header in sorted(Path("out").glob("*/Functions.h")))
    text += '#include "out/lab/Unity.cc"\n' if Path("out/lab").exists() else ""
    compile_cpp("g++", "-std=gnu++20", "-fsyntax-only", "-Iout", write(Path("all.cpp"), text))
