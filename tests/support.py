"""What the tests share: running the commands, small ATen folders, and comparing output folders."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import interface_diff
import pytest

from opforge import cli
from opforge.build import release

ROOT = Path(__file__).resolve().parent.parent
TORCH = Path(release.installed("torch"))
ATEN = Path(release.installed_aten())
NATIVE_FUNCTIONS = (ATEN / "native/native_functions.yaml").read_text(encoding="utf-8")
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="other projects' YAML files (../shared/data) are absent")


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def opforge(*arguments):
    """Runs a command in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = cli.main([str(argument) for argument in arguments])
    return Result(status, out.getvalue(), err.getvalue())


def spawn(module, *arguments, cwd=None, **environment):
    """Runs `python -m module` in a process of its own."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, encoding="utf-8")
    return Result(done.returncode, done.stdout, done.stderr)


def generate(*arguments):
    """The JSON summary of a run that must succeed."""
    result = opforge("generate", *arguments, "--json")
    assert result.status == 0, result.err
    return result.json


def in_torch(library, code):
    """What `code` prints, in a new process that has loaded the library."""
    program = f"import torch\ntorch.ops.load_library({str(library)!r})\n{textwrap.dedent(code)}"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def make_aten(folder, operators=NATIVE_FUNCTIONS):
    """An ATen folder with torch's tags and frames. Returns the path of its native_functions.yaml."""
    shutil.copytree(ATEN / "templates", folder / "templates")
    path = write(folder / "native/native_functions.yaml", operators)
    shutil.copy(ATEN / "native/tags.yaml", path.parent)
    return path


def torch_entries(*families):
    """The entries of these families in torch's own YAML."""
    from opforge.model.names import family_of

    parts = NATIVE_FUNCTIONS.split("\n- func: ")[1:]
    return "".join(f"- func: {part}\n" for part in parts if family_of(part.partition("(")[0]) in families)


def snapshot(out):
    """Every file's bytes, and None for every folder, without the bookkeeping."""
    found = {}
    for folder, folders, names in os.walk(out):
        folders[:] = [name for name in folders if name != ".opforge"]
        prefix = "" if folder == os.fspath(out) else os.path.relpath(folder, out) + "/"
        found |= {prefix + name: None for name in folders}
        for name in names:
            with open(f"{folder}/{name}", "rb", buffering=0) as file:
                found[prefix + name] = file.readall()
    return found


def interface_differences(expected, actual, only=tuple(interface_diff.SECTIONS), skip=()):
    interface_diff.read_once.cache_clear()
    found, compared = [], 0
    for section in only:
        reader, more_is_fine = interface_diff.SECTIONS[section]
        facts = reader(Path(expected), list(skip))
        compared += len(facts)
        found += interface_diff.differences(facts, reader(Path(actual), list(skip)), more_is_fine)
    assert compared, f"{expected} holds nothing to compare"
    return found
