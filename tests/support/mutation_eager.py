"""Checks a mutating operator in eager mode: its values, its versions, and what autograd makes of it."""

import contextlib
import io
import itertools
import os
import tempfile
import warnings
from functools import partial

import torch
from torch.autograd import forward_ad

from support.mutation_calls import (
    LAYOUTS,
    aten,
    error_of,
    expect_equal,
    from_cpp,
    from_python,
    has_outs,
    layouts_of,
    new_bases,
    oracle,
    written_count,
)

EAGER_MODES = {
    "eager": contextlib.nullcontext,
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
}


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
    expect_equal((a.requires_grad, b.requires_grad), (operator.returned in (["self"], ["a"]), False))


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
