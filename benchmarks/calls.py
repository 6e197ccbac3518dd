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

from .measuring import Row

SOURCES = Path(__file__).absolute().with_name("cpp")
TIMED = ("`add` of one element", "`is_set_to`", "`add`, boxed")
ROUNDS = 7
KINDS = {"unboxed": "from C++", "resizing": "from C++, with an empty out tensor", "boxed": "boxed"}


class Programs:
    """Builds and runs the programs of cpp/. `compiler` must work in `folder`."""

    def __init__(self, folder: Path, compiler: list[str], libraries: list[str]) -> None:
        self.folder = folder
        self.compiler = compiler
        self.libraries = [*libraries, "-ldl"]

    def _build(self, name: str, *flags: str) -> Path:
        command = [*self.compiler, *flags, str(SOURCES / f"{name}.cpp"), "-o", name, *self.libraries]
        subprocess.run(command, cwd=self.folder, check=True)
        return self.folder / name

    def times(self, *libraries: Path) -> list[list[float]]:
        """Returns for each library the fewest nanoseconds that each of TIMED took. The libraries take turns."""
        program = self._build("time_calls")
        rounds: dict[Path, list[list[float]]] = {library: [] for library in libraries}
        for library in libraries * ROUNDS:
            printed = subprocess.run([program, library], capture_output=True, check=True).stdout
            rounds[library].append([float(line) for line in printed.split()])
        return [list(map(min, zip(*samples, strict=True))) for samples in rounds.values()]

    def counter(self, labels: Iterable[str]) -> Path:
        """Builds the program that calls each of the operators under callgrind."""
        listed = "".join(f'OPERATOR("{label}", {label.replace(".", "_")})\n' for label in labels)
        (self.folder / "operators.h").write_text(listed, encoding="utf-8")
        libc = [*self.compiler, "-fno-builtin", "-c", str(SOURCES / "steady_libc.cpp")]
        subprocess.run(libc, cwd=self.folder, check=True)
        # Optimising it would take minutes. But then no library may bind to its copies of inline functions.
        (self.folder / "exports").write_text("{ local: _Z*; };", encoding="utf-8")
        return self._build("count_calls", "-O0", "-I.", "steady_libc.o", "-Wl,--version-script=exports")


def registered(sources: Iterable[Path]) -> list[str]:
    """Returns the labels of the operators that torchgen's Register files have kernels for."""
    labels = set()
    for path in sources:
        labels.update(re.findall(r'm\.impl\("([\w.]+)"', path.read_text("utf-8")))
    return sorted(labels)


def counts(counter: Path, device: str, *libraries: Path) -> list[dict[tuple[str, str], int]]:
    """Returns for each library the instructions, by operator and kind of call."""
    printed = subprocess.run([counter, device], capture_output=True, check=True).stdout
    guesses = b"".join(re.findall(rb"^[\w.]+ \d+\n", printed, re.MULTILINE))  # LAPACK prints there too.

    def count(library: Path) -> dict[tuple[str, str], int]:
        profile = library.with_suffix(".callgrind")
        options = ["--tool=callgrind", "--instr-atstart=no", "--combine-dumps=yes", f"--callgrind-out-file={profile}"]
        done = subprocess.run(["valgrind", *options, counter, device, library], input=guesses, capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")[-2000:]
        dumps = re.findall(r"Client Request: (\S+) (\w+)$.*?^summary: (\d+)", profile.read_text("utf-8"), re.M | re.S)
        return {(label, kind): int(number) for label, kind, number in dumps}

    with ThreadPoolExecutor() as pool:
        return list(pool.map(count, libraries))


def measure(programs: Programs, sources: Iterable[Path], ours: Path, theirs: Path) -> Iterator[Row]:
    for call, our_time, their_time in zip(TIMED, *programs.times(ours, theirs), strict=True):
        measured = f"{our_time:.0f} ns; torchgen {their_time:.0f} ns"
        # Two runs of one library differ by a few percent.
        yield Row(f"One call of {call}, of torchgen's", measured, our_time / their_time, 1.05, at_most=True)
    if not shutil.which("valgrind"):
        print("valgrind is not installed, so instructions are not counted", file=sys.stderr)
        return
    our_counts, their_counts = counts(programs.counter(registered(sources)), "cpu", ours, theirs)
    for kind, words in KINDS.items():
        calls = [(label, call_kind) for label, call_kind in their_counts if call_kind == kind]
        savings = [their_counts[call] - our_counts[call] for call in calls]
        measured = f"{sum(saving < 0 for saving in savings)} take more; median {statistics.median(savings):.0f} fewer"
        worst = max(our_counts[call] / their_counts[call] for call in calls)
        case = f"Instructions of {len(calls)} operators, {words}: the worst, of torchgen's"
        yield Row(case, measured, worst, 1, at_most=True)
