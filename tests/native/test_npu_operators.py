"""What op-plugin's custom operators become, compiled and called. Their kernels here are for every device."""

import sys
from pathlib import Path

import pytest
from support.commands import output_of, spawn
from support.files import write
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("g++")]

PLUGIN = """\
all_version: [v2.13]
custom:
  - func: npu_pair.out(Tensor self, float by=2, *, Tensor(a!) low, Tensor(b!) high) -> (Tensor(a!), Tensor(b!))
    op_api: all_version
    dispatch: {CompositeExplicitAutograd: npu_pair_out}
  - func: npu_high(Tensor self) -> Tensor
    op_api: all_version
    dispatch: {CompositeExplicitAutograd: npu_high}
"""
KERNELS = """\
#include <CustomFunctions.h>

namespace op_plugin {
std::tuple<at::Tensor&, at::Tensor&> npu_pair_out(
    const at::Tensor& self, double by, at::Tensor& low, at::Tensor& high) {
  return {low.copy_(self - by), high.copy_(self + by)};
}
at::Tensor npu_high(const at::Tensor& self) {
  at::Tensor low = self.clone(), high = self.clone();
  return std::get<1>(at_npu::native::custom_ops::npu_pair_out(self, 5, low, high));
}
}
// torch_npu's tree has this kernel, which no file lists.
namespace at_npu::native {
at::Tensor quantized_flip(const at::Tensor& self, at::IntArrayRef) { return self; }
}
"""
CALLS = """\
import torch
torch.ops.load_library("libnpu.so")
low, high = torch.zeros(1), torch.zeros(1)
torch.ops.npu.npu_pair(input=torch.ones(1), out=[low, high])
print(low.item(), high.item(), torch.ops.npu.npu_high(input=torch.ones(1)).item())
"""


@pytest.mark.long
def test_several_outs_are_one_list_and_self_is_called_input():
    write(Path("a.yaml"), "backend: NPU\ncpp_namespace: at_npu::native\nreuse_shared: []\n")
    inputs = ["--backend", "a.yaml", "--backend", write(Path("b.yaml"), PLUGIN)]
    sources = ["--sources", write(Path("kernels.cpp"), KERNELS), "--library", "libnpu.so"]
    result = spawn("opforge", "compile", *inputs, *sources, CXXFLAGS="-O0")
    assert result.status == 0, result.err
    assert output_of(sys.executable, "-c", CALLS).split() == ["-1.0", "3.0", "6.0"]
