"""The doit tasks run the same build as the command."""

import shutil
from pathlib import Path

import pytest
from support.commands import generate, spawn
from support.files import edit, snapshot, write
from support.installed_torch import make_aten, torch_entries
from support.paths import ROOT

VARIABLES = ("aten=aten", "out=out")


@pytest.fixture(autouse=True)
def operators(isolated):
    shutil.copy(ROOT / "dodo.py", "dodo.py")
    return make_aten(Path("aten"), torch_entries("add", "nonzero"))


def assert_equals_the_commands():
    generate("--aten", "aten", "--out", "command")
    assert snapshot("out") == snapshot("command")


def test_generate_edit_and_clean(operators):
    assert spawn("doit", "generate", *VARIABLES).out.startswith("2 families rendered")
    assert spawn("doit", *VARIABLES).out.startswith("0 families rendered, 0 files written, 0 removed")
    edit(operators, "CUDA: nonzero_cuda", "CUDA: renamed")
    assert "1 family rendered, 2 files written, 0 removed, keys affected: CUDA" in spawn("doit", *VARIABLES).out
    assert_equals_the_commands()
    write(Path("out/mine.txt"), "mine")
    assert spawn("doit", "clean", *VARIABLES).status == 0
    assert [path.name for path in Path("out").iterdir()] == ["mine.txt"]


def test_the_graph_is_listed():
    names = {line.split()[0] for line in spawn("doit", "list", "--all", *VARIABLES).out.splitlines()}
    assert {"parse", "group", "index", "emit:CPU", "emit:CUDA", "emit:shared", "generate", "compile"} <= names
    assert len(names) < 100


def test_one_keys_task_writes_only_that_key_and_leaves_nothing_stale(operators):
    assert spawn("doit", "emit:CPU", *VARIABLES).status == 0
    files = [path for path, data in snapshot("out").items() if data]
    assert files and all(path.startswith("ATen/RegisterCPU_") for path in files)
    operators.write_text(torch_entries("abs"))
    assert spawn("doit", *VARIABLES).status == 0
    assert_equals_the_commands()


@pytest.mark.parametrize("runner", ["process", "thread"])
def test_parallel_doit_gives_the_same(runner):
    assert spawn("doit", "run", "-n", "2", "-P", runner, *VARIABLES).status == 0
    assert_equals_the_commands()


def test_bad_input_has_its_place_and_no_traceback(operators):
    operators.write_text("- func: zap(Tensor self) -> Tenser\n")
    result = spawn("doit", *VARIABLES)
    assert result.status != 0
    assert result.err.count("native_functions.yaml:1:29: error: unknown type 'Tenser'") == 1
    assert "Traceback" not in result.out + result.err


def test_a_misspelt_variable_is_an_error():
    result = spawn("doit", "generate", "aten=aten", "otu=out")
    assert result.status != 0
    assert "unknown variable 'otu'" in result.err and "did you mean 'out'?" in result.err
