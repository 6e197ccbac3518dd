"""Generation: opforge beside `python -m torchgen.gen --per-operator-headers`, on torch's own YAML."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .installs import REPOSITORY, Install
from .larger_input import multiplied_operators
from .measuring import BIN, Comparison, Cost, Row, compare_memory, compare_times, run, typical
from .workspace import CASES, Workspace

__all__ = ["BIN", "Generation", "Row", "Times", "run"]

_TORCHGEN = [sys.executable, "-m", "torchgen.gen", "-s", "aten", "-d", "theirs", "--per-operator-headers"]
_THIS_INSTALL = Install(BIN, REPOSITORY)


class Times(NamedTuple):
    """The cost of torchgen's run, and that of opforge in each case, by the case's name."""

    torchgen: Cost
    opforge: dict[str, Cost]

    def comparisons(self) -> Iterator[Comparison]:
        for name, cost in self.opforge.items():
            yield compare_times(CASES[name].title, cost, self.torchgen, CASES[name].floor)
        peak = typical(list(self.opforge.values()))
        if peak.megabytes:
            yield compare_memory("Peak memory", peak, self.torchgen, floor=1)

    def bars(self) -> list[tuple[str, float]]:
        """Returns the labels and the seconds that the chart shows, torchgen's first."""
        bars = [(CASES[name].title.replace("`", ""), cost.seconds) for name, cost in self.opforge.items()]
        return [("torchgen", self.torchgen.seconds), *bars]


class Generation:
    """Measures the opforge of this environment."""

    def __init__(self, folder: Path, rounds: int) -> None:
        self._folder = folder
        self._rounds = rounds
        self._usual = Workspace(folder / "usual", _THIS_INSTALL)

    def beside_torchgen(self, cases: Sequence[str]) -> Times:
        torchgen = []
        opforge: dict[str, list[Cost]] = {name: [] for name in cases}
        # The cases take turns, so that a machine whose speed drifts treats them alike.
        for _ in range(self._rounds):
            torchgen.append(self._usual.measure([*_TORCHGEN, "--aoti-install-dir", "theirs/aoti"]))
            for name in cases:
                opforge[name] += CASES[name].measure(self._usual)
        return Times(typical(torchgen), {name: typical(costs) for name, costs in opforge.items()})

    def at_ten_times_the_operators(self) -> Iterator[Row]:
        """Yields how the costs grow. Each ratio is to the same case at the usual size."""
        large = Workspace(self._folder / "large", _THIS_INSTALL, multiplied_operators(10))
        cold, usual_cold = large.first_run, self._usual.first_run
        yield Row("Cold", f"{cold.seconds:.1f} s", cold.seconds / usual_cold.seconds, 11, at_most=True)
        yield Row("Peak memory", f"{cold.megabytes:.0f} MB", cold.megabytes / usual_cold.megabytes, 10, at_most=True)
        renames, usual_renames = [], []
        for _ in range(self._rounds):
            renames += large.rename()
            usual_renames += self._usual.rename()
        seconds = typical(renames).seconds
        yield Row("One kernel renamed", f"{seconds:.2f} s", seconds / typical(usual_renames).seconds, 4, at_most=True)
