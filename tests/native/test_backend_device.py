"""The example device, built and run, with more operators beside it to compare the generated variants with CPU's."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support.commands import generate, opforge, output_of, spawn
from support.cpp import include_all
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("g++")]

MORE_OPERATORS = Path(__file__).with_name("device")
#: Calls that the device and CPU both accept. device/compare.py defines the tensors and functions that they use.
ACCEPTED = """
    x.add_(row, alpha=2)
    x.add_(x)
    x.add_(n)
    x.t().relu_()
    n.int().add_(n)
    x[0].add_(x[1])
    torch.add(x, row, out=none())
    torch.add(x, row, out=v)
    torch.add(n, n, out=x)
    torch.mul(x, row, out=x)
    torch.mul(x, x, out=none(torch.float64))
    x.eq_(row)
    torch.eq(x, row, out=n)
    torch.max(x, 1, out=(none(), none(torch.long)))
    torch.sum(x, 1, out=none(torch.long))
    torch.sum(x, 0, out=x[0] * 0)
    n.int().cumsum_(1)
    torch.gather(v, 0, i, out=none())
    v.index_put_((i[:2],), row[:2])
    row.expand(2, 3).fill_(7)
    torch.arange(0, 5, 2, out=none(torch.int16))
    torch._foreach_add_([x, v], [row, v]) and None
    aten._foreach_add.List_out([row, v], [row, v], out=[x[0], v])
    aten._native_batch_norm_legit(x, None, None, row, v[:3], True, 0.5, 1e-5)
    torch._foreach_add_([v, v], [v, v]) and None
    torch._foreach_add_([x[0], x[1]], [x[1], x[0]]) and None
    torch.add(x.t(), 1, out=none()).stride()
    torch.sum(new([6e4, 6e4], torch.half), 0, out=none())
    x @ x.t()
    torch.mm(x.t(), x, out=none())
    x - row
    x.sub_(row)
    torch.sub(n, 1, out=x)
    x.atan2(x * x)
    x.atan2_(x * x)
    torch.nn.functional.hardswish(x.t(), inplace=True)
    torch.autograd.grad((x.requires_grad_() * 1).cos_().sum(), x)
    n.sin()
    x.sin_()
    torch.complex(x, x).abs()
    x.abs_()
    x.logical_and(row)
    x.logical_and_(n)
    n.floor_divide(row)
    n.floor_divide_(new(2))
    x.cummax(1)
    n.nonzero()
    torch.complex(x, x).conj().clone()
    saved(x), copy.deepcopy(x), x[x > 0], x.unfold(1, 2, 1), x[1, 1].item()
    torch.nn.functional.batch_norm(x, row, v[:3], training=True)
""".strip().split("\n    ")
#: Each call, and words from the device's error.
REFUSED = {
    "n.add_(x)": "can't be cast",
    "n.div_(n)": "can't be cast",
    "n.mul_(0.5)": "can't be cast",
    "torch.add(x, x, out=n)": "can't be cast",
    "torch.neg(x, out=none(torch.float64))": "to have dtype",
    "torch.sum(x, 1, dtype=torch.float32, out=none(torch.float64))": "to have dtype",
    "row.add_(x)": "doesn't match the broadcast shape",
    "row.add_(x[:1])": "doesn't match the broadcast shape",
    "torch.add(row, x, out=row)": "doesn't match the broadcast shape",
    "row.expand(2, 3).add_(x)": "single memory location",
    "torch.add(x, x, out=row.expand(2, 3))": "single memory location",
    "v[1:].add_(v[:-1])": "single memory location",
    "torch.neg(v[:-1], out=v[1:])": "single memory location",
    "torch.gather(v, 0, i, out=v)": "single memory location",
    "v.index_put_((i,), v)": "single memory location",
    "torch.max(x, 1, out=(none(), none()))": "to have dtype",
    "torch._foreach_add_([n, x], [x, x])": "can't be cast",
    "torch._foreach_add_([row], [x])": "doesn't match the broadcast shape",
    "torch._foreach_add_([v[1:]], [v[:-1]])": "single memory location",
    "aten._foreach_add.List_out([x, v], [x, v], out=[x])": "Expected a list of 2",
    "torch.cos(x.requires_grad_(), out=none())": "automatic differentiation",
    "x @ x": "cannot be multiplied",
    "n.sub_(x)": "can't be cast",
    "v[1:].sub_(v[:-1])": "single memory location",
    "n.sin_()": "can't be cast",
    "n.floor_divide_(x)": "can't be cast",
    "row.logical_and_(x)": "doesn't match the broadcast shape",
}
#: Calls that mean something only on the device, with the result or words from the error.
DEVICE_ONLY = {
    "torch.ops.more.current_device(x.to('toy:1')), torch.toy.current_device()": ["1", "0"],
    "torch.ops.more.unguarded(x.to('toy:1'), x)": "0",
    "torch.ops.more.halves(9)": "4",
    "torch.autograd.grad(torch.ops.more.twice(x.requires_grad_()).sum(), x)[0].mean().item()": "2.0",
    "torch.inference_mode()(torch.ops.more.twice)(row).sum().item()": "18.0",
    "torch.ops.toy.swish(row.requires_grad_()).grad_fn.name()": "'SwishBackward0'",
    "torch.autograd.gradcheck(torch.ops.toy.swish, (x.double().requires_grad_(), 1.5), check_forward_ad=True)": "True",
    "torch.autograd.gradgradcheck(torch.ops.toy.swish, (x.double().requires_grad_(), 1.5))": "True",
    "torch.func.grad(torch.func.grad(torch.ops.toy.swish))(new(0.0)).item()": "0.5",
    "torch.autograd.grad(row.requires_grad_().erf().sum(), row)[0].tolist()": ["14.0", "21.0", "28.0"],
    "torch.autograd.grad((row.requires_grad_() * 1).erf_().sum(), row)[0].tolist()": ["14.0", "21.0", "28.0"],
    "torch.func.jvp(torch.erf, (row,), (row,))[1].tolist()": ["28.0", "63.0", "112.0"],
    "row.cpu().requires_grad_().erf().grad_fn._saved_self.tolist()": ["2.0", "3.0", "4.0"],
    "torch.ops.more.step_(x.requires_grad_() * 1, row).sum().backward()": "for more::step_ is not implemented",
    "(x.to('toy:1') + 1).relu_().device.index, (x.to('toy:1') - 1).device.index": ["1", "1"],
    "[(e.record(), e.synchronize(), e.query())[2] for e in [torch.Event('toy')]]": ["True"],
    "torch.gather(v.to('toy:1'), 0, i)": "same device",
    "torch.neg(x, out=none().to('toy:1'))": "to have device",
    "torch.autocast('toy')(lambda: ((x @ x.t()).dtype, x.half().exp().dtype))()": ["torch.float16", "torch.float32"],
    "torch.ops.more.made_on(torch.device('toy:1')), torch.toy.current_device()": ["1", "0"],
    "torch.ops.more.step_(x, row)._version, row._version, torch.ops.more.step_.default.tags": ["1", "1", []],
    "x.atan2(row)": "our own meta function",
    "torch.ones(1, device='toy:2')": "no device",
}


def python(folder, script, stdin_text=None):
    """Runs a script in the project's folder, where it can import the project's modules. Returns what it prints."""
    return output_of(sys.executable, script, cwd=folder, stdin_text=stdin_text, PYTHONPATH=str(folder))


@pytest.fixture(scope="module")
def build(quick_environment):
    def build(folder, *arguments):
        result = spawn("opforge", "compile", *arguments, cwd=folder, **quick_environment)
        assert result.status == 0, result.err

    return build


@pytest.fixture(scope="module")
def device(tmp_path_factory, build):
    folder = tmp_path_factory.mktemp("device")
    assert opforge("init", "backend", folder).status == 0
    build(folder)
    return folder


@pytest.fixture(scope="module")
def outcomes(device, build):
    """Builds two more backends for the device, and returns what each call does on it and on CPU.

    One backend is in shards, which `opforge compile` makes lean. The other's one file is compiled as it stands.
    """
    folder = device / "second"
    generate("--backend", MORE_OPERATORS / "primary.yaml", "--out", folder / "primary", "--cache", device / "cache")
    shutil.copy(MORE_OPERATORS / "more.cpp", folder)
    shutil.copytree(device / "csrc", folder / "csrc")
    source = include_all(folder / "all.cpp", ["more.cpp", "primary/RegisterPrivateUse1.cpp"])
    inputs = ("--backend", MORE_OPERATORS / "more.yaml", "--sources", source, device / "build/libtoy.so")
    inputs += ("--derivatives", MORE_OPERATORS / "derivatives.yaml")
    build(folder, *inputs, "--shards", 3, "--out", "more", "--library", device / "libmore.so")
    assert len(list(folder.glob("more/.opforge/compile/lean/Register*.cpp"))) > 3
    calls = [*ACCEPTED, *REFUSED, *DEVICE_ONLY]
    return json.loads(python(device, MORE_OPERATORS / "compare.py", stdin_text=json.dumps(calls)))


def test_the_example_trains_a_model_as_cpu_does(device):
    assert "as on the CPU" in python(device, "train.py")


@pytest.mark.parametrize("call", ACCEPTED)
def test_the_device_does_what_cpu_does(outcomes, call):
    assert "result" in outcomes[call]["cpu"]
    assert outcomes[call]["toy"] == outcomes[call]["cpu"]


@pytest.mark.parametrize("call", REFUSED)
def test_the_device_refuses_what_cpu_refuses_and_writes_nothing(outcomes, call):
    assert "error" in outcomes[call]["cpu"]
    assert REFUSED[call] in outcomes[call]["toy"]["error"]
    untouched_tensors = outcomes["x @ x"]["cpu"]["after"]
    assert outcomes[call]["toy"]["after"] == untouched_tensors


@pytest.mark.parametrize("call", DEVICE_ONLY)
def test_guards_checks_and_custom_operators(outcomes, call):
    outcome = outcomes[call]["toy"]
    if "error" in outcome:
        assert DEVICE_ONLY[call] in outcome["error"]
    else:
        assert outcome["result"] == DEVICE_ONLY[call]
