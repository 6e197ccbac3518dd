"""From an edit of the YAML to a linked library of the CPU key: opforge beside torchgen and ninja.

Both use the same compiler, flags, linker and cores. Run it alone with `python -m benchmarks.compiling`.
"""

from __future__ import annotations

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from opforge.build import release
from opforge.compile import toolchain
from opforge.compile.choice import ATEN_FLAGS, FLAGS
from opforge.system.workers import cores

from . import calls
from .generation import Row, run

YAML = "aten/native/native_functions.yaml"
#: Operators whose CPU kernels are renamed, one at a time. They fall into different files.
RENAMED = ("nonzero_cpu", "masked_select_cpu", "_s_binomial_cpu")
KERNELS = """\
#include <ATen/core/Tensor.h>

namespace at::native {
Tensor nonzero_cpu_renamed(const Tensor& self) { return self; }
Tensor masked_select_cpu_renamed(const Tensor& self, const Tensor&) { return self; }
Tensor _s_binomial_cpu_renamed(const Tensor& count, const Tensor&, std::optional<Generator>) { return count; }
Tensor novel_cpu(const Tensor& self) { return self; }
Tensor _standard_gamma_grad_cpu(const Tensor& self, const Tensor&, bool) { return self; }
} // namespace at::native
"""
NEW = "- func: {}(Tensor self) -> Tensor\n  variants: {}\n  dispatch:\n    CPU: novel_cpu\n\n- func: nonzero("
SCHEMA = "- func: _standard_gamma_grad(Tensor self, Tensor output"
EDITS = {
    "A new function": ("- func: nonzero(", NEW.format("novel", "function")),
    "A new argument for a function": (SCHEMA, f"{SCHEMA}, bool exact=False"),
    "A new Tensor method": ("- func: nonzero(", NEW.format("novel_method", "function, method")),
}


def check_out(folder: Path) -> Path:
    shutil.copytree(release.installed_aten(), folder / "aten")
    (folder / "kernels.cpp").write_text(KERNELS)
    return folder


def edit(folder: Path, old: str, new: str) -> None:
    text = (folder / YAML).read_text(encoding="utf-8")
    assert old in text
    (folder / YAML).write_text(text.replace(old, new, 1), encoding="utf-8")


def rename(folder: Path, kernel: str) -> None:
    edit(folder, f"CPU: {kernel}\n", f"CPU: {kernel}_renamed\n")


def ours(folder: Path) -> tuple[float, int]:
    """Seconds, and the number of files compiled."""
    command = [sys.executable, "-m", "opforge", "compile", "--aten", "aten", "--out", "out", "--cache", "cache"]
    command += ["--keys", "CPU", "--sources", "kernels.cpp", "--library", "library.so", "--json"]
    os.sync()
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - started, len(json.loads(done.stdout)["compiled"])


class Theirs:
    def __init__(self, folder: Path) -> None:
        self.folder, self.ninja = check_out(folder), [toolchain.find_ninja(), f"-j{cores()}"]
        torch, compiler = toolchain.find_torch(), toolchain.find_compiler()
        self.compiler = [*compiler.command, *FLAGS, *ATEN_FLAGS, "-Iout", "-isystem", str(torch.includes[0])]
        self.compiler += toolchain.flags_in("CXXFLAGS")
        self.libraries = [*toolchain.linker_flags(compiler, ()), f"-L{torch.root}/lib", "-ltorch_cpu", "-lc10"]
        self.libraries.append(f"-Wl,-rpath,{torch.root}/lib")

    def generate(self) -> float:
        command = [sys.executable, "-m", "torchgen.gen", "-s", "aten", "-d", "out/ATen", "--per-operator-headers"]
        seconds = run([*command, "--aoti-install-dir", "out/aoti"], self.folder).seconds
        sources = [str(path.relative_to(self.folder)) for path in self.folder.glob("out/ATen/RegisterCPU_*.cpp")]
        sources = [*sorted(sources), "kernels.cpp"]
        compiler, libraries = (shlex.join(words).replace("$", "$$") for words in (self.compiler, self.libraries))
        (self.folder / "build.ninja").write_text(
            f"rule compile\n  command = {compiler} -MD -MF $out.d -c $in -o $out\n  depfile = $out.d\n  deps = gcc\n"
            f"rule link\n  command = {compiler} -shared $in -o $out -Wl,--no-undefined {libraries}\n"
            + "".join(f"build {source}.o: compile {source}\n" for source in sources)
            + f"build library.so: link {' '.join(f'{source}.o' for source in sources)}\n"
        )
        return seconds

    def outdated(self) -> int:
        """The number of Register files that ninja would compile."""
        planned = subprocess.run([*self.ninja, "-n"], cwd=self.folder, capture_output=True, text=True, check=True)
        return planned.stdout.count("-c out/ATen/Register")

    def compile(self) -> float:
        return run([*self.ninja], self.folder).seconds


def measure(folder: Path) -> Iterator[Row]:
    folder = folder.absolute()
    mine, theirs = check_out(folder / "ours"), Theirs(folder / "theirs")

    def shown(seconds: float, files: int, other: float | None = None, about: str = "") -> str:
        return f"{seconds:.1f} s, {files} compiled" + (f"; torchgen {about}{other:.0f} s" if other else "")

    generating, every = theirs.generate(), theirs.outdated()
    other, (cold, files) = generating + theirs.compile(), ours(mine)
    yield Row("Cold build of the CPU key, of torchgen's", shown(cold, files, other), cold / other, 1, True)

    programs = calls.Programs(theirs.folder, theirs.compiler, theirs.libraries)
    sources = theirs.folder.glob("out/ATen/RegisterCPU_*.cpp")
    yield from calls.measure(programs, sources, mine / "library.so", theirs.folder / "library.so")

    elsewhere = check_out(folder / "another" / "checkout")
    shutil.copytree(mine / "cache", elsewhere / "cache", copy_function=shutil.copyfile)
    seconds, files = ours(elsewhere)
    yield Row("Restored cache in a fresh checkout, beside our cold build", shown(seconds, files), cold / seconds, 12)
    rename(elsewhere, RENAMED[0])
    seconds, files = ours(elsewhere)
    yield Row("A rename after that, beside our cold build", shown(seconds, files), cold / seconds, 1)

    rename(theirs.folder, RENAMED[0])
    generating, stale, compiling = theirs.generate(), theirs.outdated(), theirs.compile()
    assert stale == every, "the estimates below need the time to compile every file"
    renames = []
    for kernel in RENAMED:
        rename(mine, kernel)
        renames.append(ours(mine))
    seconds, files = statistics.median_low(renames)
    other = generating + compiling
    yield Row("A CPU kernel renamed, to a linked library", shown(seconds, files, other), other / seconds, 10)
    yield Row("The same, of the goal of 3 s", f"{seconds:.1f} s", seconds / 3, 1, True)

    # torchgen generates, and ninja says what it would compile. That is charged at the rate just measured.
    for case, (old, new) in EDITS.items():
        for path in [*theirs.folder.glob("out/**/*"), *theirs.folder.glob("aten/**/*")]:
            if path.suffix != ".o":
                os.utime(path, (0, 1))
        edit(theirs.folder, old, new)
        edit(mine, old, new)
        other = theirs.generate() + compiling * theirs.outdated() / every
        seconds, files = ours(mine)
        yield Row(case, shown(seconds, files, other, "about "), other / seconds, 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for row in measure(Path(scratch)):
            bound = f"at {'most' if row.at_most else 'least'} {row.floor}"
            print(f"{row.case:62} {row.measured:48} {row.ratio:6.2f}x, {bound}", flush=True)
