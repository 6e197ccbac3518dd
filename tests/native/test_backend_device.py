"""The example device, built and run, with more operators beside it to compare the generated variants with CPU's."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import generate, opforge, spawn
from support.files import write
from support.marks import needs
from support.paths import ROOT

pytestmark = [pytest.mark.compiles, needs("g++")]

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
OWN = {
    "torch.ops.more.current_device(x.to('toy:1')), torch.toy.current_device()": ["1", "0"],
    "torch.ops.more.unguarded(x.to('toy:1'), x)": "0",
    "torch.ops.more.halves(9)": "4",
    "torch.autograd.grad(torch.ops.more.twice(x.requires_grad_()).sum(), x)[0].mean().item()": "2.0",
    "torch.inference_mode()(torch.ops.more.twice)(row).sum().item()": "18.0",
    "torch.ops.toy.swish(row.requires_grad_()).grad_fn.name().endswith('Swish>')": "True",
    "(x.to('toy:1') + 1).relu_().device.index, (x.to('toy:1') - 1).device.index": ["1", "1"],
    "[(e.record(), e.synchronize(), e.query())[2] for e in [torch.Event('toy')]]": ["True"],
    "torch.gather(v.to('toy:1'), 0, i)": "same device",
    "torch.neg(x, out=none().to('toy:1'))": "to have device",
    "x.atan2(row)": "our own meta function",
    "torch.ones(1, device='toy:2')": "no device",
}


ALL = '#include "more.cpp"\n#include "primary/RegisterPrivateUse1.cpp"\n'


def python(folder, *arguments, text=None):
    environment = os.environ | {"PYTHONPATH": str(folder)}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=environment, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")

    def build(folder, *arguments):
        result = spawn("opforge", "compile", "--cache", cache, *arguments, cwd=folder, CXXFLAGS="-O0")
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
    """One backend is in shards, which `opforge compile` makes lean. The other's one file is compiled as it stands."""
    ours, folder = Path(__file__).parent / "device", device / "second"
    generate("--backend", ours / "primary.yaml", "--out", folder / "primary", "--cache", device / "cache")
    shutil.copy(ours / "more.cpp", folder)
    shutil.copytree(device / "csrc", folder / "csrc")
    sources = (write(folder / "all.cpp", ALL), device / "build/libtoy.so")
    places = ("--out", "more", "--library", device / "libmore.so")
    build(folder, "--backend", ours / "more.yaml", "--shards", 3, *places, "--sources", *sources)
    assert len(list(folder.glob("more/.opforge/compile/lean/Register*.cpp"))) > 3
    calls = [*ACCEPTED, *REFUSED, *OWN]
    return json.loads(python(device, ours / "compare.py", text=json.dumps(calls)))


def test_the_example_trains_a_model_as_cpu_does(device):
    for path in (ROOT / "examples/device").rglob("*.*"):
        if path.suffix in (".cpp", ".h", ".yaml", ".py") and "build" not in path.relative_to(ROOT).parts:
            assert (device / path.relative_to(ROOT / "examples/device")).read_bytes() == path.read_bytes()
    assert "as on the CPU" in python(device, "train.py")


@pytest.mark.parametrize("call", ACCEPTED)
def test_the_device_does_what_cpu_does(outcomes, call):
    assert "result" in outcomes[call]["cpu"]
    assert outcomes[call]["toy"] == outcomes[call]["cpu"]


@pytest.mark.parametrize("call", REFUSED)
def test_the_device_refuses_what_cpu_refuses_and_writes_nothing(outcomes, call):
    assert "error" in outcomes[call]["cpu"]
    assert REFUSED[call] in outcomes[call]["toy"]["error"]
    assert outcomes[call]["toy"]["after"] == outcomes["x @ x"]["cpu"]["after"]


@pytest.mark.parametrize("call", OWN)
def test_guards_checks_and_custom_operators(outcomes, call):
    found = outcomes[call]["toy"]
    assert OWN[call] in found["error"] if "error" in found else found["result"] == OWN[call]


def test_the_starter_library_builds_and_runs(tmp_path, build):
    assert opforge("init", "ops", "--name", "signal2").status == 0
    build(tmp_path)
    assert "signal2: the operators give the right results" in python(tmp_path, "check.py")
