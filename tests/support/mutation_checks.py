"""Runs the operators of mutation_forms.py beside their oracles, and prints what differs as JSON.

The oracle for values and versions is a torch.library.custom_op. That for what autograd refuses is ATen.
mutation_sweep.py starts this, since a process can load only one library of that namespace.
"""

import contextlib
import io
import itertools
import json
import os
import random
import sys
import tempfile
import warnings
from collections import Counter
from functools import partial

import torch
from torch.autograd import forward_ad
from torch.func import functionalize

from support import mutation_forms

#: How the arguments x, a and b are cut from three tensors of eight elements.
LAYOUTS = {
    "whole tensors": lambda p, q, r: (p, q, r),
    "views": lambda p, q, r: (p[4:], q[::2], r.view(4, 2)[:, 1]),
    "halves": lambda p, q, r: (p[:4], q[:4], q[4:]),
    "columns": lambda p, q, r: (p[:4], q.view(4, 2)[:, 0], q.view(4, 2)[:, 1]),
    "gaps of two widths": lambda p, q, r: (p[:2], q[0:4:2], q[1::4]),
    "identical": lambda p, q, r: (p, q, q),
    "a tensor and its view": lambda p, q, r: (p, q, q.view(8)),
    "overlapping": lambda p, q, r: (p[:4], q[:4], q[3:7]),
    "overlapping with gaps": lambda p, q, r: (p[:3], q[0:6:2], q[1::3]),
    "read and written": lambda p, q, r: (p, p, r),
    "absent": lambda p, q, r: (p, None, r),
}
OVERLAPPING = ("identical", "a tensor and its view", "overlapping", "overlapping with gaps")
EAGER_MODES = {
    "eager": contextlib.nullcontext,
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
}


@torch.library.custom_op("oracle::compute", mutates_args={"mutated", "outs"})
def oracle_compute(x: torch.Tensor, mutated: list[torch.Tensor], outs: list[torch.Tensor]) -> None:
    for tensor in mutated:
        tensor.numpy()[:] = 2 * tensor.numpy() + x.numpy()
    for number, out in enumerate(outs):
        out.numpy()[:] = (number + 3) * x.numpy()


def arguments_for(operator, x, a, b):
    """Returns the arguments by name. The mutated ones take `a` and then `b`, and a list takes both."""
    remaining, arguments = [a, b], {}
    for parameter in operator.parameters:
        if not parameter.writes:
            arguments[parameter.name] = x
        elif parameter.shape == "[]":
            arguments[parameter.name] = [] if a is None else [a, b]
        else:
            arguments[parameter.name] = remaining.pop(0)
    return arguments


def tensors_of(value):
    if value is None:
        return []
    return [value] if isinstance(value, torch.Tensor) else list(value)


def written_count(operator):
    return sum(2 if each.shape == "[]" else 1 for each in operator.parameters if each.writes)


def has_outs(operator):
    return any(parameter.is_out for parameter in operator.parameters)


# Each of these returns a function of x, a and b, which returns the operator's results as a list.


def caller(operator, call):
    """Prepares everything that Dynamo need not see."""
    places = arguments_for(operator, 0, 1, 2)
    keywords = {parameter.name for parameter in operator.parameters if parameter.is_out}

    def function(*tensors):
        positional, named = [], {}
        for name, place in places.items():
            if isinstance(place, list):
                value = [] if tensors[1] is None else [tensors[1], tensors[2]]
            else:
                value = tensors[place]
            if name in keywords:
                named[name] = value
            else:
                positional.append(value)
        return tensors_of(call(*positional, **named))

    return function


def overload_of(label):
    base, _, overload = label.partition(".")
    return getattr(getattr(getattr(torch.ops, mutation_forms.NAMESPACE), base), overload or "default")


def from_python(operator):
    return caller(operator, overload_of(operator.label))


def from_cpp(operator):
    return partial(overload_of("from_cpp"), operator.name)


def oracle(operator):
    positional = [parameter for parameter in operator.parameters if not parameter.is_out]
    names, mutated_names = [each.name for each in positional], [each.name for each in positional if each.writes]
    returned = operator.returned

    def call(*values, **outs):
        arguments = {**dict(zip(names, values, strict=True)), **outs}
        x = arguments["x"]
        arguments |= {"new": x * 5, "view": x[1:]}
        mutated = [tensor for name in mutated_names for tensor in tensors_of(arguments[name])]
        oracle_compute(x, mutated, [tensor for value in outs.values() for tensor in tensors_of(value)])
        return [arguments[name] for name in returned]

    return caller(operator, call)


def aten(operator):
    """Mutates the same tensors with ATen's operators, for their errors."""

    def function(x, a, b):
        for tensor in (a, b)[: written_count(operator)]:
            if has_outs(operator):
                torch.mul(x, 3, out=tensor)
            else:
                tensor.add_(x)

    return function


def new_bases():
    return [torch.arange(8.0) * n + n for n in (1, 10, 100)]


def error_of(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


class Report:
    def __init__(self):
        self.cases = Counter()
        self.wrong = []

    def case(self, kind, operator, detail, check, *arguments):
        """`check` raises if it finds a fault."""
        self.cases[kind] += 1
        if error := error_of(check, operator, *arguments):
            self.wrong.append(f"{operator.label}, {kind}, {detail}: {' '.join(error.split())[:400]}")


def expect_equal(got, expected):
    assert got == expected, f"{got}, and not {expected}"


def layouts_of(operator):
    may_be_absent = all(parameter.shape for parameter in operator.parameters if parameter.writes)
    for layout in LAYOUTS:
        if layout == "absent" and not may_be_absent:
            continue
        # With one mutated tensor, the layouts that differ only in `b` are the same.
        if written_count(operator) > 1 or layout in ("whole tensors", "views", "read and written"):
            yield layout


# Values and versions, in eager mode.


def check_eager(operator, make_caller, layout, mode, *, inference_tensors):
    def outcome(function):
        with torch.inference_mode(inference_tensors):
            bases = new_bases()
        with EAGER_MODES[mode]():
            arguments = LAYOUTS[layout](*bases)
            results = function(*arguments)
        values = [tensor.tolist() for tensor in (*results, *bases)]
        places = [result.data_ptr() - base.data_ptr() for result in results for base in bases if result.is_set_to(base)]
        return values, places, [] if inference_tensors else [base._version for base in bases]

    values, places, versions = outcome(make_caller(operator))
    expected_values, expected_places, expected_versions = outcome(oracle(operator))
    expect_equal((values, places), (expected_values, expected_places))
    if layout not in ("whole tensors", "views"):
        # How often a version goes up for two views of one tensor is nobody's promise.
        versions, expected_versions = [bool(each) for each in versions], [bool(each) for each in expected_versions]
    expect_equal(versions, expected_versions)


# What autograd refuses, and what it must go on allowing. Each scenario calls `function` with its own tensors.


def changes_what_backward_needs(function, position, mode):
    weight, tensors = torch.ones(8, requires_grad=True), new_bases()
    loss = (weight * tensors[position]).sum()
    with EAGER_MODES[mode]():
        function(*[tensor[2:] for tensor in tensors])
    loss.backward()


def mutates_a_leaf(function, position, mode, *, through_view=False):
    tensors = new_bases()
    tensors[position].requires_grad_()
    if through_view:
        tensors = [tensor[2:] for tensor in tensors]
    with EAGER_MODES[mode]():
        function(*tensors)


def reads_what_requires_grad(function, position, mode):
    x, a, b = new_bases()
    with EAGER_MODES[mode]():
        function(x.requires_grad_(), a, b)


def mutates_an_inference_tensor(function, position, mode):
    tensors = new_bases()
    with torch.inference_mode():
        tensors[position] = tensors[position].clone()
    with EAGER_MODES[mode]():
        function(*tensors)


SCENARIOS = {
    "changes what backward needs": changes_what_backward_needs,
    "mutates a leaf": mutates_a_leaf,
    "mutates a view of a leaf": partial(mutates_a_leaf, through_view=True),
    "reads what requires grad": reads_what_requires_grad,
    "mutates an inference tensor": mutates_an_inference_tensor,
}
#: The words by which ATen's errors are told apart.
REASONS = ("modified by an inplace", "a view of a leaf", "a leaf Variable", "out=... arguments", "to inference tensor")


def check_refusal(operator, make_caller, scenario, position, mode):
    def reason(function):
        error = error_of(SCENARIOS[scenario], function, position, mode)
        return next((words for words in REASONS if words in error), error)

    expect_equal(reason(make_caller(operator)), reason(aten(operator)))


def check_gradient(operator, make_caller, position, through_view):
    """The gradient through a mutated tensor is right, or else someone says that it is not."""
    leaf, tensors = torch.ones(8, requires_grad=True), new_bases()
    base = tensors[position] = leaf * 1
    if through_view:
        tensors = [tensor[2:] for tensor in tensors]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        make_caller(operator)(*tensors)
        error = error_of(base.sum().backward)
    if not operator.kind.uses_pointers:
        expect_equal((error, leaf.grad.tolist()), ("", [1.0 if through_view else 2.0] * 2 + [2.0] * 6))
    elif operator.kind.takes_autograd_key:
        assert any("has recorded no derivative" in str(warning.message) for warning in caught), "no warning"
    else:
        assert "is not implemented" in error, f"backward gave {leaf.grad} and '{error}'"


@contextlib.contextmanager
def standard_error():
    """Collects what C++ prints, as it does with a warning under `torch.ops`."""
    printed, original = io.StringIO(), os.dup(2)
    with tempfile.TemporaryFile("w+") as file:
        os.dup2(file.fileno(), 2)
        try:
            yield printed
        finally:
            os.dup2(original, 2)
            os.close(original)
            file.seek(0)
            printed.write(file.read())


def check_tangent(operator, make_caller):
    x, a, b = new_bases()
    with forward_ad.dual_level(), standard_error() as printed:
        dual = forward_ad.make_dual(a, torch.ones(8))
        error = error_of(make_caller(operator), x, dual, b)
        tangent = forward_ad.unpack_dual(dual).tangent.tolist()
    if not operator.kind.uses_pointers:
        expect_equal((error, tangent), ("", [2.0] * 8))
    else:
        said = error + printed.getvalue()
        assert "forward AD" in said or "has recorded no derivative" in said, f"the tangent is {tangent}"


def check_buffers(operator, make_caller):
    """What a kernel only writes, such as a running mean, stays out of the graph, as it does with custom_op."""
    x, a, b = new_bases()
    make_caller(operator)(x.requires_grad_(), a, b)
    expect_equal((a.requires_grad, b.requires_grad), (operator.returned == ["self"], False))


def check_returned_view(operator, make_caller):
    x, a, b = new_bases()
    (view,) = make_caller(operator)(x, a, b)
    make_caller(operator)(b[1:], view, None if make_caller is from_python else b)
    expect_equal((view._base is x, x._version), (True, 1))


def check_inside_a_function(operator, make_caller):
    """A derivative that the user writes around the operator is left alone."""

    class Mutate(torch.autograd.Function):
        @staticmethod
        def forward(ctx, a):
            x, _, b = new_bases()
            make_caller(operator)(x, a, b)
            ctx.mark_dirty(a)
            ctx.save_for_backward(a)
            return a

        @staticmethod
        def backward(ctx, grad):
            return grad * len(ctx.saved_tensors) * 7

    leaf = torch.ones(8, requires_grad=True)
    Mutate.apply(leaf * 1).sum().backward()
    expect_equal(leaf.grad.tolist(), [7.0] * 8)


def run_eager(operator, make_caller, report):
    name = "Python" if make_caller is from_python else "C++"
    for layout, mode in itertools.product(layouts_of(operator), EAGER_MODES):
        if layout == "absent" and make_caller is from_cpp:
            continue
        for inference_tensors in (False, True) if mode == "inference_mode" else (False,):
            check = partial(check_eager, inference_tensors=inference_tensors)
            detail = f"{name}, {layout}, inference tensors: {inference_tensors}"
            report.case(mode, operator, detail, check, make_caller, layout, mode)
    positions = range(1, written_count(operator) + 1)
    for scenario, position, mode in itertools.product(SCENARIOS, positions, EAGER_MODES):
        detail = f"{name}, {scenario}, argument {position}, {mode}"
        report.case("refusals", operator, detail, check_refusal, make_caller, scenario, position, mode)
    report.case("derivatives", operator, f"{name}, in a Function", check_inside_a_function, make_caller)
    if operator.returned == ["view"]:
        report.case("derivatives", operator, f"{name}, its view", check_returned_view, make_caller)
    if has_outs(operator):
        return
    for position, through_view in itertools.product(positions, (False, True)):
        detail = f"{name}, argument {position}, view: {through_view}"
        report.case("derivatives", operator, detail, check_gradient, make_caller, position, through_view)
    report.case("derivatives", operator, f"{name}, forward mode", check_tangent, make_caller)
    if operator.kind.uses_pointers and not operator.kind.takes_autograd_key:
        report.case("derivatives", operator, f"{name}, buffers", check_buffers, make_caller)


# Values under functionalize and torch.compile.


def compile_with(function, backend="aot_eager", **options):
    torch._dynamo.reset()
    return torch.compile(function, backend=backend, fullgraph=True, **options)


#: Each takes a function of x, a and b and a layout, and returns a function of the three bases.
FUNCTIONALIZED = {
    "functionalize": lambda function, cut: functionalize(lambda *bases: function(*cut(*bases))),
    "functionalize, without views": lambda function, cut: functionalize(
        lambda *bases: function(*cut(*bases)), remove="mutations_and_views"
    ),
}
COMPILED = {
    "compile": lambda function, cut: compile_with(lambda *bases: function(*cut(*bases))),
    "compile, dynamic": lambda function, cut: compile_with(lambda *bases: function(*cut(*bases)), dynamic=True),
    "compile, aliased inputs": lambda function, cut: lambda *bases: compile_with(function)(*cut(*bases)),
    "compile, inference_mode": lambda function, cut: torch.inference_mode()(
        compile_with(lambda *bases: function(*cut(*bases)))
    ),
}
INDUCTOR = {"Inductor": lambda function, cut: compile_with(lambda *bases: function(*cut(*bases)), "inductor")}
TRANSFORMS = FUNCTIONALIZED | COMPILED | INDUCTOR


def transformed_outcome(transform, function, layout):
    bases = new_bases()
    results = transform(function, LAYOUTS[layout])(*bases)
    return [tensor.tolist() for tensor in (*results, *bases)], [base._version > 0 for base in bases]


def check_transformed(operator, transform, layout):
    def untransformed(function, cut):
        return lambda *bases: function(*cut(*bases))

    try:
        values, bumped = transformed_outcome(TRANSFORMS[transform], from_python(operator), layout)
    except Exception as error:
        if layout in OVERLAPPING and "alias each other" in str(error):
            return
        raise
    expected_values, expected_bumped = transformed_outcome(untransformed, oracle(operator), layout)
    if layout == "read and written" and values != expected_values:
        # A functionalized operator reads the old value throughout. custom_op does so too.
        expected_values, _ = transformed_outcome(COMPILED["compile"], oracle(operator), layout)
    if layout in OVERLAPPING and len(operator.returned) > 1 and transform not in FUNCTIONALIZED:
        # torch's `auto_functionalized` returns each out as the kernel wrote it, not as the next one left it.
        values, expected_values = values[len(operator.returned) :], expected_values[len(operator.returned) :]
    expect_equal(values, expected_values)
    assert all(got or not expected for got, expected in zip(bumped, expected_bumped, strict=True)), "no new version"


def has_functional_variant(operator):
    return operator.kind.name in ("autogen", "structured")


def is_decomposed(operator):
    return operator.kind.keys == "CompositeImplicitAutograd"


def can_functionalize(operator, target):
    """torch.func.functionalize needs a kernel of ours, which a backend's operators and views do not get."""
    return target == "library" and operator.returned != ["view"]


def can_compile(operator, layout):
    """The limits are those of torch's `auto_functionalized`, which docs/libraries.md lists."""
    if not operator.kind.can_be_traced:
        return False
    # Dynamo breaks the graph at any `out=` that is not contiguous.
    written = LAYOUTS[layout](*new_bases())[1 : written_count(operator) + 1]
    if has_outs(operator) and not all(tensor is None or tensor.is_contiguous() for tensor in written):
        return False
    if is_decomposed(operator):
        return True
    # These kernels have no Meta kernel for a new tensor.
    if operator.returned in (["new"], ["view"]):
        return False
    return has_functional_variant(operator) or len(operator.returned) in (0, written_count(operator))


# The out variants that are generated.


def check_generated_out(operator, transform, layout):
    """The out variant of an operator gives its out what that operator returns, and mutates the other arguments."""
    mutate = from_python(operator)
    generated = overload_of(f"{operator.name}.out")
    into_list = operator.parameters[0].shape == "[]"

    def through_out(x, a, b):
        outs = [x.new_empty(0), x.new_empty(0)] if into_list else x.new_empty(0)
        caller(operator, partial(generated, out=outs))(x, a, b)
        return tensors_of(outs)

    def through_mutation(x, a, b):
        if operator.returned == ["new"]:
            return mutate(x, a, b)
        copies = [a.clone(), b.clone() if into_list else b]
        mutate(x, *copies)
        return copies if into_list else copies[:1]

    def untransformed(function, cut):
        return lambda *bases: function(*cut(*bases))

    expected, _ = transformed_outcome(untransformed, through_mutation, layout)
    try:
        values, _ = transformed_outcome(TRANSFORMS.get(transform, untransformed), through_out, layout)
    except Exception as error:
        if layout in OVERLAPPING and "alias each other" in str(error):
            return
        raise
    expect_equal(values, expected)


def has_generated_out(operator):
    if operator.kind.name == "structured":
        return operator.returned == ["self"]
    return operator.kind.name == "autogen" and ".out" in operator.form.autogen


def main(request):
    warnings.simplefilter("ignore")
    torch.ops.load_library(request["library"])
    target, report, compiled = request["target"], Report(), []
    for operator in mutation_forms.operators_of(target):
        if operator.name not in request["operators"]:
            continue
        for make_caller in (from_python, from_cpp) if target == "library" else (from_python,):
            run_eager(operator, make_caller, report)
        for layout in layouts_of(operator):
            if can_functionalize(operator, target):
                for transform in FUNCTIONALIZED:
                    report.case(transform, operator, layout, check_transformed, transform, layout)
            if can_compile(operator, layout):
                compiled += [(operator, transform, layout) for transform in COMPILED]
            if has_generated_out(operator) and layout not in ("absent", "read and written"):
                for transform in ("eager", *FUNCTIONALIZED):
                    report.case(
                        "generated out", operator, f"{transform}, {layout}", check_generated_out, transform, layout
                    )
    random.Random(request["seed"]).shuffle(compiled)
    for operator, transform, layout in compiled[: request["compiled"]]:
        report.case(transform, operator, layout, check_transformed, transform, layout)
    for operator, _, layout in compiled[: request["with inductor"]]:
        report.case("Inductor", operator, layout, check_transformed, "Inductor", layout)
    print(json.dumps({"cases": report.cases, "wrong": report.wrong}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
