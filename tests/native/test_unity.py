"""A library's Unity.cc, in a build of the user's own."""

import shutil

import pytest
from support.commands import generate, output_of
from support.installed_torch import TORCH, in_torch
from support.marks import needs
from support.paths import ROOT
from support.plain_compiler import TORCH_FLAGS

pytestmark = [pytest.mark.compiles, needs("g++")]
EXAMPLE = ROOT / "examples/signal"
COMPILER = (shutil.which("clang++") or "g++", "-std=c++20", "-Iout", *TORCH_FLAGS)


@pytest.mark.long
def test_it_stands_for_all_the_sources_even_in_shards():
    generate("--ops", EXAMPLE / "ops.yaml", "--out", "out", "--shards", "3")
    sources = ("out/dsp/Unity.cc", EXAMPLE / "kernels.cpp")
    libraries = (f"-L{TORCH}/lib", "-ltorch_cpu", "-lc10", "-Wl,--no-undefined")
    output_of(*COMPILER, "-shared", "-fPIC", *sources, *libraries, "-o", "libdsp.so")
    code = """
        x = torch.tensor([-2.0, 4.0])
        print(torch.ops.dsp.soft_threshold_(x.clone()).tolist(), torch.ops.dsp.ema(x, 0.5, out=torch.empty(0)).tolist())
        print(torch.ops.dsp.soft_threshold(x.to("meta")).device, torch.ops.dsp.rms(torch.ones(2)).item())
    """
    assert in_torch("./libdsp.so", code) == ["[-1.5, 3.5] [-2.0, 1.0]", "meta 1.0"]


def test_no_generated_source_includes_all_of_atens_operators(tmp_path):
    generate("--ops", EXAMPLE / "ops.yaml", "--out", "out")
    headers = output_of(*COMPILER, "-M", *tmp_path.glob("out/dsp/*.cpp"), "out/dsp/Unity.cc")
    assert "torch/library.h" in headers
    assert [name for name in ("native/Resize.h", "ATen/Functions.h", "ATen/NativeFunctions.h") if name in headers] == []
