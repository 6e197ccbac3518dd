"""Small projects, as opforge 0.1.0 (05ee997) left them: their inputs, their output folders and their caches.

That release kept no plan, and had a manifest of another format. The archive never needs to change. It was made in
tests/ by `python -m support.released_projects PROGRAM`, where PROGRAM is that release's `opforge`.
"""

import contextlib
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

from support.commands import output_of
from support.files import write
from support.paths import ROOT

ARCHIVE = ROOT / "tests/incremental/released_projects.tar.xz"
OPERATORS = """\
- func: zap(Tensor self) -> Tensor
  dispatch: {CPU: zap_cpu}
- func: mix(Tensor self) -> Tensor
  dispatch: {CPU: mix_cpu}
"""
_DROP_IN = ("torchgen", "-d", "out", "--aoti-install-dir", "out/shims", "--per-operator-headers")


class ReleasedProject(NamedTuple):
    """The commands that share the folder `out`, and an edit to the inputs of the last ones."""

    commands: list[tuple[str, ...]]
    edited_file: str
    old_text: str
    new_text: str


PROJECTS = {
    "library": ReleasedProject([("generate", "--ops", "ops.yaml", "--out", "out")], "ops.yaml", "lib::zap", "odd::zap"),
    "drop-in": ReleasedProject(
        [(*_DROP_IN, "--generate", step) for step in ("sources", "headers", "declarations_yaml")],
        "aten/src/ATen/native/native_functions.yaml",
        "zap(",
        "zip(",
    ),
    "backend-stubs": ReleasedProject(
        [("backend-stubs", "-s", name, "-o", "out") for name in ("xla.yaml", "lazy.yaml")],
        "lazy.yaml",
        "class_name: Before",
        "class_name: After",
    ),
}
#: These follow each command.
COMMON_OPTIONS = ("--torch-version", "2.13", "--cache", "cache")


def unpack(name, folder):
    """Puts one project into a folder."""
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            if member.isfile() and member.name.startswith(f"{name}/"):
                path = Path(folder, member.name.removeprefix(f"{name}/"))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())


def _write_inputs(name):
    if name == "library":
        write(Path("ops.yaml"), OPERATORS.replace("func: ", "func: lib::"))
    elif name == "backend-stubs":
        write(Path("xla.yaml"), "backend: XLA\ncpp_namespace: xla\nsupported: [view]\n")
        write(Path("lazy.yaml"), "backend: Lazy\ncpp_namespace: lazy\nclass_name: Before\nsupported: [view]\n")
    else:
        # The golden tests' frames are our own text, and far smaller than torch's.
        from golden.golden_cases import make_checkout

        make_checkout(Path(), "empty.yaml")
        write(Path(PROJECTS[name].edited_file), OPERATORS)
        shim_lists = 'inductor_fallback_ops = {"aten.mix.default": {}}\naten_shimified_ops = {}\n'
        write(Path("torchgen/aoti/fallback_ops.py"), shim_lists)


def make_archive(program):
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(ARCHIVE, "w:xz") as archive:
        for name, project in PROJECTS.items():
            folder = Path(scratch, name)
            folder.mkdir()
            with contextlib.chdir(folder):
                _write_inputs(name)
                for command in project.commands:
                    output_of(program, *command, *COMMON_OPTIONS)
            archive.add(folder, name)


if __name__ == "__main__":
    make_archive(Path(sys.argv[1]).absolute())
