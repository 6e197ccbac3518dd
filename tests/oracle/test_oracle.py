"""The same interface as torchgen's. tests/slow/against_torchgen.py runs every mode on the whole of each input."""

import gc
import re
from pathlib import Path

import pytest
from support import oracle
from support.checkouts import refused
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


def test_atens_autograd_code_has_torchgens_registrations_nodes_and_declarations(tmp_path, seldom_collected):
    compared, differences = oracle.compare_autograd(tmp_path, ATEN)
    assert (compared > 9000, differences) == (True, [])


def compare(source, flags):
    theirs = oracle.run("torchgen.gen", Path("theirs"), source, flags)
    compared, differences = oracle.compare_runs(theirs, oracle.run("opforge torchgen", Path("ours"), source, flags))
    assert differences == []
    return compared


@pytest.mark.parametrize("mode", oracle.MODES)
def test_each_mode_has_torchgens_files_lists_and_interface(tmp_path, mode):
    make_aten(tmp_path / "ATen", oracle.subset())
    assert compare(tmp_path / "ATen", oracle.MODES[mode]) > 500


@needs_data
def test_an_out_of_tree_xpu_builds_command_line(tmp_path):
    make_aten(tmp_path / "yaml", "")
    for name in ("native_functions.yaml", "tags.yaml"):
        (tmp_path / "yaml/native" / name).write_bytes((DATA / "ipex/native" / name).read_bytes())
    assert compare(tmp_path / "yaml", oracle.XPU_BUILD) > 200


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
    differences = "\n".join(oracle.compare_runs(ours, spoilt)[1])
    assert all(word in differences for word in ("native::nonzero_cpu", "at::cuda::addmm_out", "cuda_all.cmake differs"))


def test_every_flag_of_torchgen_is_known_in_both_spellings():
    source = (ATEN.parent.parent / "gen.py").read_text().partition("def main()")[2]
    theirs = set(re.findall(r'^ +"(--[\w-]+)",$', source, re.M))
    assert len(theirs) > 20
    for flag in theirs:
        for spelt in (flag, "--" + flag[2:].replace("-", "_")):
            assert f"'{spelt}'" not in refused(spelt, "--stop", status=2)
    assert "'--mpx'" in refused("--mpx", "--stop", status=2)
