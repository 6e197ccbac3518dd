"""A folder in which one install of opforge generates ATen, and the cases that are measured there."""

from __future__ import annotations

import itertools
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from opforge.build import release

from .installs import Install
from .larger_input import YAML
from .measuring import Cost, run

_OPTIONS = ["--aten", "aten", "--out", "out", "--cache", "cache"]
_KERNEL = re.compile(r"CPU: nonzero_cpu\w*")
_METHOD = """
- func: bench{number}(Tensor self) -> Tensor
  variants: function, method
  dispatch:
    CPU: bench{number}_cpu
"""


class Workspace:
    """Each measuring method finds the output folder up to date, and leaves it so."""

    def __init__(self, folder: Path, install: Install, operators: str | None = None) -> None:
        """`operators` is the text that replaces torch's native_functions.yaml."""
        self.folder = folder
        self._programs = install.programs
        self._yaml = folder / YAML
        self._numbers = itertools.count()
        shutil.copytree(release.installed_aten(), folder / "aten")
        shutil.copy(install.tree / "dodo.py", folder)
        if operators is not None:
            self._yaml.write_text(operators, encoding="utf-8")
        self.first_run = self._generate()

    def cold(self) -> list[Cost]:
        self._lose("out")
        self._lose("cache")
        return [self._generate()]

    def restored(self) -> list[Cost]:
        self._lose("out")
        return [self._generate()]

    def rename(self) -> list[Cost]:
        return self._after_edits(self._rename_kernel)

    def new_method(self) -> list[Cost]:
        return self._after_edits(self._add_method)

    def no_op(self) -> list[Cost]:
        return [self._generate() for _ in range(5)]

    def doit_no_op(self) -> list[Cost]:
        command = [self._programs / "python", "-m", "doit", "generate", "aten=aten", "out=out", "cache=cache"]
        # doit has not seen the other cases' edits, so its first run is no no-op.
        self.measure(command)
        return [self.measure(command) for _ in range(5)]

    def watch(self) -> list[Cost]:
        command = [self._programs / "opforge", "watch", *_OPTIONS]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                assert process.stdout
                summaries = (line for line in process.stdout if b"rendered" in line)
                next(summaries)
                # The first edit of a session also loads the generator.
                self._watched_edit(summaries)
                return [self._watched_edit(summaries) for _ in range(3)]
            finally:
                process.terminate()

    def measure(self, command: Sequence[str | Path]) -> Cost:
        # Earlier runs' writes must not be flushed in this one's time.
        os.sync()
        return run(command, self.folder)

    def _generate(self) -> Cost:
        return self.measure([self._programs / "opforge", "generate", *_OPTIONS])

    def _after_edits(self, edit: Callable[[], None]) -> list[Cost]:
        costs = []
        for _ in range(3):
            edit()
            costs.append(self._generate())
        return costs

    def _watched_edit(self, summaries: Iterator[bytes]) -> Cost:
        """Returns the time from the save of a rename to the last of the files that it changes."""
        time.sleep(0.5)
        header = self.folder / "out/ATen/ops/nonzero_native.h"
        before = header.read_bytes()
        self._rename_kernel()
        next(line for line in summaries if line.startswith(b"1 family"))
        assert header.read_bytes() != before
        outputs = [header, *self.folder.glob("out/ATen/RegisterCPU_*.cpp")]
        return Cost(max(path.stat().st_ctime for path in outputs) - self._yaml.stat().st_ctime)

    def _lose(self, name: str) -> None:
        """Moves a folder aside, because ext4 is slow to create files just after thousands were deleted."""
        (self.folder / name).rename(self.folder / f"lost-{next(self._numbers)}")

    def _rename_kernel(self) -> None:
        """Gives a kernel a name that the cache has never seen."""
        text, renamed = _KERNEL.subn(f"CPU: nonzero_cpu_{next(self._numbers)}", self._read_yaml(), count=1)
        assert renamed
        self._yaml.write_text(text, encoding="utf-8")

    def _add_method(self) -> None:
        self._yaml.write_text(self._read_yaml() + _METHOD.format(number=next(self._numbers)), encoding="utf-8")

    def _read_yaml(self) -> str:
        return self._yaml.read_text(encoding="utf-8")


class Case(NamedTuple):
    """A situation in which generation is timed."""

    title: str
    measure: Callable[[Workspace], list[Cost]]
    #: How many times faster than torchgen's one way of running it must be.
    floor: int


#: The cases at torch's own size, by their names on the command line.
CASES = {
    "cold": Case("Cold: no cache, no output", Workspace.cold, 8),
    "restored": Case("Restored cache, empty output folder", Workspace.restored, 18),
    "rename": Case("One kernel renamed", Workspace.rename, 60),
    "method": Case("One new Tensor method", Workspace.new_method, 35),
    "no-op": Case("`opforge generate`, nothing changed", Workspace.no_op, 250),
    "doit": Case("`doit generate`, nothing changed", Workspace.doit_no_op, 110),
    "watch": Case("`opforge watch`, from save to written files", Workspace.watch, 150),
}
#: The name of the case that has ten times the operators.
LARGE = "large"
