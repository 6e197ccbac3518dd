"""Functionalize kernels, view replay, the vmap plumbing and ufuncs: ATen's outputs beyond the dispatch keys."""

import re

import pytest
from support.installed_torch import generate_aten, torch_entries
from support.samples import ufunc


def kernels(out):
    return "".join(path.read_text() for path in sorted(out.glob("RegisterFunctionalization*.cpp")))


def test_kernels_that_aten_writes_by_hand_are_left_alone(tmp_path):
    text = kernels(generate_aten(tmp_path, torch_entries("lift", "lift_fresh", "resize", "set", "narrow")))
    registered = set(re.findall(r'm\.impl\("([^"]+)"', text))
    assert {"set_.source_Storage", "narrow", "narrow_copy.out"} <= registered
    assert registered.isdisjoint(["lift.out", "lift_fresh", "resize_", "resize.out", "set_.source_Tensor"])


@pytest.mark.parametrize(
    ("version", "owns", "replays_one"), [("2.13", False, False), ("2.14", True, False), ("2.15", True, True)]
)
def test_view_metas_follow_the_release(tmp_path, version, owns, replays_one):
    out = generate_aten(tmp_path, torch_entries("unbind", "slice_inverse"), "--torch-version", version)
    assert ("  at::Tensor src;" if owns else "  const at::Tensor & src;") in (out / "ViewMetaClasses.h").read_text()
    source = (out / "ViewMetaClasses.cpp").read_text()
    assert ("select_int::call" in source) == replays_one
    assert ("[out_index]" in source) != replays_one


@pytest.mark.parametrize("version", ["2.15", "2.16"])
def test_an_out_keeps_its_strides_from_2_16(tmp_path, version):
    entry = "- func: _grouped_mm(Tensor self) -> Tensor\n  dispatch: {CPU: grouped}\n  autogen: _grouped_mm.out\n"
    text = kernels(generate_aten(tmp_path, entry, "--torch-version", version))
    assert ("opforge_inner_out.sym_strides()" in text) == (version == "2.16")


def test_rocm_ufuncs_include_the_hip_loops(tmp_path):
    source = (generate_aten(tmp_path, ufunc("zap (Float)"), "--rocm") / "UfuncCUDA_zap.cu").read_text()
    assert "#include <ATen/native/hip/Loops.cuh>" in source
