"""What every benchmark needs: the cost of a command, and the rows of a table."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

#: The folder of this environment's programs.
BIN = Path(sys.executable).parent


class Cost(NamedTuple):
    """What a command took, with its children."""

    seconds: float
    #: The peak memory of its largest process.
    megabytes: float = 0
    #: User and system time, which a busy machine disturbs less than the wall time.
    cpu_seconds: float = 0


def run(command: Sequence[str | Path], folder: Path) -> Cost:
    """Runs a command in a folder. Raises CalledProcessError if it fails."""
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def typical(costs: Sequence[Cost]) -> Cost:
    """Returns the median of the times, and the highest peak of memory."""
    return Cost(
        seconds=statistics.median(cost.seconds for cost in costs),
        megabytes=max(cost.megabytes for cost in costs),
        cpu_seconds=statistics.median(cost.cpu_seconds for cost in costs),
    )


class Row(NamedTuple):
    """A figure, and the bound that its ratio must meet."""

    case: str
    measured: str
    ratio: float
    floor: float
    #: Whether the ratio must stay under the floor instead.
    at_most: bool = False

    @property
    def met(self) -> bool:
        return self.ratio <= self.floor if self.at_most else self.ratio >= self.floor


class Comparison(NamedTuple):
    """One figure of opforge, and the same figure of another generator."""

    case: str
    ours: str
    theirs: str
    #: Their figure divided by ours, so that opforge is the better one above 1.
    ratio: float
    #: The least ratio that opforge promises, if it promises one.
    floor: float | None = None


def compare_times(case: str, ours: Cost, theirs: Cost, floor: float | None = None) -> Comparison:
    return Comparison(case, _times(ours), _times(theirs), theirs.seconds / ours.seconds, floor)


def compare_memory(case: str, ours: Cost, theirs: Cost, floor: float | None = None) -> Comparison:
    ratio = theirs.megabytes / ours.megabytes
    return Comparison(case, f"{ours.megabytes:.0f} MB", f"{theirs.megabytes:.0f} MB", ratio, floor)


def _times(cost: Cost) -> str:
    if cost.cpu_seconds:
        return f"{cost.seconds:.3f} s, {cost.cpu_seconds:.3f} s CPU"
    return f"{cost.seconds:.3f} s"
