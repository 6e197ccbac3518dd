"""The cost of a call with our library of the CPU key loaded over the wheel, beside torchgen's.

A clock cannot tell apart two libraries that differ by a percent. So three calls are timed, and callgrind counts the
instructions of every operator that accepts guessed arguments.
"""

from __future__ import annotations

import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .generation import Row

SOURCES = Path(__file__).absolute().with_name("cpp")
TIMED = ("`add` of one element", "`is_set_to`", "`add`, boxed")
KINDS = {"unboxed": "from C++", "resizing": "from C++, with an empty out tensor", "boxed": "boxed"}


class Programs:
    """Builds and runs the programs of cpp/. `compiler` must work in `folder`."""

    def __init__(self, folder: Path, compiler: list[str], libraries: list[str]) -> None:
        self.folder, self.compiler, self.libraries = folder, compiler, [*libraries, "-ldl"]

    def _build(self, name: str, *flags: str) -> Path:
        command = [*self.compiler, *flags, str(SOURCES / f"{name}.cpp"), "-o", name, *self.libraries]
        subprocess.run(command, cwd=self.folder, check=True)
        return self.folder / name

    def times(self, *libraries: Path) -> list[list[float]]:
        """For each library, the nanoseconds of each of TIMED."""
        program = self._build("time_calls")
        rounds: dict[Path, list[list[float]]] = {library: [] for library in libraries}
        for library in libraries * 7:
            printed = subprocess.run([program, library], capture_output=True, check=True).stdout
            rounds[library].append([float(line) for line in printed.split()])
        return [[min(times) for times in zip(*found, strict=True)] for found in rounds.values()]

    def counter(self, labels: Iterable[str]) -> Path:
        listed = "".join(f'OPERATOR("{label}", {label.replace(".", "_")})\n' for label in labels)
        (self.folder / "operators.h").write_text(listed, encoding="utf-8")
        libc = [*self.compiler, "-fno-builtin", "-c", str(SOURCES / "steady_libc.cpp")]
        subprocess.run(libc, cwd=self.folder, check=True)
        # Optimising it would take minutes. But then no library may bind to its copies of inline functions.
        (self.folder / "exports").write_text("{ local: _Z*; };", encoding="utf-8")
        return self._build("count_calls", "-O0", "-I.", "steady_libc.o", "-Wl,--version-script=exports")


def registered(sources: Iterable[Path]) -> list[str]:
    return sorted({label for path in sources for label in re.findall(r'm\.impl\("([\w.]+)"', path.read_text("utf-8"))})


def counts(counter: Path, device: str, *libraries: Path) -> list[dict[tuple[str, str], int]]:
    """For each library, the instructions by operator and kind of call."""
    printed = subprocess.run([counter, device], capture_output=True, check=True).stdout
    guesses = b"".join(re.findall(rb"^[\w.]+ \d+\n", printed, re.MULTILINE))  # LAPACK prints there too.

    def count(library: Path) -> dict[tuple[str, str], int]:
        profile = library.with_suffix(".callgrind")
        options = ["--tool=callgrind", "--instr-atstart=no", "--combine-dumps=yes", f"--callgrind-out-file={profile}"]
        done = subprocess.run(["valgrind", *options, counter, device, library], input=guesses, capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")[-2000:]
        found = re.findall(r"Client Request: (\S+) (\w+)$.*?^summary: (\d+)", profile.read_text("utf-8"), re.M | re.S)
        return {(label, kind): int(number) for label, kind, number in found}

    with ThreadPoolExecutor() as pool:
        return list(pool.map(count, libraries))


def measure(programs: Programs, sources: Iterable[Path], ours: Path, theirs: Path) -> Iterator[Row]:
    for call, own, other in zip(TIMED, *programs.times(ours, theirs), strict=True):
        # Two runs of one library differ by a few percent.
        measured = f"{own:.0f} ns; torchgen {other:.0f} ns"
        yield Row(f"One call of {call}, of torchgen's", measured, own / other, 1.05, True)
    if not shutil.which("valgrind"):
        print("valgrind is not installed, so instructions are not counted", file=sys.stderr)
        return
    mine, others = counts(programs.counter(registered(sources)), "cpu", ours, theirs)
    for kind, words in KINDS.items():
        pairs = [(mine[call], others[call]) for call in others if call[1] == kind]
        saved = [other - own for own, other in pairs]
        measured = f"{sum(n < 0 for n in saved)} take more; median {statistics.median(saved):.0f} fewer"
        worst = max(own / other for own, other in pairs)
        yield Row(
            f"Instructions of {len(pairs)} operators, {words}: the worst, of torchgen's", measured, worst, 1, True
        )
