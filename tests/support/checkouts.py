"""A small PyTorch checkout in the working folder, for the tests of `opforge torchgen`."""

from pathlib import Path

from support.commands import opforge
from support.files import snapshot, write
from support.installed_torch import make_aten

OUT = Path("build/aten/src/ATen")
SHIMS = Path("torch/csrc/inductor/aoti_torch/generated")
UPDATE_SHIMS = "--update-aoti-c-shim"
OPERATORS = """\
- func: zap(Tensor self, int times=1) -> Tensor
  dispatch:
    CPU: zap_cpu
    CUDA: zap_cuda
    XPU: zap_xpu

- func: mix.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  dispatch:
    CPU, CUDA: mix_out

- func: mix(Tensor self, Tensor other) -> Tensor
  structured_delegate: mix.out
"""
SHIM_LISTS = """\
inductor_fallback_ops: dict[str, dict] = {
    "aten.zap.default": {},
    "aten.mix.out": {"since": "TORCH_VERSION_2_10_0"},
}
aten_shimified_ops = {"aten.mix.default": {}}
"""


def make_checkout(version="2.13.0a0", operators=OPERATORS):
    """Makes the checkout, and returns the path of native_functions.yaml."""
    write(Path("version.txt"), version + "\n")
    write(Path("torchgen/aoti/fallback_ops.py"), SHIM_LISTS)
    return make_aten(Path("aten/src/ATen"), operators)


def torchgen(*flags):
    """Runs `opforge torchgen`, which must succeed, and returns its JSON summary."""
    result = opforge("torchgen", *flags, "--json")
    assert result.status == 0, result.err
    return result.json


def refused(*flags, status=1):
    """Runs `opforge torchgen`, which must fail with this status, and returns its standard error."""
    result = opforge("torchgen", *flags)
    assert result.status == status, result
    return result.err


def shim_headers():
    """Returns the bytes of each of the checkout's shim headers, by name."""
    return {name: data for name, data in snapshot(SHIMS).items() if name.endswith(".h")}
