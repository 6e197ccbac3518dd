"""VmapGeneratedPlumbing.h: per operator, a function template that unwraps batched tensors for a batching rule."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..base.forms import Form, Fragment
from ..model.operator import Family, Operator
from .composites import returning
from .context import BANNER, Context

_FILE = "VmapGeneratedPlumbing.h"
_WRAPPERS = {"Tensor": "makeBatched", "Tensor[]": "makeBatchedVector"}


class Plumbing(NamedTuple):
    head: str
    #: What torch's message about an escaped tensor calls this kind of function.
    kind: str
    tensors: str
    unbatched: str
    #: The arguments that the rule takes as a value and a batch dimension.
    split: list[str]
    arguments: str
    #: Empty unless the rule's results are returned.
    results: str
    #: The argument that an in-place operator returns.
    returned: str


def forms(context: Context) -> Iterator[Form]:
    frame = context.render("vmap/plumbing.h.j2")
    yield Form(_FILE, {"": frame}, {"generated_comment": BANNER}, always=(context.folder + _FILE,))


def _kind(operator: Operator, context: Context) -> str:
    """Empty for an operator that can have no plumbing."""
    schema = operator.schema
    if not any(a.is_tensor for a in schema.arguments):
        return ""
    if not schema.returns:
        return "gen_vmap_plumbing_no_returns"
    if "inplace_view" in operator.tags:
        return ""
    if schema.kind == "inplace":
        simple = schema.written == [schema.arguments[0]] and all(r.type.text in _WRAPPERS for r in schema.returns)
        return "gen_vmap_inplace_plumbing" if simple else ""
    served = all(r.is_tensor for r in schema.returns) or context.profile.operators.vmap_with_plain_results.includes(
        operator.label
    )
    return "gen_vmap_plumbing" if served and schema.kind == "functional" else ""


def _results(operator: Operator) -> Iterator[str]:
    at = 0
    for result in operator.schema.returns:
        if wrapper := _WRAPPERS.get(result.type.text):
            yield f"{wrapper}(std::get<{at}>(results_), std::get<{at + 1}>(results_), level_)"
        else:
            yield f"std::get<{at}>(results_)"
        at += 2 if wrapper else 1


def _plumbing(operator: Operator, kind: str, context: Context) -> Plumbing:
    schema, signature = operator.schema, context.api(operator).dispatcher
    split = [a.name for a in schema.arguments if a.type.text in ("Tensor", "Tensor?")]
    in_place = schema.kind == "inplace"
    return Plumbing(
        signature.head(f"{operator.name.flat}_generated_plumbing"),
        kind,
        ", ".join([a.name for a in schema.arguments if a.is_tensor]),
        f"{context.struct(operator)}::call({signature.names})",
        split,
        ", ".join([f"{a.name}_value_, {a.name}_bdim_" if a.name in split else a.name for a in schema.arguments]),
        "" if in_place else returning(list(_results(operator)), "std::make_tuple"),
        schema.arguments[0].name if in_place and schema.returns else "",
    )


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    found = [_plumbing(o, kind, context) for o in family.operators if (kind := _kind(o, context))]
    if found:
        yield Fragment(context.file(_FILE), "functions", context.render("vmap/functions.h.j2", functions=found))
