"""Keeping objects with the real headers: in CMake builds through the launcher, and in `opforge compile`."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import keep_sweep
from support.commands import opforge, output_of, run
from support.files import edit, write
from support.installed_torch import NATIVE_FUNCTIONS, TORCH, make_aten
from support.launching import LAUNCHER, launch
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("g++", "cmake", "make")]
QUICK_COMPILER = shutil.which("clang++") or "g++"
NEW_METHOD = "\n- func: novel(Tensor self) -> Tensor\n  variants: function, method\n"
PROJECT = """
    cmake_minimum_required(VERSION 3.20)
    project(mine CXX)
    add_library(mine STATIC methods.cpp probing.cpp)
    target_compile_features(mine PRIVATE cxx_std_20)
    target_include_directories(mine PRIVATE "made here")
    target_include_directories(mine SYSTEM PRIVATE "{torch}/include")
"""


@pytest.mark.parametrize(
    ("build_tool", "compiler", "generator"),
    [
        ("Ninja", "g++", ["generate", "--aten", "aten", "--out", "made here"]),
        ("Unix Makefiles", QUICK_COMPILER, ["torchgen", "-s", "aten", "-d", "made here/ATen", "--generate", "headers"]),
    ],
)
def test_a_new_method_recompiles_only_the_source_that_names_it(build_tool, compiler, generator):
    def build():
        path = f"{LAUNCHER.parent}{os.pathsep}{os.environ['PATH']}"
        result = run("cmake", "--build", "build", OPFORGE_EXPLAIN="1", PATH=path)
        assert result.status == 0, result.out + result.err
        return sorted(re.findall(r"opforge-launcher: (\w+) \S*/(\w+)\.cpp", result.out + result.err))

    operators = make_aten(Path("aten"))
    write(Path("CMakeLists.txt"), PROJECT.format(torch=TORCH))
    for name in ("methods.cpp", "probing.cpp"):
        write(Path(name), keep_sweep.SOURCES[name].replace("novel1", "novel"))
    assert opforge(*generator).status == 0
    settings = (f"-DCMAKE_CXX_COMPILER={compiler}", f"-DCMAKE_CXX_COMPILER_LAUNCHER={LAUNCHER}")
    output_of("cmake", "-B", "build", "-G", build_tool, *settings, PATH=f"{LAUNCHER.parent}:{os.environ['PATH']}")
    assert build() == [("compiling", "methods"), ("compiling", "probing")]

    write(operators, NATIVE_FUNCTIONS + NEW_METHOD)
    if generator[0] == "generate":
        forecast = opforge("explain", *generator[1:], "--build", "build", "--json").json
        assert forecast["keep"] == ["methods.cpp"]
        assert forecast["recompile"] == {"probing.cpp": "it names 'novel', whose declaration changes"}
    assert opforge(*generator).status == 0
    write(operators, NATIVE_FUNCTIONS + NEW_METHOD + NEW_METHOD.replace("novel", "novel_too"))
    assert opforge(*generator).status == 0
    assert build() == [("compiling", "probing"), ("keeping", "methods")]
    assert build() == []

    edit(operators, "novel_too(Tensor self)", "novel_too(Tensor self, int count)")
    assert opforge(*generator).status == 0
    assert build() == [("keeping", "methods"), ("keeping", "probing")]


def test_a_new_operator_of_backend_stubs_keeps_the_kernels():
    backend = write(Path("backend.yaml"), "backend: XLA\ncpp_namespace: xla\nsupported:\n  - abs\n")
    kernel = "at::Tensor xla::XLANativeFunctions::abs(const at::Tensor& self) { return self; }"
    source = write(Path("a.cpp"), f"#include <XLANativeFunctions.h>\n{kernel}\n")
    command = (QUICK_COMPILER, "-std=c++20", "-Iout", "-isystem", TORCH / "include")
    for is_kept in (False, True):
        assert opforge("backend-stubs", "-s", backend, "-o", "out").status == 0
        assert launch(source, *command).is_kept == is_kept
        write(backend, backend.read_text() + "  - neg\n")


@pytest.mark.long
def test_a_new_operator_in_the_starter_recompiles_none_of_its_other_sources(monkeypatch):
    monkeypatch.setenv("CXX", QUICK_COMPILER)
    monkeypatch.setenv("CXXFLAGS", "-O0")
    assert opforge("init", "backend", ".", "--name", "toy").status == 0
    assert opforge("compile").status == 0
    edit(Path("backend.yaml"), "supported:\n", "supported:\n  - neg\n")
    kernel = "at::Tensor toy::Kernels::neg(const at::Tensor& self) { return upload(host(self).neg()); }\n"
    write(Path("csrc/kernels.cpp"), Path("csrc/kernels.cpp").read_text() + kernel)

    forecast = opforge("explain", "--json").json
    report = opforge("compile", "--json").json
    assert sorted(report["compiled"]) == list(forecast["recompile"]) == ["RegisterPrivateUse1.cpp", "csrc/kernels.cpp"]
    assert "csrc/memory.cpp" in report["kept"] and sorted(report["kept"]) == forecast["keep"]
    assert opforge("compile", "--json").json["kept"] == []


def test_a_few_random_edits():
    """tests/slow/kept_objects.py makes hundreds."""
    counts = keep_sweep.sweep(0, 6, QUICK_COMPILER, sources=("methods.cpp", "kernels.cpp"))
    assert counts["kept"] >= 3
