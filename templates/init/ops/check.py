"""Loads what `opforge compile` has built, and compares its operators with the same sums in torch."""

from pathlib import Path

import torch

torch.ops.load_library(Path(__file__).parent / "build" / "libtoy.so")

x, y = torch.randn(2, 3), torch.randn(2, 3)
torch.testing.assert_close(torch.ops.toy.scale_add(x, y), 2 * x + y)
torch.testing.assert_close(torch.ops.toy.scale_add(x, y, 0.5), 0.5 * x + y)
torch.autograd.gradcheck(torch.ops.toy.root_mean_square, x.double().requires_grad_())
print("toy: the operators give the right results")
