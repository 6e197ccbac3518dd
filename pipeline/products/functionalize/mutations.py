"""The kernel that makes a mutation functional: it computes new values, and commits them to the mutated tensors."""

from typing import NamedTuple

from ...cpp.convert import options_like
from ...model.operator import Operator
from ...model.schema import Argument, Schema
from ..context import Context
from ..overlap import overlap_check
from ..results import results_of, returning
from .names import kernel_name, on_meta, unwrapped

#: For each result of a schema, the argument that it aliases, or None if it is a new value.
_Aliased = list[Argument | None]


class _NewValues(NamedTuple):
    """The C++ expressions for what a kernel has computed."""

    #: The name of each mutated argument, with its new value.
    commits: list[tuple[str, str]]
    #: The results that alias no argument.
    fresh: list[str]


def mutation_kernel(
    operator: Operator, functional: Operator | None, context: Context, *, runs_on_meta: bool, checks_absent: bool
) -> str:
    """Returns the kernel's definition. Without a `functional` variant, the operator itself runs on copies.

    `runs_on_meta` says that the operator can be called with meta tensors. `checks_absent` is for frames in which an
    empty optional or list counts as functional, so that a call with only plain tensors needs a test of its own.
    """
    api, schema = context.api(operator), operator.schema
    written = schema.written
    tensors = [argument.name for argument in schema.arguments if argument.is_tensor]
    read_only = [argument for argument in schema.arguments if argument.is_tensor and not argument.writes]
    aliased = [schema.source_of(result) for result in schema.returns]
    inner = unwrapped(tensors)

    if functional:
        functional_call = _functional_call(operator, functional, inner, context)
        new_values = _values_from_functional(operator, aliased)
    else:
        functional_call = ""
        new_values = _values_from_copies(schema, aliased, inner)

    meta_call = ""
    if runs_on_meta and _checks_shapes(schema):
        meta_call = context.call(operator, api.dispatcher, on_meta(tensors))

    strides_of = ""
    special = context.profile.operators
    if operator.conventions.special_treatment and special.outs_that_keep_strides.includes(operator.label):
        strides_of = inner[schema.outs[0].name]

    wrapped = [f"rewrite::wrap({value})" for value in new_values.fresh]
    return context.render(
        "functionalization/mutation.cpp.j2",
        head=api.dispatcher.head(kernel_name(operator)),
        tensors=tensors,
        written=", ".join([argument.name for argument in written]),
        may_be_absent=checks_absent and all(argument.type.element for argument in written),
        read_only=", ".join([argument.name for argument in read_only]),
        single_read_only=", ".join([argument.name for argument in read_only if argument.type.text == "Tensor"]),
        meta_call=meta_call,
        plain_call=context.call(operator, api.dispatcher, inner),
        makes_results=None in aliased,
        plain_result=returning(_results(aliased, _fresh_results(aliased)), api.returns),
        overlap_check=overlap_check(operator, "rewrite", "wrappers_overlap", context),
        functional_call=functional_call,
        strides_of=strides_of,
        commits=new_values.commits,
        result=returning(_results(aliased, wrapped), api.returns),
    )


def _checks_shapes(schema: Schema) -> bool:
    """Whether the kernel first runs the operator on meta tensors.

    In place, an operator may reject shapes that its functional variant broadcasts, and that run raises the error.
    """
    return schema.kind == "inplace" and not any(argument.type.base == "Storage" for argument in schema.inputs)


def _functional_call(operator: Operator, functional: Operator, inner: dict[str, str], context: Context) -> str:
    schema = operator.schema
    mutated = schema.outs[0] if schema.outs else schema.written[0]
    target = inner[mutated.name]
    values = dict(inner)
    if functional.schema.options:
        values |= options_like(target)
    special = context.profile.operators
    if operator.conventions.special_treatment and special.outs_that_set_the_dtype.includes(operator.label):
        values["dtype"] = f"dtype.value_or({target}.scalar_type())"
    return context.call(functional, context.api(operator).dispatcher, values)


def _values_from_functional(operator: Operator, aliased: _Aliased) -> _NewValues:
    """Divides the functional variant's results into those that an argument takes and those that are returned."""
    schema = operator.schema
    destinations: _Aliased
    if operator.conventions.mutated_results_last:
        # The order is that of the arguments, even for an out variant that also mutates its inputs.
        destinations = [None] * aliased.count(None)
        destinations += schema.written
    else:
        destinations = [*aliased, *schema.hidden_results()]
    new_values = _NewValues(commits=[], fresh=[])
    for argument, value in zip(destinations, results_of(len(destinations)), strict=True):
        if argument is None:
            new_values.fresh.append(value)
        else:
            new_values.commits.append((argument.name, value))
    return new_values


def _values_from_copies(schema: Schema, aliased: _Aliased, inner: dict[str, str]) -> _NewValues:
    commits = [(argument.name, inner[argument.name]) for argument in schema.written]
    return _NewValues(commits, _fresh_results(aliased))


def _fresh_results(aliased: _Aliased) -> list[str]:
    """Returns the results that alias no argument, from a call to the operator itself."""
    values = results_of(len(aliased))
    return [value for argument, value in zip(aliased, values, strict=True) if argument is None]


def _results(aliased: _Aliased, fresh: list[str]) -> list[str]:
    """Returns an expression for each result: the argument that it aliases, or else the next of `fresh`."""
    remaining = iter(fresh)
    return [argument.name if argument else next(remaining) for argument in aliased]
