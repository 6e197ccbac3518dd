"""One more operator in a large backend: `opforge compile` beside gen_backend_stubs and its one Register file.

The backend is PyTorch/XLA's where ../shared/data has its file, and otherwise one of the same size. Its kernels are
empty and already compiled: the file that holds them costs the same with either generator.
"""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from opforge.build import release
from opforge.compile import toolchain

from .compiling import compile_with_opforge
from .measuring import Cost, Row, run, typical
from .tables import print_rows

XLA = Path(__file__).resolve().parents[2] / "shared/data/xla/xla_native_functions.yaml"
#: The operators that may be added, one at a time.
CANDIDATES = ("lgamma", "digamma", "hypot", "nextafter", "erfinv", "sinc", "heaviside", "logaddexp")
EDIT_COUNT = 5
#: The number of functional operators in XLA's file.
XLA_SIZE = 380


def backend_file() -> tuple[str, str]:
    """Returns what to call the backend, and the text of its file."""
    if XLA.is_file():
        return "XLA", XLA.read_text(encoding="utf-8")
    native = Path(release.installed_aten(), "native/native_functions.yaml").read_text(encoding="utf-8")
    # These have an out variant, and are of the plain kind that gen_backend_stubs can derive one for.
    plain = re.findall(r"^- func: ([a-z]\w*[a-z0-9])\(Tensor self.*-> Tensor$", native, re.MULTILINE)
    names = [name for name in plain if f"- func: {name}.out(" in native or f"autogen: {name}.out\n" in native]
    items = "".join(f"  - {name}\n" for name in names[:XLA_SIZE] if name not in CANDIDATES)
    return "a backend of XLA's size", f"backend: XLA\ncpp_namespace: torch_xla\nsupported:\n{items}"


def write_backend(folder: Path, text: str, added: Sequence[str]) -> None:
    items = "".join(f"  - {operator}\n" for operator in added)
    (folder / "backend.yaml").write_text(text.replace("\nsupported:\n", f"\nsupported:\n{items}"), encoding="utf-8")


def compile_source(folder: Path, *arguments: str) -> Cost:
    include = toolchain.find_torch().headers
    compiler = os.environ.get("CXX", "g++")
    return run([compiler, "-std=c++20", "-fPIC", "-isystem", include, "-I.", "-c", *arguments], folder)


def build_with_torchgen(folder: Path) -> Cost:
    stubs = run([sys.executable, "-m", "torchgen.gen_backend_stubs", "-s", "backend.yaml", "-o", "theirs"], folder)
    register = compile_source(folder, "-O2", "theirs/RegisterXLA.cpp")
    return Cost(stubs.seconds + register.seconds, cpu_seconds=stubs.cpu_seconds + register.cpu_seconds)


def build_empty_kernels(folder: Path) -> None:
    """Makes kernels.o, which defines every kernel that torchgen's header declares."""
    header = (folder / "theirs/XLANativeFunctions.h").read_text(encoding="utf-8")
    text = '#include "theirs/XLANativeFunctions.h"\n'
    for returns, declarator in re.findall(r"^static (.*?) (\w+\(.*);$", header, re.MULTILINE):
        text += f"{returns} torch_xla::XLANativeFunctions::{declarator} {{ std::abort(); }}\n"
    (folder / "kernels.cpp").write_text(text, encoding="utf-8")
    compile_source(folder, "kernels.cpp")


def shown(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s CPU"


def measure(folder: Path) -> Iterator[Row]:
    folder.mkdir(parents=True, exist_ok=True)
    name, text = backend_file()
    added = [operator for operator in CANDIDATES if f"- {operator}\n" not in text][:EDIT_COUNT]

    write_backend(folder, text, added)
    theirs = build_with_torchgen(folder)
    yield Row(f"gen_backend_stubs and RegisterXLA.cpp, for {name}", shown(theirs), ratio=1, floor=1)
    build_empty_kernels(folder)

    builds = []
    for count in range(len(added) + 1):
        write_backend(folder, text, added[:count])
        builds.append(compile_with_opforge(folder, "--backend", "backend.yaml", "--sources", "kernels.o"))
    cold, *edits = builds
    assert all(edit.compiled == 1 for edit in edits)
    yield Row("Backend, cold build", shown(cold.cost), theirs.seconds / cold.cost.seconds, floor=0)
    cost = typical([edit.cost for edit in edits])
    yield Row("Backend, one more operator: one shard", shown(cost), theirs.seconds / cost.seconds, floor=8)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_rows("Backend", measure(Path(scratch)))
