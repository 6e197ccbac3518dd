"""A library with formulas, compiled and run. derivatives/checks.py has what is asked of it."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support.commands import output_of, spawn
from support.files import edit
from support.installed_torch import in_torch
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("clang++")]

LIBRARY = Path(__file__).with_name("derivatives")
INPUTS = (
    "--ops",
    "ops.yaml",
    "--derivatives",
    "derivatives.yaml",
    "--headers",
    "helpers.h",
    "--sources",
    "kernels.cpp",
)


def build(folder):
    places = ("--out", "out", "--cache", "cache", "--library", "liblab.so")
    return spawn("opforge", "compile", *INPUTS, *places, "--json", cwd=folder, CXX="clang++", CXXFLAGS="-O0 -Wall")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = shutil.copytree(LIBRARY, tmp_path_factory.mktemp("derivatives") / "lab")
    result = build(folder)
    assert result.status == 0 and "warning" not in result.err, result.err
    return folder


@pytest.fixture
def library(built):
    yield built
    shutil.copy(LIBRARY / "derivatives.yaml", built)


def place_of(text, folder):
    """Returns the place of a text in the derivatives file, as a message gives it."""
    before = (folder / "derivatives.yaml").read_text().partition(text)[0].split("\n")
    return f"derivatives.yaml:{len(before)}:{len(before[-1]) + 1}"


def test_the_gradients_are_right_in_every_mode(built):
    outcomes = json.loads(output_of(sys.executable, "checks.py", built / "liblab.so", cwd=built))
    assert len(outcomes) > 80
    assert "\n".join(f"{name}:\n{outcome}" for name, outcome in outcomes.items() if outcome != "ok") == ""


def test_an_edited_formula_compiles_one_file_and_takes_effect(library):
    edit(library / "derivatives.yaml", "grad * 7", "grad * 9")
    assert build(library).json["compiled"] == ["lab/Derivatives.cpp"]
    code = "print(torch.autograd.grad(torch.ops.lab.keyed(x := torch.ones(1, requires_grad=True)), x)[0].item())"
    assert in_torch(library / "liblab.so", code) == ["9.0"]


def test_a_compiler_error_points_at_its_word_in_the_formula(library):
    edit(library / "derivatives.yaml", "expand_symint(self.sym_sizes())", "expand_symint(self.sym_sizes()).tranpose()")
    edit(library / "derivatives.yaml", "self_t.to(dtype)", "self_t.to(dtpye)")
    result = build(library)
    assert result.status == 1
    assert f"{place_of('tranpose', library)}: error: " in result.err
    assert f"{place_of('dtpye', library)}: error: " in result.err


def test_a_helper_that_is_only_declared_is_an_error_at_its_formula(library):
    edit(library / "derivatives.yaml", "grad * 7", "grad * only_declared(7)")
    result = build(library)
    assert result.status == 1
    assert f"{place_of('only_declared', library)}: error: this formula calls 'lab::only_declared(int)'" in result.err
