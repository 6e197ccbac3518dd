"""Each operator is compared with the same sums in torch, on each device that is present."""

import pytest
import torch
import toy

#: Each operator, with its number of tensors and a function that it must agree with.
OPERATORS = {
    "scale_add": (2, lambda x, y: 2 * x + y),
    "root_mean_square": (1, lambda x: x.square().mean().sqrt()),
}
pytestmark = [
    pytest.mark.parametrize("name", OPERATORS),
    pytest.mark.parametrize("device", ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]),
]


def inputs(name, device, rows=3):
    count, _ = OPERATORS[name]
    return tuple(torch.randn(rows, 4, dtype=torch.double, device=device, requires_grad=True) for _ in range(count))


def test_values(name, device):
    _, reference = OPERATORS[name]
    tensors = inputs(name, device)
    torch.testing.assert_close(getattr(toy, name)(*tensors), reference(*tensors))


def test_gradients(name, device):
    assert torch.autograd.gradcheck(getattr(toy, name), inputs(name, device))


def test_registrations(name, device):
    torch.library.opcheck(getattr(torch.ops.toy, name).default, inputs(name, device))


def test_one_compile_serves_every_size(name, device):
    torch.compiler.reset()
    function = getattr(toy, name)
    compiled = torch.compile(function, backend="aot_eager", dynamic=True, fullgraph=True)
    compiled(*inputs(name, device))
    with torch.compiler.set_stance("fail_on_recompile"):
        tensors = inputs(name, device, rows=7)
        torch.testing.assert_close(compiled(*tensors), function(*tensors))
