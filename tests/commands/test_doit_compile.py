"""`compile:<Key>` builds one key's objects, and `compile` links them and sums up."""

import json
import shutil
from pathlib import Path

import pytest
from doit_project import OUR_TASKS, doit, statuses, write_dodo
from support.commands import spawn
from support.files import edit, write
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("g++", "ccache")]

OPERATORS = """\
- func: lab::zap(Tensor self) -> Tensor
  dispatch:
    CPU: lab::zap_cpu
"""
KERNELS = """
    #include <lab/NativeFunctions.h>
    at::Tensor lab::native::zap_cpu(const at::Tensor& self) { return self; }
"""


@pytest.mark.long
def test_each_key_compiles_on_its_own_and_the_summary_counts_them_all(monkeypatch):
    monkeypatch.setenv("CXX", shutil.which("clang++") or "g++")
    monkeypatch.setenv("CXXFLAGS", "-O0")
    write_dodo(OUR_TASKS)
    write(Path("ops.yaml"), OPERATORS)
    write(Path("opforge.toml"), 'sources = ["kernels.cpp"]\nlibrary = "liblab.so"\nshards = 1\n')
    kernels = write(Path("kernels.cpp"), KERNELS)

    assert doit("compile:CPU").endswith("compile:CPU: 1 file compiled, 0 from the cache, 0 up to date\n")
    assert not Path("liblab.so").exists()
    first = json.loads(doit("-n", "2", "compile", "json=true"))
    assert {"kernels.cpp", "lab/RegisterSchema.cpp"} <= set(first["compiled"])
    assert (first["up_to_date"], first["written"]) == (["lab/RegisterCPU.cpp"], [])
    assert Path("liblab.so").exists()

    edit(kernels, "return self;", "return self.clone();")
    after = statuses()
    assert (after["compile:CPU"], after["compile:shared"]) == ("U", "R")
    assert "kernels.cpp has to be compiled" in spawn("doit", "info", "compile:shared").out
    assert "compiled kernels.cpp\n1 file compiled, 0 from the cache" in doit("compile")
