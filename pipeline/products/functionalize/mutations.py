"""The kernel that makes a mutation functional: it computes new values, and commits them to the mutated tensors."""

from __future__ import annotations

from ...cpp.convert import options_like
from ...model.operator import Operator
from ...model.schema import Argument
from ..composites import results_of, returning
from ..context import Context


def kernel_name(operator: Operator) -> str:
    return f"functionalize_{operator.name.flat}"


def renamed(tensors: list[str], suffix: str) -> dict[str, str]:
    return {name: name + suffix for name in tensors}


def _destinations(operator: Operator) -> list[Argument | None]:
    """For each result of the functional variant, the argument that takes it, or None if it is returned."""
    schema = operator.schema
    returned = [schema.source_of(result) for result in schema.returns]
    if operator.is_aten:
        # ATen's kernels go by the order of the arguments, even for an out variant that also mutates its inputs.
        return [*[None for source in returned if source is None], *schema.written]
    return [*returned, *schema.hidden_results()]


def _functional_call(operator: Operator, functional: Operator, inner: dict[str, str], context: Context) -> str:
    values, target = dict(inner), inner[(operator.schema.outs or operator.schema.written)[0].name]
    if functional.schema.options:
        values |= options_like(target)
    if operator.is_aten and context.profile.operators.outs_that_set_the_dtype.includes(operator.label):
        values["dtype"] = f"dtype.value_or({target}.scalar_type())"
    return context.call(functional, context.api(operator).dispatcher, values)


def mutation_kernel(operator: Operator, functional: Operator | None, context: Context, has_shapes: bool = True) -> str:
    """Without a `functional` variant, the operator itself runs on copies."""
    api, schema = context.api(operator), operator.schema
    tensors = [a.name for a in schema.arguments if a.is_tensor]
    read = [a for a in schema.arguments if a.is_tensor and not a.writes]
    inner = renamed(tensors, "_inner_")
    sources = [schema.source_of(result) for result in schema.returns]
    direct = list(zip(sources, results_of(len(sources)), strict=True))
    if functional:
        destinations = _destinations(operator)
        results = list(zip(destinations, results_of(len(destinations)), strict=True))
    else:
        results = [(source, value) for source, value in direct if not source]
        results += [(argument, inner[argument.name]) for argument in schema.written]
    fresh = (f"rewrite::wrap({value})" for argument, value in results if argument is None)
    # In place, an operator may reject shapes that its functional variant broadcasts. A run on meta tensors tells.
    checks = has_shapes and schema.kind == "inplace" and not any(a.type.base == "Storage" for a in schema.inputs)
    keeps_strides = operator.is_aten and context.profile.operators.outs_that_keep_strides.includes(operator.label)
    return context.render(
        "functionalization/mutation.cpp.j2",
        head=api.dispatcher.head(kernel_name(operator)),
        tensors=tensors,
        written=", ".join([a.name for a in schema.written]),
        may_be_absent=context.library and all(a.type.element for a in schema.written),
        read=", ".join([a.name for a in read]),
        plain=", ".join([a.name for a in read if a.type.text == "Tensor"]),
        on_meta=checks and context.call(operator, api.dispatcher, renamed(tensors, "_meta_")),
        unchanged=context.call(operator, api.dispatcher, inner),
        unchanged_keeps=None in sources,
        unchanged_result=returning([source.name if source else value for source, value in direct], api.returns),
        functional=functional and _functional_call(operator, functional, inner, context),
        strides_of=keeps_strides and inner[schema.outs[0].name],
        commits=[(argument.name, value) for argument, value in results if argument],
        result=returning([source.name if source else next(fresh) for source in sources], api.returns),
    )
