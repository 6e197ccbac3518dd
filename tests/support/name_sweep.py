"""Tries names in each place where an input can have one. Whatever `opforge check` accepts there must compile."""

import re
import shutil
from pathlib import Path

from opforge.base.limits import MAX_ERRORS
from support.commands import generate, opforge
from support.cpp import compile_cpp
from support.files import write
from support.paths import ROOT
from support.taken_names import IDENTIFIER, INCLUDES

#: For each place, entries that use `{name}` there and reach as many kinds of generated code as they can.
ENTRIES = {
    "argument": """
- func: lab::mutates{number}_(Tensor(a!) self, Tensor {name}, SymInt size0) -> Tensor(a!)
  dispatch: {{CPU: lab::mutates{number}_, Meta: lab::mutates{number}_meta_}}
  autogen: mutates{number}, mutates{number}.out
- func: lab::writes{number}(Tensor(a!) {name}) -> Tensor
  dispatch: {{CPU: lab::writes{number}}}
  autogen: writes{number}_functional
- func: lab::makes{number}(int {name}=1, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
    bool? pin_memory=None) -> Tensor
  dispatch: {{CPU: lab::makes{number}}}
- func: lab::shaped{number}(Tensor {name}) -> Tensor
  structured_delegate: shaped{number}.out
- func: lab::shaped{number}.out(Tensor {name}, *, Tensor(a!) out0) -> Tensor(a!)
  structured: True
  dispatch: {{CPU: lab::shaped{number}}}
""",
    "operator": """
- func: lab::{name}(Tensor(a!) self, SymInt size) -> ()
  dispatch: {{CPU: lab::named{number}}}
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
    for folder in ("backend", "composites", "functionalization", "kernels", "library", "operators", "register"):
        for path in (ROOT / "templates" / folder).iterdir():
            code = re.sub(r'(?s)//[^\n]*|"[^"\n]*"|\{[{%#].*?[}%#]\}', " ", path.read_text(encoding="utf-8"))
            words.update(IDENTIFIER.findall(code))
    return words


def _write_entries(place, names):
    """Returns the name that each line of the file is about."""
    entries = [ENTRIES[place].format(name=name, number=number) for number, name in enumerate(names)]
    write(Path("ops.yaml"), "".join(entries))
    return [name for name, entry in zip(names, entries, strict=True) for _ in range(entry.count("\n"))]


def accepted(place, names):
    """Returns those of the names that `check` accepts together, and leaves their entries in ops.yaml."""
    names = sorted(names)
    while True:
        name_on_line = _write_entries(place, names)
        result = opforge("check", "--ops", "ops.yaml", "--json")
        if result.status == 0:
            return names
        errors = [diagnostic for diagnostic in result.json["diagnostics"] if diagnostic["severity"] == "error"]
        refused = {name_on_line[error["line"] - 1] for error in errors[:MAX_ERRORS] if error["line"]}
        assert refused, result.err
        names = [name for name in names if name not in refused]


def _generated_files():
    """Returns the sources and the umbrella headers that ops.yaml gives."""
    shutil.rmtree("out", ignore_errors=True)
    generate("--ops", "ops.yaml", "--out", "out")
    return sorted(path.relative_to("out") for suffix in ("cpp", "h") for path in Path("out").glob(f"*/*.{suffix}"))


def _check_syntax(paths):
    write(Path("all.cpp"), INCLUDES + "".join(f"#include <{path}>\n" for path in paths))
    compile_cpp("g++", "-std=gnu++20", "-fsyntax-only", "-Iout", "all.cpp")


def compile_generated():
    """Checks the syntax of the sources of `lab`, after the headers of every namespace.

    The sources of another namespace would meet the same names, so one compile stands for them all.
    """
    files = _generated_files()
    headers = [
        path for path in files if path.name in ("Functions.h", "NativeFunctions.h") and path.parent.name != "lab"
    ]
    sources = [path for path in files if path.parent.name == "lab" and path.suffix == ".cpp"]
    _check_syntax([*headers, "lab/Functions.h", *sources])
