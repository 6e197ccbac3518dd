"""Measure what CPU's out and in-place variants accept, and compare with pipeline/profiles/derived.toml.

    python tests/slow/derived_rules.py            exit 1 if the profile differs
    python tests/slow/derived_rules.py --write    rewrite it

The calls come from torch's OpInfo samples, forward and backward. Each is repeated with other dtypes and with
outputs laid over its inputs. That can crash a kernel, so each operator is probed in a process of its own.
"""

import json
import os
import signal
import sys
import textwrap
import warnings
from collections import defaultdict
from contextlib import suppress
from itertools import islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import torch
from support.torchgen_groups import groups as all_groups
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

PROFILE = Path(__file__).parents[2] / "pipeline/profiles/derived.toml"
CALLS_PER_GROUP = 24
#: With one of these, the result's dtype does not follow from the inputs' dtypes.
CHOOSES_DTYPE = {"dtype", "out_dtype", "input_dtype", "out_int32", "half_to_float", "compute_uv", "compute_v"}
HEADING = """\
# How CPU's out and in-place variants behave, so that derived variants can do the same.
# Measured and written by tests/slow/derived_rules.py.
"""
NOTES = {
    "same_dtype": "These take only an output of the result's dtype. Others take any that it can be cast to.",
    "dtype_from_output": "Where the `dtype` argument is absent, these compute in the output's dtype.",
    "no_overlap": "Inputs that may share no memory with an output.",
    "no_partial_overlap": "Inputs that may be an output but not overlap one in part, as with all pointwise operators.",
    "free_overlap": "Inputs of pointwise operators that may overlap an output in any way.",
    "result_dtypes": "Functional operators by the dtypes of their results: see Dtype in backend/derived.h.j2.",
}


def overload(function):
    name = function.func.name
    return getattr(getattr(torch.ops.aten, str(name.name)), name.overload_name or "default")


def copied(arguments):
    return tree_map_only(torch.Tensor, lambda tensor: tensor.detach().clone(), arguments)


def tensors(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def attempt(function, arguments):
    """The results, or the error."""
    torch.manual_seed(0)
    try:
        return tensors(overload(function)(**arguments))
    except Exception as error:
        return error


class Recorder(TorchDispatchMode):
    def __init__(self, groups):
        super().__init__()
        self.names = {overload(f): str(g.functional.func.name) for g in groups for f in (g.functional, g.inplace) if f}
        self.calls = defaultdict(dict)

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        inputs = tensors((args, kwargs))
        usable = all(t.layout == torch.strided and 0 < t.numel() < 5000 for t in inputs)
        if function in self.names and usable and any(t.numel() > 1 for t in inputs):
            calls = self.calls[self.names[function]]
            if len(calls) < CALLS_PER_GROUP:
                arguments = dict(zip((a.name for a in function._schema.arguments), args, strict=False)) | (kwargs or {})
                calls.setdefault(str([(t.shape, t.dtype) for t in inputs]), copied(arguments))
        return function(*args, **(kwargs or {}))


def record(groups):
    recorder = Recorder(groups)
    for info in op_db:
        supported = info.supported_dtypes("cpu")
        dtype = next((d for d in (torch.float32, torch.int64, torch.complex64) if d in supported), None)
        for sample in islice(info.sample_inputs("cpu", dtype), 30) if dtype else ():
            first, args, kwargs = copied((sample.input, sample.args, sample.kwargs))
            with suppress(Exception), torch.inference_mode(), recorder:
                info.op(first, *args, **kwargs)
            first, args, kwargs = copied((sample.input, sample.args, sample.kwargs))
            with suppress(Exception):
                first.requires_grad_(dtype != torch.int64)
                with recorder:
                    result = tensors(info.op(first, *args, **kwargs))[0]
                    result.backward(torch.ones_like(result))
    return recorder.calls


def with_outputs(group, arguments, outputs):
    known = {a.name for a in group.out.func.arguments.flat_all}
    given = {name: value for name, value in copied(arguments).items() if name in known}
    return given | dict(zip((a.name for a in group.out.func.arguments.out), outputs, strict=True))


def output_dtypes(group, calls):
    """Yield what the out variant makes of a wider and of an integer output."""
    for arguments, results in calls:
        if arguments.get("dtype") is None:
            for verdict, dtype in (("wider", torch.float64), ("integer", torch.int64)):
                if results[0].is_complex():
                    dtype = torch.complex128 if verdict == "wider" else None
                if dtype and (verdict == "wider" or results[0].is_floating_point()) and dtype != results[0].dtype:
                    outputs = [results[0].to(dtype), *copied(results[1:])]
                    accepted = isinstance(attempt(group.out, with_outputs(group, arguments, outputs)), list)
                    yield verdict, accepted


def overlaid(first, second):
    """Copies of two tensors that overlap in part."""
    step = max(first.element_size(), second.element_size())
    if max(first.nbytes, second.nbytes) <= step:
        return None
    memory = torch.zeros(first.nbytes + second.nbytes + 32, dtype=torch.uint8)
    offsets = (0, step) if first.nbytes >= second.nbytes else (step, 0)
    pair = zip((first, second), offsets, strict=True)
    return [memory[at : at + t.nbytes].view(t.dtype).view(t.shape).copy_(t) for t, at in pair]


def overlap_rules(group, variant, calls):
    """For each input, whether overlap in part, and whole overlap, were refused."""
    refused = defaultdict(dict)
    target = "self" if variant is group.inplace else group.out.func.arguments.out[0].name
    for arguments, results in calls:
        for name, value in arguments.items():
            listed = isinstance(value, list | tuple)
            inner = value[0] if listed and value else value
            for wholly in (False, True) if isinstance(inner, torch.Tensor) and name != target else ():
                call = copied(arguments if variant is group.inplace else with_outputs(group, arguments, results))
                if pair := [call[target]] * 2 if wholly else overlaid(call[target], inner):
                    call |= {target: pair[0], name: [pair[1], *value[1:]] if listed else pair[1]}
                    if "single memory location" in str(attempt(variant, call)):
                        refused[name][wholly] = True
                    refused[name].setdefault(wholly, False)
    return refused


def predictions(group, arguments):
    given = [(a, arguments.get(a.name)) for a in group.functional.func.arguments.flat_all]
    inputs = tensors([value for _, value in given])
    scalars = [value for a, value in given if str(a.type) in ("Scalar", "Scalar?") and value is not None]
    first = inputs[0].dtype
    kinds = torch._prims_common.ELEMENTWISE_TYPE_PROMOTION_KIND
    promoted, floating = (
        torch._prims_common.elementwise_dtypes(*inputs, *scalars, type_promotion_kind=kind)[1]
        for kind in (kinds.DEFAULT, kinds.INT_TO_FLOAT)
    )
    rules = {"First": first, "Bool": torch.bool, "Long": torch.int64, "Real": first.to_real()}
    return rules | {"Promoted": promoted, "Floating": floating}


def retyped(group, arguments):
    """The call with other dtypes: for all of its data at once, and for one argument at a time."""
    main = tensors(arguments)[0].dtype
    scalars = [a.name for a in group.functional.func.arguments.flat_all if str(a.type) in ("Scalar", "Scalar?")]
    yield tree_map_only(torch.Tensor, lambda tensor: tensor.int() if tensor.dtype == torch.int64 else tensor, arguments)
    for dtype in (torch.float64, torch.bfloat16, torch.complex64, torch.int32, torch.uint8, torch.bool):

        def convert(tensor, dtype=dtype):
            return tensor.to(dtype) if tensor.dtype == main else tensor

        whole = tree_map_only(torch.Tensor, convert, arguments)
        yield whole
        yield {name: 1 if type(value) is float else value for name, value in whole.items()}
        yield from (whole | {name: 0.5} for name in scalars)
        for name, value in arguments.items():
            if tensors(value):
                yield arguments | {name: whole[name]}
                if isinstance(value, list | tuple):
                    yield arguments | {name: [*value[:-1], whole[name][-1]]}


def result_dtypes(group, calls):
    """A rule for each result's dtype, if the out variant then computes the functional result from empty outputs."""
    schema = group.functional.func
    if any(a.name in CHOOSES_DTYPE for a in schema.arguments.flat_all) or group.mutable:
        return None
    rules = [list(predictions(group, calls[0][0])) for _ in schema.returns]
    for arguments, results in calls[:6]:
        again = attempt(group.out, with_outputs(group, arguments, [result.new_empty(0) for result in results]))
        try:
            torch.testing.assert_close(again, results, equal_nan=True)
        except (AssertionError, TypeError):
            return None
        for call in (arguments, *retyped(group, arguments)):
            found = attempt(group.functional, copied(call))
            if isinstance(found, list) and len(found) == len(rules):
                predicted = predictions(group, call)
                rules = [[r for r in fits if predicted[r] == t.dtype] for fits, t in zip(rules, found, strict=True)]
    return " ".join(fits[0] for fits in rules) if all(rules) else None


def probe(group, recorded):
    """Yield (table, name, value) for one group."""
    calls = [(arguments, attempt(group.functional, copied(arguments))) for arguments in recorded]
    calls = [(a, r) for a, r in calls if isinstance(r, list) and len(r) == len(group.out.func.arguments.out)]
    if not calls or any(str(r.type) != "Tensor" for r in group.functional.func.returns):
        return
    name = str(group.functional.func.name)
    written = [f for f in (group.inplace, group.out) if f and "generated" not in f.tags]
    if group.out in written:
        verdicts = set(output_dtypes(group, calls))
        if ("wider", False) in verdicts and ("wider", True) not in verdicts:
            yield "same_dtype", name, None
        elif ("integer", True) in verdicts and any(a.name == "dtype" for a in group.out.func.arguments.flat_all):
            yield "dtype_from_output", name, None
    if rule := result_dtypes(group, calls):
        yield "result_dtypes", rule, name
    pointwise = any("pointwise" in f.tags for f in group.functions())
    for variant in written:
        for argument, refused in overlap_rules(group, variant, calls).items():
            if refused.get(True):
                yield "no_overlap", str(variant.func.name), argument
            elif refused.get(False, pointwise) != pointwise:
                yield "free_overlap" if pointwise else "no_partial_overlap", str(variant.func.name), argument


def isolated(facts):
    """The facts that a child process yields before it ends or crashes."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        signal.alarm(60)
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        try:
            for fact in facts:
                os.write(writer, json.dumps(fact).encode() + b"\n")
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as lines:
        found = [json.loads(line) for line in lines]
    os.waitpid(child, 0)
    return found


def array(name, values):
    line = f"{name} = {json.dumps(sorted(values))}"
    if len(line) <= 120:
        return line
    items = textwrap.fill(json.dumps(sorted(values))[1:-1] + ",", 120, initial_indent="    ", subsequent_indent="    ")
    return f"{name} = [\n{items}\n]"


def measure():
    groups = all_groups()
    calls = record(groups)
    tables = {table: defaultdict(list) for table in NOTES}
    for group in groups:
        if recorded := list(calls[str(group.functional.func.name)].values()):
            for table, name, value in isolated(probe(group, recorded)):
                tables[table][name].append(value)
    print(f"{sum(map(bool, calls.values()))} of {len(groups)} groups have samples")
    parts = [HEADING]
    for table, rows in tables.items():
        if table in ("same_dtype", "dtype_from_output"):
            lines = [array(table, rows)]
        else:
            lines = [f"[{table}]", *(array(json.dumps(name), values) for name, values in sorted(rows.items()))]
        parts.append("\n".join((f"# {NOTES[table]}", *lines, "")))
    return "\n".join(parts)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    text = measure()
    if "--write" in sys.argv:
        PROFILE.write_text(text)
    sys.exit(0 if PROFILE.read_text() == text else f"{PROFILE} differs from what CPU does")
