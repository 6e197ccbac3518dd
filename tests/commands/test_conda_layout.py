"""conda-forge's torch keeps its headers and libraries in the environment, outside the Python package."""

import os
import sys

import pytest
from support.commands import opforge, output_of
from support.files import write
from support.installed_torch import TORCH
from support.marks import needs

PROJECT = """
    cmake_minimum_required(VERSION 3.20)
    project(toy CXX)
    include("{module}/Opforge.cmake")
    opforge_find_torch("{python}")
    get_target_property(folders opforge::torch INTERFACE_INCLUDE_DIRECTORIES)
    message(STATUS "headers in ${{folders}};")
"""


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """The wheel's headers, laid out as conda does. Nothing is linked, so the libraries are empty."""
    root = tmp_path.resolve() / "environment"
    package = write(root / "lib/python/site-packages/torch/__init__.py", "").parent
    (root / "include").symlink_to(TORCH / "include")
    (package / "include").mkdir()
    (package / "lib").mkdir()
    for name in ("libtorch_cpu.so", "libc10.so"):
        (package / "lib" / name).symlink_to(os.path.relpath(write(root / "lib" / name, ""), package / "lib"))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    return root


def test_compile_finds_the_headers(environment):
    program = "from opforge.compile.toolchain import find_torch; print(find_torch().headers)"
    assert output_of(sys.executable, "-c", program).strip() == str(environment / "include")


@needs("cmake", "make", "c++")
def test_the_cmake_module_finds_the_headers(environment, tmp_path):
    module = opforge("--cmake-dir").out.strip()
    write(tmp_path / "CMakeLists.txt", PROJECT.format(module=module, python=sys.executable))
    assert f"headers in {environment / 'include'};" in output_of("cmake", "-S", ".", "-B", "build")
