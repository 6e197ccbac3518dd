"""One more operator in a large backend: `opforge compile` beside gen_backend_stubs and its one Register file.

The backend is PyTorch/XLA's where ../shared/data has its file, and otherwise one of the same size. Its kernels are
empty and already compiled: the file that holds them costs the same with either generator.
"""

from __future__ import annotations

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from opforge.build import release

from .generation import BIN, Row

XLA = Path(__file__).resolve().parents[2] / "shared/data/xla/xla_native_functions.yaml"
ADDED = ("lgamma", "digamma", "hypot", "nextafter", "erfinv", "sinc", "heaviside", "logaddexp")
#: The functional operators in XLA's file.
SIZE = 380


def timed(folder: Path, *command: str | Path) -> tuple[float, float, bytes]:
    """Wall time, CPU time and output."""
    started, before = time.perf_counter(), os.times()
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
    return time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4]), output


def backend_text() -> tuple[str, str]:
    if XLA.is_file():
        return "XLA", XLA.read_text(encoding="utf-8")
    native = Path(release.installed_aten(), "native/native_functions.yaml").read_text(encoding="utf-8")
    # With an out variant, and of the plain kind that gen_backend_stubs can derive one for.
    plain = re.findall(r"^- func: ([a-z]\w*[a-z0-9])\(Tensor self.*-> Tensor$", native, re.M)
    names = [name for name in plain if f"- func: {name}.out(" in native or f"autogen: {name}.out\n" in native]
    items = "".join(f"  - {name}\n" for name in names[:SIZE] if name not in ADDED)
    return "a backend of XLA's size", f"backend: XLA\ncpp_namespace: torch_xla\nsupported:\n{items}"


def measure(folder: Path) -> Iterator[Row]:
    folder.mkdir(parents=True, exist_ok=True)
    name, text = backend_text()
    added = [operator for operator in ADDED if f"- {operator}\n" not in text][:5]
    include = ["-isystem", f"{release.installed('torch')}/include"]
    compiler = [os.environ.get("CXX", "g++"), "-std=c++20", "-fPIC", *include, "-I.", "-c"]

    def list_more(count: int) -> None:
        items = "".join(f"  - {operator}\n" for operator in added[:count])
        (folder / "backend.yaml").write_text(text.replace("\nsupported:\n", f"\nsupported:\n{items}"), encoding="utf-8")

    list_more(len(added))
    stubs = timed(folder, sys.executable, "-m", "torchgen.gen_backend_stubs", "-s", "backend.yaml", "-o", "theirs")
    theirs = timed(folder, *compiler, "-O2", "theirs/RegisterXLA.cpp")
    seconds = stubs[0] + theirs[0]
    yield Row(
        f"gen_backend_stubs and RegisterXLA.cpp, for {name}", f"{seconds:.1f} s, {stubs[1] + theirs[1]:.1f} s CPU", 1, 1
    )

    declared = re.findall(r"^static (.*?) (\w+\(.*);$", (folder / "theirs/XLANativeFunctions.h").read_text(), re.M)
    kernels = [f"{returns} torch_xla::XLANativeFunctions::{rest} {{ std::abort(); }}\n" for returns, rest in declared]
    (folder / "kernels.cpp").write_text('#include "theirs/XLANativeFunctions.h"\n' + "".join(kernels))
    timed(folder, *compiler, "kernels.cpp")
    ours = [BIN / "opforge", "compile", "--backend", "backend.yaml", "--sources", "kernels.o", "--out", "out"]
    runs = []
    for count in range(len(added) + 1):
        list_more(count)
        runs.append(timed(folder, *ours, "--cache", "cache", "--json"))
    cold, *edits = runs
    assert all(len(json.loads(output)["compiled"]) == 1 for _, _, output in edits)
    yield Row("Backend, cold build", f"{cold[0]:.1f} s, {cold[1]:.1f} s CPU", seconds / cold[0], 0)
    wall, cpu = (statistics.median(float(edit[column]) for edit in edits) for column in (0, 1))
    yield Row("Backend, one more operator: one shard", f"{wall:.1f} s, {cpu:.1f} s CPU", seconds / wall, 8)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for row in measure(Path(scratch)):
            print(f"{row.case}: {row.measured} ({row.ratio:.1f}x)", flush=True)
