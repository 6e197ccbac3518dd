"""Compile a backend that lists every group of torch's operators, in each way that one can. It takes many minutes.

    python tests/slow/every_group.py [functional] [out] [structured]

Each Register file is compiled on its own with $CXX and $CXXFLAGS, registrations included. Then
`opforge compile` builds its lean copies, and may complain only that the kernels are not defined.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support.files import write
from support.installed_torch import TORCH
from support.torchgen_groups import groups


def operator_lists(way):
    """Returns the part of a backend's file that lists every group in this way."""
    if way == "functional":
        return "supported:\n" + "".join(f"- {group.functional.func.name}\n" for group in groups())
    if way == "out":
        return "use_out_as_primary: true\nsupported:\n" + "".join(f"- {group.out.func.name}\n" for group in groups())
    text = "supported:\n"
    for number, group in enumerate(groups()):
        if group.structured:
            options = f"structured: true, define_meta: {number % 2 == 0}, dispatch: {{PrivateUse1: kernel{number}}}"
            text += f"- {group.out.func.name}: {{{options}}}\n"
    return text


def check(way, folder):
    write(
        folder / "backend.yaml", "backend: PrivateUse1\ncpp_namespace: toy\ndevice_guard: true\n" + operator_lists(way)
    )
    opforge = [sys.executable, "-m", "opforge"]
    options = ["--backend", "backend.yaml", "--out", "out", "--shards", "4", "--cache", "cache"]
    subprocess.run([*opforge, "generate", *options], cwd=folder, check=True, stderr=subprocess.DEVNULL)

    compiler = shlex.split(f"{os.environ.get('CXX', 'g++')} -std=c++20 {os.environ.get('CXXFLAGS', '')}")
    sources = sorted(folder.glob("out/Register*.cpp"))
    for source in sources:
        subprocess.run([*compiler, "-isystem", TORCH / "include", "-c", source, "-o", folder / "object.o"], check=True)

    lean = subprocess.run([*opforge, "compile", *options], cwd=folder, capture_output=True, text=True)
    errors = [line for line in lean.stderr.splitlines() if "error:" in line]
    assert errors and all(line.endswith("is not defined") for line in errors), errors[:10]
    registrations = sum(source.read_text().count("m.impl(") for source in sources)
    print(f"{way}: {registrations} registrations compile")


if __name__ == "__main__":
    for way in sys.argv[1:] or ("functional", "out", "structured"):
        with tempfile.TemporaryDirectory() as folder:
            check(way, Path(folder))
