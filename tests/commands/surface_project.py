"""A small project for the test_surface files, which hold what the first release offered and every later one must.

Those tests use opforge only as its users can. Add to their tables when the surface grows, and never take from them.
"""

import contextlib
import importlib.util
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from opforge.cli import main

FILES = {
    "ops.yaml": """\
- func: lab::glow(Tensor self) -> Tensor
  tags: pointwise
  dispatch:
    CPU: lab::glow_cpu
""",
    "other.yaml": "- func: annex::dim(Tensor self) -> Tensor\n",
    "broken.yaml": "- func: lab::glow(Tensor self) -> Tenser\n",
    "backend.yaml": "backend: PrivateUse1\ncpp_namespace: toy\nsupported: [glow]\n",
    "nothing.cpp": "// This file defines no kernel.\n",
    "torchgen/aoti/fallback_ops.py": 'inductor_fallback_ops = {"aten.glow.default": {}}\naten_shimified_ops = {}\n',
    "aten/native/tags.yaml": "- {tag: pointwise, desc: Works on each element alone.}\n",
    "aten/native/native_functions.yaml": """\
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPU, CUDA: glow
  autogen: glow.out
- func: shine.Tensor(Tensor self, str how) -> Tensor
- func: fade(Tensor self) -> Tensor
  dispatch:
    CPU: fade
""",
}
LIBRARY = ["--ops", "ops.yaml"]
ATEN = ["--aten", "aten"]
BACKEND = [*ATEN, "--backend", "backend.yaml"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def enter_project(folder, monkeypatch):
    """Writes the project, and makes it the working folder. Its ATen has our operators and the wheel's frames."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("OPFORGE_CACHE", str(folder / "environment-cache"))
    for name in ("GITHUB_ACTIONS", "GITHUB_WORKSPACE", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    for path, text in FILES.items():
        write(path, text)
    torchgen = Path(importlib.util.find_spec("torchgen").origin).parent
    shutil.copytree(torchgen / "packaged/ATen/templates", "aten/templates")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def read(path):
    return Path(path).read_text(encoding="utf-8")


def opforge(*arguments):
    """Runs a command in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main(list(arguments))
        except SystemExit as stop:
            # This is how argparse ends a command's --help.
            status = stop.code
    return Outcome(status, out.getvalue(), err.getvalue())


def succeed(*arguments):
    """Runs a command that must succeed, and returns what it prints."""
    outcome = opforge(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome.out


def json_of(*arguments):
    return json.loads(succeed(*arguments, "--json"))


def run_module(module, *arguments, **environment):
    """Runs `python -m module` in a process of its own."""
    command = [sys.executable, "-m", module, *arguments]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, encoding="utf-8", timeout=300)
    return Outcome(done.returncode, done.stdout, done.stderr)


def files_in(folder):
    """Returns the paths of the files under a folder, without opforge's bookkeeping."""
    paths = [path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file()]
    return {path.as_posix() for path in paths if ".opforge" not in path.parts}
