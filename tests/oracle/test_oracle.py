"""The same interface as torchgen's. tests/slow/against_torchgen.py runs every mode on the whole of each input."""

import gc
from pathlib import Path

import pytest
from support import oracle
from support.commands import generate, spawn
from support.installed_torch import ATEN, make_aten
from support.marks import needs_data
from support.oracle import interface_differences
from support.paths import DATA


@pytest.fixture
def seldom_collected():
    """The collector would take half the time, walking what the comparison keeps."""
    before = gc.get_threshold()
    gc.set_threshold(1_000_000, 50, 50)
    yield
    gc.set_threshold(*before)


def test_all_of_aten_has_torchgens_interface(seldom_collected):
    flags = ("--source-path", ATEN, "--install-dir", "theirs", "--aoti-install-dir", "shims", oracle.PER_OPERATOR)
    theirs = spawn("torchgen.gen", *flags, PYTHONHASHSEED="0")
    assert theirs.status == 0, theirs.err
    assert generate("--aten", "torch", "--out", "ours")["diagnostics"] == []
    assert interface_differences("theirs", "ours/ATen") == []


def compare(source, flags):
    theirs = oracle.run("torchgen.gen", Path("theirs"), source, flags)
    compared, found = oracle.differences(theirs, oracle.run("opforge torchgen", Path("ours"), source, flags))
    assert found == []
    return compared


@pytest.mark.parametrize("mode", oracle.MODES)
def test_each_mode_has_torchgens_files_lists_and_interface(tmp_path, mode):
    make_aten(tmp_path / "ATen", oracle.subset())
    assert compare(tmp_path / "ATen", oracle.MODES[mode]) > 500


@needs_data
def test_a_vendors_command_line(tmp_path):
    make_aten(tmp_path / "yaml", "")
    for name in ("native_functions.yaml", "tags.yaml"):
        (tmp_path / "yaml/native" / name).write_bytes((DATA / "ipex/native" / name).read_bytes())
    assert compare(tmp_path / "yaml", oracle.VENDOR) > 200


def test_the_comparison_sees_a_wrong_kernel_list_and_shim(tmp_path):
    make_aten(tmp_path / "ATen", oracle.subset())
    ours = oracle.run("opforge torchgen", Path("ours"), tmp_path / "ATen", [])
    spoilt = oracle.run("opforge torchgen", Path("spoilt"), tmp_path / "ATen", [])
    for name, old, new in (
        ("out/RegisterCUDA_0.cpp", "native::nonzero_cuda", "native::nonzero_cpu"),
        ("out/aoti/c_shim_cpu.cpp", "at::cpu::addmm_out", "at::cuda::addmm_out"),
        ("lists/cuda_all.cmake", "RegisterCUDA_0", "RegisterCUDA"),
    ):
        (spoilt / name).write_text((spoilt / name).read_text().replace(old, new))
    found = "\n".join(oracle.differences(ours, spoilt)[1])
    assert all(word in found for word in ("native::nonzero_cpu", "at::cuda::addmm_out", "cuda_all.cmake differs"))
