"""Generation: opforge beside `python -m torchgen.gen --per-operator-headers`, on torch's own YAML."""

from __future__ import annotations

import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from opforge.build import release
from opforge.model.names import family_of

BIN = Path(sys.executable).parent
KERNEL = "CPU: nonzero_cpu"
METHOD = "\n- func: bench{0}(Tensor self) -> Tensor\n  variants: function, method\n  dispatch:\n    CPU: bench{0}_cpu\n"
ROUNDS = 7
_edits = itertools.count()


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0


class Row(NamedTuple):
    case: str
    measured: str
    ratio: float
    floor: float
    #: Whether the ratio must stay under the floor instead.
    at_most: bool = False

    @property
    def met(self) -> bool:
        return self.ratio <= self.floor if self.at_most else self.ratio >= self.floor


def run(command: list[str | Path], folder: Path) -> Cost:
    """Wall time, and the peak memory of the process or any of its children."""
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, env=os.environ | {"PYTHONHASHSEED": "0"})
    _, status, usage = os.wait4(process.pid, 0)
    cost = Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return cost


def middle(costs: Sequence[Cost]) -> Cost:
    return Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        shutil.copytree(release.installed_aten(), folder / "aten")
        shutil.copy(Path(__file__).parent.parent / "dodo.py", folder)
        self.yaml = folder / "aten/native/native_functions.yaml"
        self.text = self.yaml.read_text(encoding="utf-8")
        self.arguments = ["--aten", "aten", "--out", "out", "--cache", "cache"]

    def median(self, times: int, prepare: Callable[[], object], command: list[str | Path] | None = None) -> Cost:
        costs = []
        for _ in range(times):
            prepare()
            # Earlier runs' writes must not be flushed in this one's time.
            os.sync()
            costs.append(run(command or [BIN / "opforge", "generate", *self.arguments], self.folder))
        return middle(costs)

    def lose(self, *names: str) -> None:
        """Moves folders aside. ext4 is slow to create files just after thousands were deleted."""
        for name in names:
            if (self.folder / name).exists():
                (self.folder / name).rename(self.folder / f"old-{next(_edits)}")

    def rename_kernel(self) -> None:
        """To a name that the cache has never seen."""
        assert KERNEL in self.text
        self.yaml.write_text(self.text.replace(KERNEL, f"{KERNEL}_{next(_edits)}", 1), encoding="utf-8")

    def add_method(self) -> None:
        self.text += METHOD.format(next(_edits))
        self.yaml.write_text(self.text, encoding="utf-8")

    def watched_edit(self, times: int) -> float:
        command = [BIN / "opforge", "watch", *self.arguments]
        header, delays = self.folder / "out/ATen/ops/nonzero_native.h", []
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                assert process.stdout
                summaries = (line for line in process.stdout if b"rendered" in line)
                next(summaries)
                for _ in range(times):
                    time.sleep(0.5)
                    before = header.read_bytes()
                    self.rename_kernel()
                    next(line for line in summaries if line.startswith(b"1 family"))
                    outputs = [header, *self.folder.glob("out/ATen/RegisterCPU_*.cpp")]
                    delays.append(max(path.stat().st_ctime for path in outputs) - self.yaml.stat().st_ctime)
                    assert header.read_bytes() != before
            finally:
                process.terminate()
        return statistics.median(delays)

    def multiply(self, factor: int) -> None:
        """Adds renamed copies of the families. Those that only torch's own names may have are left out."""
        entries = [f"- func: {part}\n" for part in re.sub(r"(?m)^ *#.*\n", "", self.text).split("- func: ")[1:]]

        def renamed(entry: str, prefix: str) -> str:
            named = r"(?m)(^- func: |^  structured_delegate: |^    (?!Generic|ScalarOnly)[A-Z][\w, ]*: )"
            entry = re.sub(named, rf"\g<1>{prefix}", entry)
            return re.sub(r"(?m)^  autogen: .*", lambda line: re.sub(r"([:,] )", rf"\g<1>{prefix}", line[0]), entry)

        def family(entry: str) -> str:
            return family_of(entry.removeprefix("- func: ").partition("(")[0])

        trial = [renamed(entry, "c0x") for entry in entries]
        self.yaml.write_text("".join(trial), encoding="utf-8")
        command = [BIN / "opforge", "check", *self.arguments, "--json"]
        errors = json.loads(subprocess.run(command, cwd=self.folder, capture_output=True).stdout)["diagnostics"]
        owners = [family(entry) for entry in trial for _ in range(entry.count("\n"))]
        refused = {owners[error["line"] - 1] for error in errors}
        kept = [entry for entry, copy in zip(entries, trial, strict=True) if family(copy) not in refused]
        copies: list[str] = []
        while len(copies) < (factor - 1) * len(entries):
            prefix, missing = f"c{len(copies)}x", (factor - 1) * len(entries) - len(copies)
            families = {family(entry) for entry in kept[:missing]}
            copies += [renamed(entry, prefix) for entry in kept if family(entry) in families]
        self.text += "\n" + "".join(copies)
        self.yaml.write_text(self.text, encoding="utf-8")


def measure(folder: Path) -> Iterator[Row]:
    usual = Workspace(folder / "usual")
    oracle = [sys.executable, "-m", "torchgen.gen", "-s", "aten", "-d", "theirs", "--per-operator-headers"]
    doit = [BIN / "doit", "generate", "aten=aten", "out=out", "cache=cache"]
    # The cases take turns, so that a machine whose speed drifts treats them alike.
    rounds = [
        (
            usual.median(1, lambda: None, [*oracle, "--aoti-install-dir", "theirs/aoti"]),
            usual.median(1, lambda: usual.lose("out", "cache")),
            usual.median(1, lambda: usual.lose("out")),
            usual.median(3, usual.rename_kernel),
            usual.median(3, usual.add_method),
            usual.median(5, lambda: None),
            usual.median(5, lambda: None, doit),
        )
        for _ in range(ROUNDS)
    ]
    theirs, cold, restored, renamed, method, idle, doit_idle = map(middle, zip(*rounds, strict=True))
    yield Row("torchgen", f"{theirs.seconds:.1f} s, {theirs.megabytes:.0f} MB", 1, 1)

    def faster(case: str, seconds: float, floor: int) -> Row:
        return Row(case, f"{seconds:.3f} s", theirs.seconds / seconds, floor)

    yield faster("Cold: no cache, no output", cold.seconds, 8)
    yield faster("Restored cache, empty output folder", restored.seconds, 18)
    yield faster("One kernel renamed", renamed.seconds, 60)
    yield faster("One new Tensor method", method.seconds, 35)
    yield faster("`opforge generate`, nothing changed", idle.seconds, 250)
    yield faster("`doit generate`, nothing changed", doit_idle.seconds, 110)
    yield faster("`opforge watch`, from save to written files", usual.watched_edit(9), 150)
    peak = max(cost.megabytes for cost in (cold, restored, renamed, method))
    yield Row("Peak memory, of torchgen's", f"{peak:.0f} MB", peak / theirs.megabytes, 1, True)

    large = Workspace(folder / "large")
    large.multiply(10)
    cost = large.median(1, lambda: large.lose("out", "cache"))
    yield Row(
        "Ten times the operators: cold, of the usual", f"{cost.seconds:.1f} s", cost.seconds / cold.seconds, 11, True
    )
    yield Row("Ten times: memory, of the usual", f"{cost.megabytes:.0f} MB", cost.megabytes / cold.megabytes, 10, True)
    rounds = [
        (
            large.median(1, lambda: None),
            large.median(1, large.rename_kernel),
            usual.median(1, usual.rename_kernel),
        )
        for _ in range(ROUNDS)
    ]
    quiet, edit, small = (middle(costs).seconds for costs in zip(*rounds, strict=True))
    of_idle = Row("Ten times: a rename, of that size's no-op", f"{edit:.2f} s, {quiet:.2f} s", edit / quiet, 3, True)
    of_usual = Row("Ten times: a rename, of the usual", f"{edit:.2f} s, {small:.2f} s", edit / small, 4, True)
    # Either bound is enough.
    yield min(of_idle, of_usual, key=lambda row: row.ratio / row.floor)
