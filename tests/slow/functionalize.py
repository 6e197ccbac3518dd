"""Runs OpInfo's samples under torch.func.functionalize on the stock wheel, then with our kernels over it, and compares.

    python tests/slow/functionalize.py              build the Functionalize key at -O0, and run every operator
    python tests/slow/functionalize.py --library FILE --out DIR --operators add split

Each sample runs in place, with `out=`, and as a function whose result is then mutated, with views kept and removed.
The results, the inputs afterwards, the errors and the calls that come out of functionalization must all be the same.
view_support.cpp supplies what the wheel does not export for views. The ViewMeta classes in use are the wheel's.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import opinfo
import torch
from comparison import before_and_after
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.calls.append(str(function))
        return function(*args, **(kwargs or {}))


def then_mutated(function):
    """If the result is a view, its base has to follow."""

    def run(*arguments, **keywords):
        results = [leaf for leaf in pytree.tree_leaves(function(*arguments, **keywords)) if torch.is_tensor(leaf)]
        if results and results[-1].layout == torch.strided:
            results[-1].mul_(2)
        return results

    return run


def attempt(function, sample, with_values, remove="mutations", **extra):
    recorder = Recorder()

    def run(*arguments, **keywords):
        with recorder:
            result = torch.func.functionalize(function, remove=remove)(*arguments, **keywords)
        return [result, [leaf for leaf in pytree.tree_leaves((arguments, keywords)) if torch.is_tensor(leaf)]]

    return (*opinfo.attempt(run, sample, opinfo.copy, with_values, **extra)[1], hash(tuple(recorder.calls)))


def outcomes(info, limit):
    supported = info.supported_dtypes("cpu")
    values = not opinfo.UNSETTLED.search(info.name)
    for dtype in [torch.float32] if torch.float32 in supported else sorted(supported, key=str)[:1]:
        torch.manual_seed(0)
        samples = list(info.sample_inputs("cpu", dtype))
        for n, sample in enumerate(samples[:: max(1, len(samples) // limit) if limit else 1]):
            if any(torch.is_tensor(leaf) and leaf.layout != torch.strided for leaf in pytree.tree_leaves(sample.input)):
                continue
            for remove in ("mutations", "mutations_and_views"):
                yield ("result mutated", n, remove), attempt(then_mutated(info.op), sample, values, remove)
            if info.inplace_variant:
                yield ("in-place", n), attempt(info.inplace_variant, sample, values)
            if info.supports_out and (result := opinfo.attempt(info.op, sample, opinfo.copy, False)[0]) is not None:
                result = tuple(result) if isinstance(result, tuple) else result
                for shape in ("fitting", "empty", "other dtype"):
                    out = opinfo.map_tensors(lambda like, shape=shape: out_tensor(like, shape), result)
                    yield ("out=", n, shape), attempt(info.op, sample, values, out=out)


def out_tensor(like, shape):
    dtype = torch.float64 if shape == "other dtype" and like.is_floating_point() else like.dtype
    return torch.zeros(0 if shape == "empty" else like.shape, dtype=dtype)


def active_kernels(out):
    """How many of the kernels in the files under `out` the dispatcher uses, and which it does not."""
    ours, stock = 0, []
    for source in out.glob("ATen/RegisterFunctionalization*.cpp"):
        for name in re.findall(r'm\.impl\("([^"]+)"', source.read_text()):
            place = re.search(r"^Functionalize: registered at (\S+)", torch._C._dispatch_dump(f"aten::{name}"), re.M)
            if place and source.name in place[1] and "/build/aten/src/" not in place[1]:
                ours += 1
            else:
                stock.append(name)
    return ours, sorted(stock)


def compare(options):
    from torch.testing._internal.common_methods_invocations import foreach_binary_op_db, foreach_unary_op_db, op_db

    torch.set_num_threads(1)
    infos = [*op_db, *foreach_unary_op_db, *foreach_binary_op_db]
    infos = [info for info in infos if not options.operators or info.name in options.operators]

    def run():
        return {(i.full_name, *case): outcome for i in infos for case, outcome in outcomes(i, options.samples)}

    return {"operators": len(infos)} | before_and_after(run, lambda: active_kernels(options.out), options.library)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("build/functionalize"))
    parser.add_argument("--library", type=Path, help="one that is already built from --out")
    parser.add_argument("--operators", nargs="+", help="OpInfo's names (default: all)")
    parser.add_argument("--samples", type=int, default=0, help="take about this many per operator (default: all)")
    options = parser.parse_args()
    if options.library is None:
        options.library = options.out / ".opforge/libfunctionalize.so"
        build = ["compile", "--aten", "torch", "--keys", "Functionalize", "--out", options.out]
        build += ["--sources", Path(__file__).with_name("view_support.cpp"), "--library", options.library]
        environment = {"CXXFLAGS": "-O0"} | dict(os.environ)
        subprocess.run([sys.executable, "-m", "opforge", *build], check=True, stdout=sys.stderr, env=environment)
    warnings.simplefilter("ignore")
    report = compare(options)
    print(json.dumps(report, indent=1))
    sys.exit(bool(report["differences"]))
