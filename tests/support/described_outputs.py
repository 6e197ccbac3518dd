"""Compares the Meta kernels from `outputs` with the same lines run by Python. It runs in a process of its own."""

import json
import runpy
import sys

import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.utils._pytree import tree_leaves, tree_map_only

NAMES = {name: getattr(torch, name) for name in "empty_like broadcast_shapes promote_types result_type int64".split()}  # noqa: SIM905


def arguments(rows, *, with_optionals):
    x, y = torch.zeros(7, rows, 5).transpose(0, 2), torch.zeros(rows, 1, dtype=torch.int32)
    optionals = {"bias": torch.zeros(9), "limit": 0, "dtype": torch.half}
    if not with_optionals:
        optionals = dict.fromkeys(optionals)
    return {"x": x, "y": y, "parts": [x, y], "n": -3, "sizes": [4, 6], "flag": with_optionals, **optionals}


def described(result):
    """A symbolic size is read without a guard."""
    plain = lambda sizes: [size.node.hint if isinstance(size, torch.SymInt) else size for size in sizes]  # noqa: E731
    return [(plain(each.shape), plain(each.stride()), each.dtype) for each in tree_leaves(result)]


def wrong_lines(lines):
    for name, line in lines.items():
        for with_optionals in (False, True):
            values = arguments(3, with_optionals=with_optionals)
            wanted = described(eval(line, {"torch": torch, **NAMES}, values))
            operator = getattr(torch.ops.shapes, name)
            on_meta = operator(**tree_map_only(torch.Tensor, lambda each: each.to("meta"), values))
            with FakeTensorMode(shape_env=ShapeEnv()) as mode:
                symbolic = operator(**tree_map_only(torch.Tensor, mode.from_tensor, values))
            if not described(on_meta) == described(symbolic) == wanted:
                yield f"{line}: {described(on_meta)} and {described(symbolic)}, not {wanted}"
            if name != "fixed" and not any(isinstance(size, torch.SymInt) for size in tree_leaves(symbolic)[0].shape):
                yield f"{line}: no size is symbolic"


def compiles(function):
    """Returns how often a function is compiled for four sizes."""
    torch.compiler.reset()
    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(lambda x: function(x) + 1, backend=counter, dynamic=True, fullgraph=True)
    for size in range(2, 6):
        torch.testing.assert_close(compiled(torch.ones(size)), function(torch.ones(size)) + 1)
    return counter.frame_count


def variants():
    ops, meta = torch.ops.shapes, torch.empty(3, device="meta")
    yield "out on meta", list(ops.twice.out(meta, out=meta.new_empty(0)).shape)
    yield "functional", compiles(ops.twice)
    if hasattr(ops, "minus"):
        yield "structured", compiles(ops.minus)
        yield "structured out", compiles(lambda x: ops.minus.out(x, out=torch.empty_like(x)))
        yield "structured in place", compiles(lambda x: ops.minus_(x.clone()))
        yield "out", compiles(lambda x: ops.twice.out(x, out=x.new_empty(2 * len(x))))
        torch.library.register_fake("shapes::plus", torch.empty_like)
        yield "out, with a fake kernel", compiles(lambda x: ops.plus.out(x, out=torch.empty_like(x)))
        yield "factory", compiles(lambda x: ops.filled(x.shape, device=x.device))


if __name__ == "__main__":
    request = json.loads(sys.argv[1])
    torch.ops.load_library(request["library"])
    if request["module"]:
        runpy.run_path(request["module"])
    print(json.dumps({"wrong": list(wrong_lines(request["lines"])), "variants": dict(variants())}))
