"""Differentiates PyTorch's OpInfo samples in the stock wheel, then again with our autograd code loaded over it.

    python tests/slow/opinfo_gradients.py                  build all of the autograd code, and run every operator
    python tests/slow/opinfo_gradients.py --library FILE --out DIR --every 10

Each sample runs as a function and in place, in reverse mode, twice in reverse mode, and in forward mode. Views are also
written through and replayed, and each operator is traced. Gradients must be equal bit for bit, as must the names of
the backward nodes, the versions of the inputs, the traced graphs, and the type of an error.
"""

import argparse
import ctypes
import functools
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
from opinfo import UNSETTLED, describe, map_tensors
from support.hidden_symbols import write_stubs
from support.samples import AUTOGRAD_KEYS
from torch.autograd import forward_ad
from torch.utils import _pytree as pytree

DTYPES = (torch.float64, torch.complex128)
TRACED_SAMPLES = 2
#: The stock backward pass of this operator indexes one of its lists twice, and raises IndexError. Ours gives a result.
FAILS_IN_STOCK = re.compile(r"\('_foreach_addcdiv', .*'IndexError'\) became \('result'")
#: The address of the table of virtual methods of each kind of backward node that the last run made.
VIRTUAL_TABLES = {}


def tensors_in(value):
    return [leaf for leaf in pytree.tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def noise_like(tensor):
    return torch.randn_like(tensor.detach()) if tensor.layout == torch.strided else tensor.detach().clone()


def name_of(node):
    """Returns a backward node's name, and notes whose code it runs."""
    if node is not None and not isinstance(node, torch.autograd.function.BackwardCFunction):
        # The Python object holds the pointer to the C++ node right after its header.
        address = ctypes.c_void_p.from_address(id(node) + object.__basicsize__).value
        VIRTUAL_TABLES[node.name()] = ctypes.c_void_p.from_address(address).value
    return node and node.name()


def gradients(results, inputs, **options):
    results = [each for each in tensors_in(results) if each.requires_grad]
    if not results or not inputs:
        return []
    return torch.autograd.grad(results, inputs, list(map(noise_like, results)), allow_unused=True, **options)


def reverse(call, values):
    inputs = [each for each in tensors_in(values) if each.requires_grad]
    results = call(*values)
    facts = [(name_of(each.grad_fn), each._version, each._is_view()) for each in tensors_in(results)]
    return facts, results, gradients(results, inputs)


def reverse_for_last_input(call, values):
    """What is saved depends on which inputs need a gradient."""
    last = [each for each in tensors_in(values) if each.requires_grad][-1:]
    return reverse(call, map_tensors(lambda each: each if last and each is last[0] else each.detach(), values))


def twice_reverse(call, values):
    inputs = [each for each in tensors_in(values) if each.requires_grad]
    return gradients(gradients(call(*values), inputs, create_graph=True), inputs)


def forward(call, values, skipped=0):
    moving = [each for each in tensors_in(values) if each.requires_grad][skipped:]

    def dual(tensor):
        has_tangent = any(tensor is each for each in moving)
        return forward_ad.make_dual(tensor.detach(), noise_like(tensor)) if has_tangent else tensor.detach()

    with forward_ad.dual_level():
        return [forward_ad.unpack_dual(each).tangent for each in tensors_in(call(*map_tensors(dual, values)))]


def forward_without_first_tangent(call, values):
    return forward(call, values, skipped=1)


def replayed_views(call, values):
    inputs = [each for each in tensors_in(values) if each.requires_grad]
    first, *others = values
    with torch.autograd._force_original_view_tracking(True):
        base = map_tensors(torch.clone, first)
        views = [each for each in tensors_in(call(base, *others)) if each._base is base]
    replayed = [(view._view_func(base.detach().clone()), view._rev_view_func_unsafe(view.detach())) for view in views]
    return replayed, [gradients((view.mul_(2), base), inputs) for view in views[:1]]


def traced(call, values):
    leaves, structure = pytree.tree_flatten(values)

    def function(*tensors):
        given = iter(tensors)
        filled = [next(given) if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves]
        return tuple(tensors_in(call(*pytree.tree_unflatten(filled, structure))))

    graph = torch.jit.trace(function, tuple(each.detach() for each in tensors_in(values)), check_trace=False).graph
    return re.sub(r" # .*", "", str(graph))


def as_function(operator):
    return lambda first, arguments, keywords: operator(first, *arguments, **keywords)


def in_place(operator):
    def call(first, arguments, keywords):
        clone = map_tensors(torch.clone, first)
        operator(clone, *arguments, **keywords)
        return clone

    return call


def attempt(mode, call, sample, with_values):
    torch.manual_seed(0)
    try:
        values = map_tensors(fresh_leaf, (sample.input, sample.args, dict(sample.kwargs)))
        return "result", describe(map_tensors(without_free_strides, mode(call, values)), with_values)
    except Exception as error:
        return "error", type(error).__name__


def without_free_strides(tensor):
    """A dimension of size one may have any stride."""
    return (tensor.shape, tensor.squeeze()) if tensor.layout == torch.strided else tensor


def fresh_leaf(tensor):
    """Some operators write to an argument, such as running statistics, so each attempt has its own."""
    is_dense = tensor.layout != torch.strided or torch._debug_has_internal_overlap(tensor) == 0
    return (tensor.detach().clone() if is_dense else tensor.detach()).requires_grad_(tensor.requires_grad)


def outcomes(info):
    calls = {"": as_function(info.op)} if info.op else {}
    if info.inplace_variant:
        calls["in place, "] = in_place(info.inplace_variant)
    with_values = not UNSETTLED.search(info.name)
    supported = info.supported_dtypes("cpu")
    for dtype in [dtype for dtype in DTYPES if dtype in supported] or supported & {torch.float32}:
        torch.manual_seed(0)
        for number, sample in enumerate(list(info.sample_inputs("cpu", dtype, requires_grad=info.supports_autograd))):
            modes = [reverse, reverse_for_last_input, twice_reverse, forward, forward_without_first_tangent]
            if number < TRACED_SAMPLES and not dtype.is_complex:
                modes += [replayed_views, traced]
            for variant, call in calls.items():
                for mode in modes:
                    kind = variant + mode.__name__.replace("_", " ")
                    yield (info.full_name, kind, dtype, number), attempt(mode, call, sample, with_values)


@functools.cache
def registrations(out):
    """Returns the key, the operator and the file's name for each registration in the files that were compiled."""
    found = []
    for entry in json.loads((out / ".opforge/compile_commands.json").read_text()):
        source = Path(entry["file"])
        for block in source.read_text().split("TORCH_LIBRARY_IMPL(aten, ")[1:]:
            found += [(block.partition(",")[0], name, source.name) for name in re.findall(r'm\.impl\("([^"]+)"', block)]
    return found


def activity(out):
    """Returns how many of our kernels the dispatcher now uses on each key, and those that it does not."""
    active, stock = Counter(), []
    for key, name, file in registrations(out):
        ours = rf"^{key}(\[alias\])?: \w*\s?registered at \S*{out.name}/\S+/{file}:"
        if re.search(ours, torch._C._dispatch_dump(f"aten::{name}"), re.MULTILINE):
            active[key] += 1
        else:
            stock.append(f"{key}:{name}")
    return dict(active), sorted(stock)


def nodes_in(library):
    """Returns the names of the backward nodes of the last run whose code is the library's."""
    lines = [line for line in Path("/proc/self/maps").read_text().splitlines() if line.endswith(str(library.resolve()))]
    ranges = [range(*(int(bound, 16) for bound in line.split()[0].split("-"))) for line in lines]
    return {name for name, address in VIRTUAL_TABLES.items() if any(address in each for each in ranges)}


def has_our_kernel(info, out):
    """Whether one of the compiled files has an autograd kernel for the operator that the samples are named after."""
    return (info.aten_name or info.name) in {
        name.partition(".")[0] for key, name, _ in registrations(out) if key == "Autograd"
    }


def compare(library, out, every, only_ours):
    from torch.testing._internal import common_methods_invocations as samples

    kinds = ("unary", "binary", "pointwise", "reduce", "other")
    infos = [*samples.op_db, *(info for kind in kinds for info in getattr(samples, f"foreach_{kind}_op_db"))][::every]
    if only_ours:
        infos = [info for info in infos if has_our_kernel(info, out)]
    torch.set_num_threads(1)

    def run():
        return {case: outcome for info in infos for case, outcome in outcomes(info)}

    report = before_and_after(run, lambda: activity(out), library)
    found = report["differences"]
    report["differences"] = [each for each in found if not FAILS_IN_STOCK.match(each)]
    report["failing in stock alone"] = len(found) - len(report["differences"])
    ours = nodes_in(library)
    return {"operators": len(infos), "our nodes": len(ours), "stock nodes": sorted(set(VIRTUAL_TABLES) - ours)} | report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("build/gradients"))
    parser.add_argument("--library", type=Path, help="one that is already built from --out")
    parser.add_argument("--every", type=int, default=1, help="take every Nth operator")
    parser.add_argument("--only-ours", action="store_true", help="skip the operators that the library lacks")
    options = parser.parse_args()
    if options.library is None:
        options.library = options.out / ".opforge/libautograd.so"
        options.library.parent.mkdir(parents=True, exist_ok=True)
        build = ["compile", "--aten", "torch", "--autograd", "--keys", AUTOGRAD_KEYS, "--shards", "8"]
        build += ["--sources", write_stubs(options.library.with_name("stubs.cpp"))]
        build += ["--out", options.out, "--library", options.library]
        subprocess.run([sys.executable, "-m", "opforge", *build], check=True, stdout=sys.stderr)

    warnings.simplefilter("ignore")
    report = compare(options.library, options.out, options.every, options.only_ours)
    print(json.dumps(report, indent=1))
    sys.exit(bool(report["differences"] or report["left to stock"]))
