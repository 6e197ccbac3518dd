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

import torchgen
from torchgen.gen import get_grouped_native_functions, parse_native_yaml
from torchgen.model import NativeFunctionsGroup


def groups():
    native = Path(torchgen.__file__).parent / "packaged/ATen/native"
    functions = parse_native_yaml(str(native / "native_functions.yaml"), str(native / "tags.yaml")).native_functions
    return [group for group in get_grouped_native_functions(functions) if isinstance(group, NativeFunctionsGroup)]


def lists(way):
    if way == "functional":
        return "supported:\n" + "".join(f"- {group.functional.func.name}\n" for group in groups())
    if way == "out":
        return "use_out_as_primary: true\nsupported:\n" + "".join(f"- {group.out.func.name}\n" for group in groups())
    item = "- {}: {{structured: true, define_meta: {}, dispatch: {{PrivateUse1: kernel{}}}}}\n"
    return "supported:\n" + "".join(
        item.format(group.out.func.name, n % 2 == 0, n) for n, group in enumerate(groups()) if group.structured
    )


def check(way, folder):
    (folder / "backend.yaml").write_text("backend: PrivateUse1\ncpp_namespace: toy\ndevice_guard: true\n" + lists(way))
    generate = [sys.executable, "-m", "opforge", "generate", "--backend", "backend.yaml", "--out", "out"]
    subprocess.run([*generate, "--shards", "4", "--cache", "cache"], cwd=folder, check=True, stderr=subprocess.DEVNULL)
    compiler = shlex.split(f"{os.environ.get('CXX', 'g++')} -std=c++20 {os.environ.get('CXXFLAGS', '')}")
    include = Path(torchgen.__file__).parent.parent / "torch/include"
    sources = sorted(folder.glob("out/Register*.cpp"))
    for source in sources:
        subprocess.run([*compiler, "-isystem", include, "-c", source, "-o", folder / "object.o"], check=True)
    lean = subprocess.run(
        [*generate[:3], "compile", *generate[4:], "--shards", "4", "--cache", "cache"], cwd=folder, capture_output=True
    )
    errors = [line for line in lean.stderr.decode().splitlines() if "error:" in line]
    assert errors and all(line.endswith("is not defined") for line in errors), errors[:10]
    print(f"{way}: {sum(source.read_text().count('m.impl(') for source in sources)} registrations compile")


if __name__ == "__main__":
    for way in sys.argv[1:] or ("functional", "out", "structured"):
        with tempfile.TemporaryDirectory() as folder:
            check(way, Path(folder))
