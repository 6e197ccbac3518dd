"""What `opforge compile` refuses before it compiles anything."""

import sys

import pytest
from support.commands import opforge
from support.files import write
from support.marks import needs

pytestmark = needs("g++")


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        (("--keys", "CPUU"), 2, "did you mean 'CPU'?"),
        (("--overlay",), 2, "give --aten alone"),
        (("--sources", "absent.cpp"), 1, "absent.cpp:1:1: error: cannot read"),
        (("--sources", "ops.yaml"), 2, "not a C++ source"),
        (("--library", "ops.yaml"), 1, "would be overwritten"),
        (("--launcher", "no-such-launcher"), 1, "was not found"),
        (("--remote", "ftp://localhost"), 2, "not understood"),
    ],
)
def test_a_bad_option_is_explained_before_anything_is_compiled(tmp_path, options, status, said):
    write(tmp_path / "ops.yaml", "- func: toy::f(Tensor self) -> Tensor\n  dispatch:\n    CPU: f\n")
    result = opforge("compile", "--ops", "ops.yaml", "--out", "out", *options)
    assert result.status == status
    assert said in result.err
    assert list(tmp_path.rglob("*.o")) == []


def test_a_missing_torch_or_compiler_says_what_to_install(tmp_path, monkeypatch):
    write(tmp_path / "ops.yaml", "- func: toy::f(Tensor self) -> Tensor\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    assert "install g++ or clang++" in opforge("compile", "--ops", "ops.yaml").err
    # importlib takes None here for a package that is not installed.
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "pip install torch" in opforge("compile", "--ops", "ops.yaml").err
