"""The drop-in as Bazel and Buck run it: with aten/src/ATen and nothing else, and without torch."""

import shutil
from pathlib import Path

import pytest
from support.commands import opforge
from support.files import edit
from support.installed_torch import ATEN

from opforge.system import observations

OPERATORS = Path("aten/src/ATen/native/native_functions.yaml")
SHIM_LISTS = ATEN.parent.parent / "aoti/fallback_ops.py"


@pytest.fixture(autouse=True)
def sandbox(isolated, monkeypatch):
    shutil.copytree(ATEN, "aten/src/ATen")
    find = observations.installed_package
    monkeypatch.setattr(
        observations, "installed_package", lambda name: None if name.startswith("torch") else find(name)
    )


def test_the_operators_tell_the_release_and_a_flag_names_the_shims():
    shims = ["--aoti_install_dir", "shims", "--fallback-ops", SHIM_LISTS]
    result = opforge("torchgen", "--install_dir", "out", *shims)
    assert result.status == 0, result.err
    assert "aoti_torch_cpu_addmm_out" in Path("shims/c_shim_cpu.cpp").read_text()
    # torch 2.16 has the standard string_view, and 2.13 has its own.
    assert "c10::string_view" in Path("out/Functions.h").read_text()


def test_shims_that_the_build_has_asked_for_are_never_left_out():
    result = opforge("torchgen", "--install_dir", "out", "--aoti_install_dir", "shims")
    assert result.status == 1
    assert "name that file with --fallback-ops" in result.err
    assert not Path("out").exists()


def test_a_folder_between_two_releases_needs_the_flag():
    edit(OPERATORS, "- func: abs(", "- func: linalg_polar(Tensor self) -> Tensor\n\n- func: abs(")
    result = opforge("torchgen", "--dry-run")
    assert result.status == 1
    assert "say which release it belongs to with --torch-version" in result.err
    assert opforge("torchgen", "--dry-run", "--torch-version", "2.13").status == 0
