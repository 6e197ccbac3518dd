"""What other builds rely on: the Python API, the JSON schemas, the doit tasks and the CMake module."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from surface_project import ATEN, enter_project, files_in, read, run_module, succeed, write

import opforge

SCHEMAS = ["operators.json", "backend.json", "tags.json"]
TASKS = ["parse", "group", "index", "emit", "emit:CPU", "emit:shared", "generate", "compile"]
LIST_PREFIXES = ["", "core_", "ops_", "cpu_vec_", "cuda_", "xpu_"]
DODO = 'import opforge\nglobals().update(opforge.doit_tasks(ops=["ops.yaml"], out="out"))\n'

CMAKE_PROJECT = """\
cmake_minimum_required(VERSION 3.20)
project(surface CXX)
include("${MODULES}/Opforge.cmake")

add_library(plain STATIC nothing.cpp)
opforge_generate(plain OPS ops.yaml other.yaml)

add_library(device STATIC nothing.cpp)
opforge_generate(device BACKEND backend.yaml ATEN aten OUT chosen DEVICES cpu cuda xpu OPTIONS --shards 2)
"""
CMAKE_TARGETS = ["plain_opforge", "plain_opforge_missing", "device_opforge", "opforge_reconfigure"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    enter_project(tmp_path, monkeypatch)


def doit(*arguments):
    outcome = run_module("doit", *arguments)
    assert outcome.status == 0, outcome.out + outcome.err
    return outcome.out


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_schema_is_where_editors_look_for_it(name):
    assert "$schema" in json.loads(read(f"{opforge.__path__[0]}/schemas/{name}"))


def test_doit_tasks_returns_a_namespace_with_a_configuration():
    namespace = opforge.doit_tasks()
    assert isinstance(namespace, dict)
    assert namespace["DOIT_CONFIG"]["default_tasks"] == ["generate"]
    assert "dep_file" in namespace["DOIT_CONFIG"]


def test_the_tasks_are_listed():
    write("dodo.py", DODO)
    assert set(TASKS) <= {line.split()[0] for line in doit("list", "--all").splitlines()}


def test_the_tasks_write_their_own_files_and_clean_removes_them():
    write("dodo.py", DODO)
    doit("parse", "group", "index")
    assert not files_in("out")
    doit("emit:CPU")
    assert files_in("out") == {"lab/RegisterCPU.cpp"}
    doit("emit:shared")
    assert "lab/Functions.h" in files_in("out")
    doit("clean")
    assert not files_in("out")


def test_a_user_may_choose_the_file_for_doits_state():
    write("dodo.py", DODO + 'DOIT_CONFIG["dep_file"] = "state.db"\n')
    doit()
    assert "lab/Functions.h" in files_in("out")
    assert list(Path().glob("state.db*"))


@pytest.mark.parametrize("prefix", LIST_PREFIXES)
def test_a_cmake_list_sets_the_variable_of_its_name(prefix):
    succeed("generate", *ATEN, "--dry-run", "-o", "lists/files.cmake")
    assert read(f"lists/{prefix}files.cmake").split()[:2] == ["set(", f"{prefix}files"]


@pytest.mark.skipif(not all(map(shutil.which, ["cmake", "make", "c++"])), reason="needs cmake, make and c++")
def test_the_cmake_module():
    write("CMakeLists.txt", CMAKE_PROJECT)
    write("run-opforge", f'#!/bin/sh\nexec "{sys.executable}" -m opforge "$@"\n')
    Path("run-opforge").chmod(0o755)
    variables = [f"-DMODULES={succeed('--cmake-dir').strip()}", f"-DOPFORGE_EXECUTABLE={Path('run-opforge').resolve()}"]
    for arguments in (
        ["-S", ".", "-B", "build", "-G", "Unix Makefiles", *variables],
        ["--build", "build", "--target", *CMAKE_TARGETS],
    ):
        done = subprocess.run(["cmake", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert {"lab/Functions.h", "annex/Functions.h"} <= files_in("build/plain_generated")
    assert "RegisterPrivateUse1_support.cpp" in files_in("build/chosen")
