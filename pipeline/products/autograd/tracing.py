"""TraceType.cpp: the kernels by which `torch.jit.trace` records each of ATen's operators."""

from collections.abc import Iterator

from ...base.forms import Form, Fragment, Joining, Slot
from ...cpp.types import string_literal
from ...model.autograd.tables import Table
from ...model.operator import Operator, default_kernel_name
from ...model.registration import IndexedFamily
from ..context import Context
from ..product import Product
from ..results import returning
from .aten_files import registration, shard, shard_form, support_form

_FORM = "TraceType.cpp"
_SUPPORT = "TraceSupport.h"
_KEY = "Tracer"
_SHARDS = 16
#: The operator that a trace has in place of one of these, when it must not mutate.
_OUT_OF_PLACE = {"zero": "zeros_like", "fill": "full_like"}
#: The out variants of these take no tensor options, though their functional variants in a trace do.
_FACTORIES_WITH_TENSORS = ("normal",)


def _forms(context: Context) -> Iterator[Form]:
    yield support_form(_SUPPORT, "autograd/trace_support.h.j2", context)
    slots = {
        "ops_headers": Slot(joining=Joining.SORTED_LINES),
        "trace_method_definitions": Slot(),
        "trace_wrapper_registrations": Slot(),
    }
    yield shard_form(_FORM, [_FORM], _SUPPORT, slots, _KEY, context)


def _emit(family: IndexedFamily, context: Context) -> Iterator[Fragment]:
    assert family.autograd is not None
    source = shard(_FORM, family, _SHARDS, context)
    for operator in family.operators:
        tables = family.autograd.tables[operator]
        if Table.TRACED_BY_HAND in tables:
            continue
        function = f"opforge_trace_{operator.namespace}_{operator.name.flat}"
        yield Fragment(source, "ops_headers", context.include(operator.name.root, "_ops"))
        yield Fragment(source, "trace_method_definitions", _kernel(operator, function, tables, context))
        kernel = f"TORCH_FN(TraceType::{function})"
        yield from registration(operator, kernel, _KEY, source, "trace_wrapper_registrations", context)


def _is_recorded(operator: Operator, tables: frozenset[Table]) -> bool:
    schema = operator.schema
    takes_storage = any(argument.type.text == "Storage" for argument in schema.arguments)
    returns_tensor = any(result.is_tensor for result in schema.returns)
    return returns_tensor and not takes_storage and Table.TRACED_IN_PARTS not in tables


def _symbols(operator: Operator) -> list[str]:
    """Returns the operator's name in a trace, and its name in a trace that must not mutate."""
    name = operator.name
    keeps_name = operator.schema.kind in ("functional", "out") or name.dunder
    names = [name.base, name.base if keeps_name else name.root]
    return [string_literal(f"{operator.namespace}::{_OUT_OF_PLACE.get(each, each)}") for each in names]


def _is_factory(operator: Operator) -> bool:
    takes_tensors = any(argument.is_tensor for argument in operator.schema.inputs)
    return operator.category == "factory" or not takes_tensors or operator.name.root in _FACTORIES_WITH_TENSORS


def _kernel(operator: Operator, function: str, tables: frozenset[Table], context: Context) -> str:
    schema, signature = operator.schema, context.api(operator).dispatcher
    mutates = schema.kind in ("inplace", "out") and not operator.name.dunder
    sources = [schema.source_of(result) for result in schema.returns if result.writes]
    written = [source.name for source in sources if source]
    return context.render(
        "autograd/trace_kernel.cpp.j2",
        function=function,
        signature=signature,
        struct=context.struct(operator),
        is_recorded=_is_recorded(operator, tables),
        symbols=_symbols(operator),
        inputs=[argument.name for argument in schema.inputs],
        outs=[argument.name for argument in schema.outs],
        is_factory=bool(schema.outs) and _is_factory(operator),
        becomes_like=mutates and operator.name.root in _OUT_OF_PLACE,
        mutated=(schema.outs or schema.written)[0].name if mutates else "",
        name=string_literal(default_kernel_name(schema)),
        result_count=len(schema.returns),
        written=written,
        returned=returning(written, signature.returns),
    )


TRACING = Product("tracing", _forms, _emit)
