"""Calls an operator of mutation_forms.py, or its oracle, on tensors that are laid out in several ways."""

from functools import partial

import torch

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
