"""VmapGeneratedPlumbing.h: per operator, a function template that unwraps batched tensors for a batching rule."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from ..base.forms import Form, Fragment, OwnFrame, Slot
from ..base.locations import Step
from ..model.operator import Family, Operator
from ..model.schema import Schema
from .context import BANNER, Context
from .product import Product
from .results import returning

_HEADER = "VmapGeneratedPlumbing.h"
#: For each type of result that can be batched, the function that joins a value and its batch dimension.
_MAKE_BATCHED = {"Tensor": "makeBatched", "Tensor[]": "makeBatchedVector"}


class _Kind(StrEnum):
    """A kind of plumbing. The value is what torch's message about an escaped tensor calls it."""

    FUNCTIONAL = "gen_vmap_plumbing"
    IN_PLACE = "gen_vmap_inplace_plumbing"
    NO_RESULTS = "gen_vmap_plumbing_no_returns"


class _Plumbing(NamedTuple):
    """What the template needs for one operator's function."""

    head: str
    kind: _Kind
    tensors: str
    #: The call that is made if no tensor is batched at the current level.
    unbatched_call: str
    #: The arguments that the rule takes as a value and a batch dimension.
    split: list[str]
    rule_arguments: str
    #: The expression that wraps the rule's results, or "" if they are not returned.
    results: str
    #: The argument that an in-place operator returns, or "".
    returned_argument: str


def _forms(context: Context) -> Iterator[Form]:
    frame = OwnFrame(context.render("vmap/plumbing.h.j2"))
    slots = {"generated_comment": Slot(BANNER), "functions": Slot()}
    yield Form(_HEADER, frame, slots, Step.HEADERS, always=(context.single_file(_HEADER).path,))


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    functions = []
    for operator in family.operators:
        kind = _kind(operator, context)
        if kind is not None:
            functions.append(_plumbing(operator, kind, context))
    if functions:
        text = context.render("vmap/functions.h.j2", functions=functions)
        yield Fragment(context.single_file(_HEADER), "functions", text)


def _kind(operator: Operator, context: Context) -> _Kind | None:
    """Returns the kind of the operator's plumbing, or None if it can have none."""
    schema = operator.schema
    if not any(argument.is_tensor for argument in schema.arguments):
        return None
    if not schema.returns:
        return _Kind.NO_RESULTS
    if "inplace_view" in operator.tags:
        return None
    if schema.kind == "inplace":
        mutates_only_first = schema.written == [schema.arguments[0]]
        if mutates_only_first and all(result.type.text in _MAKE_BATCHED for result in schema.returns):
            return _Kind.IN_PLACE
    if schema.kind == "functional":
        returns_only_tensors = all(result.is_tensor for result in schema.returns)
        if returns_only_tensors or context.profile.operators.vmap_with_plain_results.includes(operator.label):
            return _Kind.FUNCTIONAL
    return None


def _plumbing(operator: Operator, kind: _Kind, context: Context) -> _Plumbing:
    schema, signature = operator.schema, context.api(operator).dispatcher
    split, rule_arguments = [], []
    for argument in schema.arguments:
        if argument.type.text in ("Tensor", "Tensor?"):
            split.append(argument.name)
            rule_arguments.append(f"opforge_value_{argument.name}, opforge_bdim_{argument.name}")
        else:
            rule_arguments.append(argument.name)
    return _Plumbing(
        head=signature.head(f"{operator.name.flat}_generated_plumbing"),
        kind=kind,
        tensors=", ".join([argument.name for argument in schema.arguments if argument.is_tensor]),
        unbatched_call=f"{context.struct(operator)}::call({signature.names})",
        split=split,
        rule_arguments=", ".join(rule_arguments),
        results=_batched_results(schema) if kind is _Kind.FUNCTIONAL else "",
        returned_argument=schema.arguments[0].name if kind is _Kind.IN_PLACE else "",
    )


def _batched_results(schema: Schema) -> str:
    """Returns the operator's results, made from the rule's tuple, in which a batch dimension follows each tensor."""
    values = []
    position = 0
    for result in schema.returns:
        value = f"std::get<{position}>(opforge_results)"
        position += 1
        if result.type.text in _MAKE_BATCHED:
            value = f"{_MAKE_BATCHED[result.type.text]}({value}, std::get<{position}>(opforge_results), opforge_level)"
            position += 1
        values.append(value)
    return returning(values, "std::make_tuple")


VMAP = Product("vmap", _forms, _emit)
