"""Runs PyTorch's OpInfo samples on the stock wheel, then again with our kernels loaded over it, and compares.

    python tests/slow/opinfo.py                  build the six keys, and run every operator
    python tests/slow/opinfo.py --library FILE --out DIR --every 10

Each sample runs as a function, in place, with `out=` and on meta tensors, and each of OpInfo's error inputs runs too.
All of it runs once more with boxed calls, which enter a kernel by another way.
Values must be equal bit for bit, as must sizes, strides and dtypes, and the type and text of an error.
"""

import argparse
import json
import re
import subprocess
import sys
import warnings
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import torch
from comparison import before_and_after
from support.samples import OPINFO_KEYS
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

#: Their values differ between two runs of the stock wheel, so only their layout is compared.
UNSETTLED = re.compile(r"empty|resize|lstsq")
#: Under a dispatch mode, which is how calls get boxed, the stock wheel leaves its out tensor unwritten.
UNSETTLED_WHEN_BOXED = "linalg.matrix_rank"


def describe(value, with_values):
    if isinstance(value, (tuple, list)):
        return [describe(item, with_values) for item in value]
    if not isinstance(value, torch.Tensor):
        return repr(value)
    strided = value.layout == torch.strided
    layout = (value.device.type, value.dtype, value.layout, tuple(value.shape), value.stride() if strided else ())
    if value.is_meta or not with_values:
        return layout
    dense = (value if strided else value.to_dense()).detach().resolve_conj().resolve_neg()
    return layout, hash(
        dense.reshape(-1).clone(memory_format=torch.contiguous_format).view(torch.uint8).numpy().tobytes()
    )


def attempt(function, sample, convert, with_values, **extra):
    """The result, and the outcome to compare."""
    try:
        first, arguments, keywords = map_tensors(convert, (sample.input, sample.args, dict(sample.kwargs)))
        if convert is to_meta and "device" in keywords:
            keywords["device"] = "meta"
        torch.manual_seed(0)
        result = function(first, *arguments, **keywords, **extra)
        return result, ("result", describe(result, with_values))
    except Exception as error:
        # An internal assertion names its source file, and an unsupported key lists every kernel's.
        text = re.sub(r"registered at \S+|FAILED at \S+|0x[0-9a-f]+", "", str(error))
        return None, ("error", type(error).__name__, text)


def map_tensors(function, value):
    return pytree.tree_map_only(torch.Tensor, function, value)


def copy(tensor):
    return tensor.clone()


def same(value):
    return value


def to_meta(tensor):
    return tensor.to("meta")


def outcomes(info, wrap):
    function = wrap(info.op)
    supported = info.supported_dtypes("cpu")
    dtypes = [dtype for dtype in (torch.float32, torch.int64) if dtype in supported] or sorted(supported, key=str)[:1]
    values = not UNSETTLED.search(info.name) and (wrap is same or info.name != UNSETTLED_WHEN_BOXED)
    for dtype in dtypes:
        torch.manual_seed(0)
        for n, sample in enumerate(list(info.sample_inputs("cpu", dtype))):
            result, outcome = attempt(function, sample, same, values)
            yield ("functional", dtype, n), outcome
            yield ("meta", dtype, n), attempt(function, sample, to_meta, values)[1]
            if info.inplace_variant:
                yield ("in-place", dtype, n), attempt(wrap(info.inplace_variant), sample, copy, values)[1]
            if info.supports_out and result is not None:
                for shape, like in (("fitting", torch.zeros_like), ("empty", lambda tensor: tensor.new_zeros(0))):
                    try:
                        out = map_tensors(like, tuple(result) if isinstance(result, tuple) else result)
                    except RuntimeError:  # Some sparse layouts have no such tensor.
                        continue
                    yield ("out=", dtype, n, shape), attempt(function, sample, same, values, out=out)[1]
    torch.manual_seed(0)
    for n, bad in enumerate(info.error_inputs("cpu") if info.error_inputs_func else ()):
        yield ("error input", n), attempt(function, bad.sample_input, same, values)[1]


def run(infos):
    class Boxing(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            return operator(*args, **(kwargs or {}))

    def boxed(function):
        def call(*arguments, **keywords):
            with Boxing():
                return function(*arguments, **keywords)

        return call

    found = {}
    for info in infos:
        found |= {(info.full_name, *case): outcome for case, outcome in outcomes(info, same)}
        found |= {(info.full_name, "boxed", *case): outcome for case, outcome in outcomes(info, boxed)}
    return found


def activity(out):
    """For each registration in the files that were compiled: is ours the kernel that the dispatcher now uses?"""
    active, stock = Counter(), []
    for entry in json.loads((out / ".opforge/compile_commands.json").read_text()):
        source = Path(entry["file"])
        if found := re.fullmatch(r"Register([A-Za-z]+)(_\d+)?\.cpp", source.name):
            for name in re.findall(r'm\.impl\("([^"]+)"', source.read_text()):
                dump = torch._C._dispatch_dump(f"aten::{name}")
                ours = rf"^{found[1]}(\[alias\])?: registered at \S*{out.name}/ATen/{source.name}:"
                if re.search(ours, dump, re.MULTILINE):
                    active[found[1]] += 1
                else:
                    stock.append(f"{found[1]}:{name}")
    return dict(active), sorted(stock)


def compare(library, out, every):
    from torch.testing._internal.common_methods_invocations import op_db

    # torch lays Python functions over many of its own Meta kernels. We compare C++ with C++.
    for name, value in vars(torch._meta_registrations).items():
        if name.startswith("_meta_lib") and isinstance(value, torch.library.Library):
            value._destroy()
    torch.set_num_threads(1)
    infos = op_db[::every]
    return {"operators": len(infos)} | before_and_after(lambda: run(infos), lambda: activity(out), library)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("build/opinfo"))
    parser.add_argument("--library", type=Path, help="one that is already built from --out")
    parser.add_argument("--every", type=int, default=1, help="take every Nth operator")
    options = parser.parse_args()
    if options.library is None:
        options.library = options.out / ".opforge/libsix.so"
        build = ["compile", "--aten", "torch", "--keys", OPINFO_KEYS]
        build += ["--out", options.out, "--library", options.library]
        subprocess.run([sys.executable, "-m", "opforge", *build], check=True, stdout=sys.stderr)

    warnings.simplefilter("ignore")
    report = compare(options.library, options.out, options.every)
    print(json.dumps(report, indent=1))
    sys.exit(bool(report["differences"]))
