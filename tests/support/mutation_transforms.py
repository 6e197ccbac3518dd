"""Checks a mutating operator and its generated out variant under functionalize and torch.compile."""

from functools import partial

import torch
from torch.func import functionalize

from support.mutation_calls import (
    LAYOUTS,
    OVERLAPPING,
    caller,
    expect_equal,
    from_python,
    has_outs,
    new_bases,
    oracle,
    overload_of,
    tensors_of,
    written_count,
)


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
