"""Runs each mutating operator of ops.yaml eagerly and then functionalized. Prints what differs, as JSON."""

import json
import sys
from functools import partial

import torch
from torch._dynamo.backends.debugging import aot_eager, boxed_nop
from torch.func import functionalize, vmap
from torch.fx.experimental.proxy_tensor import make_fx

torch.ops.load_library(sys.argv[1])
odd = torch.ops.odd

CALLS = {
    "in place, autogen": lambda x, y, z: odd.bump_(x, y),
    "in place, on a view": lambda x, y, z: (odd.bump_(x[1], y[0]), x.sum()),
    "generated out": lambda x, y, z: odd.bump.out(x, y, out=z),
    "in place, alone": lambda x, y, z: odd.alone_(x, 3.0),
    "in place, alone, on a view": lambda x, y, z: (odd.alone_(x.t()[1]), x.sum()),
    "out, alone": lambda x, y, z: odd.alone.out(x, y, out=z),
    "in place, under its own functional variant": lambda x, y, z: (odd.twice_(x), odd.twice(y)),
    "mutable": lambda x, y, z: odd.accumulate(x, y, z),
    "mutable, without the optional": lambda x, y, z: odd.accumulate(x, y),
    "mutable and out": lambda x, y, z: odd.accumulate.out(x, y, out=z),
    "optional": lambda x, y, z: odd.store(x, y),
    "optional, absent": lambda x, y, z: (odd.store(x, None), x + 1)[1],
    "list, autogen": lambda x, y, z: odd.store_all(x, [y, z], [None, x]),
    "list, empty": lambda x, y, z: (odd.store_all(x, [], []), x + 1)[1],
    "self, without an underscore": lambda x, y, z: odd.clear(x),
    "in place on a list, alone": lambda x, y, z: odd.negate_all_([x, y]),
    "in place on a list, autogen": lambda x, y, z: odd.shift_all_([x, y], [1, 2.5]),
    "generated list out": lambda x, y, z: odd.shift_all.out([x], [4], out=[z]),
    "in place and mutable, alone": lambda x, y, z: odd.swap_(x, y),
    "in place and mutable, autogen": lambda x, y, z: odd.rotate_(x, y),
    "generated out and mutable": lambda x, y, z: odd.rotate.out(x, y, out=z),
    "list and int results": lambda x, y, z: odd.drain(x)[0],
    "out and mutable, alone": lambda x, y, z: odd.log.out(x, y, out=z),
    "list out, alone": lambda x, y, z: odd.fan.out(x, out=[y, z]),
    "two outs, optional list": lambda x, y, z: odd.bounds.out(x, [x * -1], out0=y, out1=z),
    "factory out": lambda x, y, z: odd.filled.out([2, 3], 7, out=z),
    "structured out": lambda x, y, z: odd.sums.out(x, -2, x, sum=y[0], doubled=z[1]),
    "structured in place": lambda x, y, z: odd.halve_(x),
}
#: torch.compile cannot functionalize these without a functional variant.
NEED_A_VARIANT = ("in place and mutable, alone", "out and mutable, alone")


def outcome(function):
    """The results and the inputs afterwards."""
    inputs = [torch.arange(6.0).reshape(2, 3) * n + n for n in (1, 2, 3)]
    result = function(*inputs)
    return torch.utils._pytree.tree_map_only(torch.Tensor, torch.Tensor.tolist, [result, inputs])


def compiled(function, graphs):
    def keep(graph, inputs):
        graphs.append(graph)
        return boxed_nop(graph, inputs)

    return torch.compile(function, backend=partial(aot_eager, fw_compiler=keep), fullgraph=True)


def custom_calls(graph):
    names = (str(node.target) for node in graph.graph.nodes)
    return [name for name in names if name.startswith(("odd.", "auto_functionalized"))]


def error_of(function):
    try:
        function()
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:400]
    return ""


def check(name, function):
    expected, graphs = outcome(function), []
    ways = {
        "functionalize": functionalize(function),
        "functionalize, without views": functionalize(function, remove="mutations_and_views"),
        "compile": compiled(function, graphs),
    }
    if name in NEED_A_VARIANT:
        del ways["compile"]
    for way, changed in ways.items():
        torch._dynamo.reset()
        if error := error_of(lambda changed=changed: torch.testing.assert_close(outcome(changed), expected)):
            report["wrong"].append(f"{name}, {way}: {error}")
    report["compiled to"][name] = [call for graph in graphs for call in custom_calls(graph)]


report = {"wrong": [], "compiled to": {}}
for name, function in CALLS.items():
    check(name, function)

ones, plain = torch.ones(2, 3), torch.ones(2, 3)
report["traced"] = custom_calls(make_fx(functionalize(CALLS["in place, autogen"]))(ones.clone(), ones, ones))
report["mixed"] = error_of(lambda: functionalize(lambda x: odd.bump_(plain, x))(ones))
torch.library.register_vmap("odd::alone_", lambda info, dims, x, by=2.0: (x.mul_(100), dims[0]))
report["vmap"] = vmap(lambda x: odd.alone_(x).sum())(ones.clone()).tolist()
report["described"] = [odd.describe(1), odd.describe(1, "x", "y", [5, 6], [False, True], [10], [0.5]), odd.nothing()]
made = [odd.filled([2], 3, dtype=torch.int64), odd.filled([2, 5], device="meta")]
report["filled"] = [made[0].tolist(), str(made[1].device), list(made[1].shape)]
# Python's own strings are copied for a boxed call, and these are long enough to reach the heap.
words = ["a" * 40, "b" * 40]
report["joined"] = odd.joined(words, torch.device("cpu"))
report["spelt"] = [functionalize(partial(op, words=words))(torch.zeros(1)).item() for op in (odd.spell_, odd.recite_)]

torch.library.register_fake("odd::triple", torch.empty_like)
torch.library.register_autograd("odd::triple", lambda context, gradient: gradient * 7)
torch.library.register_fake("odd::clear", lambda self: None)


def with_python_kernels(x):
    scratch = torch.ones(2, 3)
    odd.clear(scratch)
    return (odd.triple(x) + scratch).sum()


report["python kernels"] = []
for function in (with_python_kernels, torch.compile(with_python_kernels, backend="aot_eager", fullgraph=True)):
    leaf = ones.clone().requires_grad_()
    total = function(leaf)
    report["python kernels"].append([total.item(), torch.autograd.grad(total, leaf)[0].mean().item()])
print(json.dumps(report, indent=1))
