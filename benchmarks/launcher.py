"""A new Tensor method in a CMake and ninja project of hand-written sources, built through opforge-launcher.

Run it alone with `python -m benchmarks.launcher`.
"""

from __future__ import annotations

import json
import os
import random
import re
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from opforge.compile import toolchain

from .compiling import EDITS, check_out, edit
from .installs import install_working_tree
from .measuring import BIN, Cost, Row, run
from .tables import print_rows

SOURCE_COUNT = 100
#: So many sources are also timed one at a time, with and without the launcher.
SAMPLE_COUNT = 5
PROJECT = """\
cmake_minimum_required(VERSION 3.20)
project(varied CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
file(GLOB sources source*.cpp)
add_library(varied OBJECT ${{sources}})
target_compile_options(varied PRIVATE -std=c++20 -O2)
target_include_directories(varied PRIVATE out)
target_include_directories(varied SYSTEM PRIVATE "{include}")
"""
EXTRA_HEADERS = ["ATen/Dispatch.h", "ATen/TensorIterator.h", "ATen/Parallel.h", "ATen/WrapDimUtils.h", "map", "sstream"]
EXTRA_HEADERS += ["ATen/MemoryOverlap.h", "ATen/core/Reduction.h", "c10/core/DeviceGuard.h", "ATen/AccumulateType.h"]


def write_sources(folder: Path) -> None:
    """Each calls a few of Tensor's methods. One in five includes ATen.h, and the last names the new method."""
    body = (folder / "out/ATen/core/TensorBody.h").read_text(encoding="utf-8")
    methods = sorted(set(re.findall(r"^  at::Tensor ([a-z]\w*)\(\) const;", body, re.MULTILINE)))
    chance = random.Random(0)
    for number in range(SOURCE_COUNT):
        headers = ["ATen/ATen.h" if number % 5 == 0 else "ATen/core/Tensor.h", *chance.sample(EXTRA_HEADERS, 2)]
        calls = "".join(f".{name}()" for name in chance.sample(methods, 6))
        text = "".join(f"#include <{header}>\n" for header in headers)
        text += (
            f"at::Tensor kernel{number}(const at::Tensor& x) {{\n  TORCH_CHECK(x.dim() > 0);\n  return x{calls};\n}}\n"
        )
        if number == SOURCE_COUNT - 1:
            text += "template <class T> constexpr bool has_it = requires(T x) { x.novel_method(); };\n"
        (folder / f"source{number}.cpp").write_text(text, encoding="utf-8")


def build(folder: Path) -> list[str]:
    """Returns the launcher's first word about each source."""
    environment = os.environ | {"OPFORGE_EXPLAIN": "1"}
    done = subprocess.run(
        [BIN / "ninja", "-j2", "-C", "build"], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    return re.findall(r"opforge-launcher: (\w+)", done.stdout)


def logged_seconds(folder: Path) -> list[float]:
    """Returns the time of each command of the last build."""
    rows = [line.split("\t") for line in (folder / "build/.ninja_log").read_text().splitlines()[-SOURCE_COUNT:]]
    return [(int(end) - int(start)) / 1000 for start, end, *_ in rows]


def cost_of_noting(folder: Path, launcher: Path) -> tuple[Cost, Cost]:
    """Returns the cost of some sources through the launcher, and without it."""
    through, plain = [], []
    for number in range(SAMPLE_COUNT):
        entries = json.loads((folder / "build/compile_commands.json").read_text())
        (entry,) = [entry for entry in entries if entry["file"].endswith(f"/source{number}.cpp")]
        command = shlex.split(entry["command"])
        plain.append(run(command, folder / "build"))
        through.append(run([launcher, *command], folder / "build"))
    return total(through), total(plain)


def total(costs: list[Cost]) -> Cost:
    return Cost(sum(cost.seconds for cost in costs), cpu_seconds=sum(cost.cpu_seconds for cost in costs))


def measure(folder: Path) -> Iterator[Row]:
    launcher = install_working_tree(folder / "installed").programs / "opforge-launcher"
    folder = check_out(folder / "project")
    generate = [BIN / "opforge", "generate", "--aten", "aten", "--out", "out", "--cache", "cache"]
    run(generate, folder)
    write_sources(folder)
    (folder / "CMakeLists.txt").write_text(PROJECT.format(include=toolchain.find_torch().headers))
    settings = [f"-DCMAKE_MAKE_PROGRAM={BIN / 'ninja'}", f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}"]
    run(["cmake", "-B", "build", "-G", "Ninja", *settings], folder)
    build(folder)
    cold = sum(logged_seconds(folder))

    edit(folder, *EDITS["A new Tensor method"])
    run(generate, folder)
    compiled = build(folder).count("compiling")
    seconds = logged_seconds(folder)
    measured = f"{compiled} of {SOURCE_COUNT}; all commands take {sum(seconds):.0f} s, and from cold {cold:.0f} s"
    yield Row("Sources that a new method recompiles, of 2%", measured, compiled / SOURCE_COUNT / 0.02, 1, at_most=True)
    kept = statistics.median(seconds)
    yield Row("A kept source, of 40 ms", f"{kept * 1000:.0f} ms", kept / 0.04, 1, at_most=True)
    through, plain = cost_of_noting(folder, launcher)
    for what, ours, theirs in (
        ("with a core idle", through.seconds, plain.seconds),
        ("in CPU time", through.cpu_seconds, plain.cpu_seconds),
    ):
        measured = f"{ours:.1f} s; {theirs:.1f} s"
        yield Row(f"Real compiles, of plain ones, {what}", measured, ours / theirs, 1.15, at_most=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_rows("Launcher", measure(Path(scratch)))
