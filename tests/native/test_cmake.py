"""The CMake module, under real Ninja and Make."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support.commands import opforge, run
from support.files import edit, write
from support.installed_torch import TORCH, in_torch
from support.marks import needs
from support.paths import ROOT

pytestmark = [needs("cmake", "make", "c++"), pytest.mark.compiles]
GENERATORS = pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
RAN = "Running opforge"
# The compiler only lists each source's headers, which takes a second where compiling takes ten.
PROJECT = """
    cmake_minimum_required(VERSION 3.20)
    project(toy CXX)
    include("{module}/Opforge.cmake")
    add_library(toy OBJECT)
    target_compile_options(toy PRIVATE -std=c++20 -E -P -fdirectives-only)
    target_include_directories(toy SYSTEM PRIVATE "{torch}/include")
    opforge_generate(toy OPS "my ops.yaml" DEVICES cpu UNITY OFF)
"""
OPERATORS = """\
- func: toy::twice(Tensor self) -> Tensor
  dispatch:
    CPU: twice_cpu
    CUDA: twice_cuda
"""
SPARSE = """\
- func: toy::twice.sparse(Tensor self, int times) -> Tensor
  dispatch:
    SparseCPU: twice_sparse
"""
FORMULAS = """\
- name: blend::mix(Tensor self, Tensor other, float weight=0.5) -> Tensor
  self: grad * rest(weight)
"""
MAIN = """
    #include <ATen/ops/full.h>
    #include <blend/Functions.h>
    int main() { return blend::mix(at::full({1}, 0.0), at::full({1}, 1.0), 0.25).item<float>() != 0.25; }
"""


def cmake(*arguments, fails=False):
    """Runs CMake with this environment's opforge and ninja on the PATH, and returns all that it prints."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    result = run("cmake", *arguments, PATH=path)
    log = result.out + result.err
    assert (result.status != 0) == fails, log
    return log


def project(folder):
    module = opforge("--cmake-dir").out.strip()
    write(folder / "CMakeLists.txt", PROJECT.format(module=module, torch=TORCH))
    return write(folder / "my ops.yaml", OPERATORS)


def compiled(log):
    return {Path(line).name.partition(".")[0] for line in log.splitlines() if "Building CXX object" in line}


@GENERATORS
def test_a_build_follows_the_yaml(tmp_path, generator):
    operators, folder = project(tmp_path / "a project"), tmp_path / "a build"
    cmake("-S", operators.parent, "-B", folder, "-G", generator)

    def build(fails=False):
        return cmake("--build", folder, "--parallel", "2", fails=fails)

    def is_idle():
        log = build()
        return RAN not in log and "Configuring" not in log and not compiled(log)

    first = compiled(build())
    assert {"RegisterCPU", "RegisterSchema"} <= first
    assert "RegisterCUDA" not in first
    assert is_idle()

    operators.touch()
    log = build()
    assert (log.count(RAN), compiled(log), "Configuring" in log) == (1, set(), False)
    assert is_idle()
    assert is_idle()

    edit(operators, "twice_cuda", "twice_gpu")
    assert compiled(build()) == set()

    # A new key adds a source file, and the same build must compile it.
    operators.write_text(OPERATORS + SPARSE)
    assert {"RegisterSparseCPU", "RegisterSchema"} <= compiled(build())
    assert "twice_sparse" in next(folder.rglob("RegisterSparseCPU.cpp.o")).read_text()
    assert is_idle()

    (folder / "toy_generated/toy/RegisterSparseCPU.cpp").unlink()
    assert compiled(build()) == {"RegisterSparseCPU"}

    operators.write_text(OPERATORS.replace("CPU:", "CUP:"))
    for _ in range(2):
        assert "my ops.yaml:3:5: error: unknown dispatch key 'CUP'" in build(fails=True)

    operators.write_text(OPERATORS)
    assert "RegisterSchema" in compiled(build())
    assert not (folder / "toy_generated/toy/RegisterSparseCPU.cpp").exists()
    assert is_idle()


@GENERATORS
def test_a_small_library_is_one_translation_unit(tmp_path, generator):
    operators = project(tmp_path / "a project")
    edit(operators.with_name("CMakeLists.txt"), " UNITY OFF", "")
    cmake("-S", operators.parent, "-B", "a build", "-G", generator)
    assert compiled(cmake("--build", "a build")) == {"Unity"}
    assert compiled(cmake("--build", "a build")) == set()

    operators.write_text(OPERATORS + SPARSE)
    assert compiled(cmake("--build", "a build")) == {"Unity"}
    text = next(tmp_path.rglob("Unity.cc.o")).read_text()
    assert ("twice_sparse" in text, "twice_cpu" in text, "twice_cuda" in text) == (True, True, False)
    (tmp_path / "a build/toy_generated/toy/Unity.cc").unlink()
    assert compiled(cmake("--build", "a build")) == {"Unity"}


def test_bad_input_stops_the_configure_step(tmp_path):
    operators = project(tmp_path / "project")
    edit(operators, "Tensor self", "Tensr self")
    assert "my ops.yaml:1:20: error" in cmake("-S", operators.parent, "-B", "build", "-G", "Ninja", fails=True)


@pytest.mark.long
def test_the_example_builds_a_library_that_torch_loads(tmp_path):
    source = shutil.copytree(ROOT / "examples/cmake", tmp_path / "example")
    edit(source / "CMakeLists.txt", "OPS ops.yaml", "OPS ops.yaml DERIVATIVES formulas.yaml HEADERS inner/rest.h")
    write(source / "formulas.yaml", FORMULAS)
    write(source / "inner/rest.h", "#pragma once\ninline double rest(double weight) { return 1 - weight; }")
    cmake("-S", source, "-B", "build", "-G", "Ninja", f"-DPython_EXECUTABLE={sys.executable}")
    cmake("--build", "build", "--parallel", "2")
    assert "no work to do" in cmake("--build", "build")
    code = """
        result = torch.ops.blend.mix(x := torch.zeros(1, requires_grad=True), torch.ones(1), 0.25)
        print(result.item(), torch.autograd.grad(result, x)[0].item())
    """
    assert in_torch("build/libblend.so", code) == ["0.25 0.75"]


@pytest.mark.long
def test_a_program_keeps_the_registrations_of_a_static_library(tmp_path):
    source = shutil.copytree(ROOT / "examples/cmake", tmp_path / "example")
    edit(source / "CMakeLists.txt", "SHARED", "STATIC")
    with open(source / "CMakeLists.txt", "a") as file:
        file.write("add_executable(main main.cpp)\ntarget_link_libraries(main PRIVATE blend torch)\n")
        file.write("target_compile_features(main PRIVATE cxx_std_20)\n")
    write(source / "main.cpp", MAIN)
    cmake("-S", source, "-B", "build", "-G", "Ninja", f"-DPython_EXECUTABLE={sys.executable}")
    cmake("--build", "build", "--parallel", "2")
    assert run("build/main").status == 0
