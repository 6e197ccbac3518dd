"""The structs in `_ops`, through which every call enters the dispatcher: their headers, and Operators.cpp."""

from collections.abc import Iterator
from typing import NamedTuple

from ...base.forms import Claim, Emitted, Form, Fragment, Output, Role, Slot
from ...cpp.types import string_literal
from ...model.operator import Family, Operator
from ..context import Context, fact_about, shard_among
from ..product import Product
from ..results import returning
from . import static_dispatch
from .spelling import with_key_set

_HEADER = "Operator.h"
_UMBRELLA = "Operators.h"
#: TensorBody.h includes this header, which holds only the structs that Tensor's methods call.
_METHODS_UMBRELLA = "MethodOperators.h"
_SOURCE = "Operators.cpp"


class _Definition(NamedTuple):
    """What the template needs in order to define one struct's `call` and `redispatch`."""

    name: str
    returns: str
    parameters: str
    arguments: str
    redispatch_parameters: str
    #: The body of `call` under static dispatch, or "" if `call` enters the dispatcher.
    static_body: str
    #: What both functions return in place of the dispatcher's result, or "" if they return that.
    result: str


def _shard_paths(context: Context) -> tuple[str, ...]:
    return context.shard_paths("Operators", fine=16, torchgen=5)


def _forms(context: Context) -> Iterator[Form]:
    yield context.per_operator_form(_HEADER, {"declarations": Slot()})

    includes = "" if context.options.per_operator_headers else f"#include <ATen/{_METHODS_UMBRELLA}>"
    yield context.single_file_form(_UMBRELLA, {"Operators_includes": Slot(includes), "Operators_declarations": Slot()})
    if context.layout.has_tensor_methods:
        slots = {"MethodOperators_includes": Slot(), "MethodOperators_declarations": Slot()}
        yield context.single_file_form(_METHODS_UMBRELLA, slots)

    slots = {
        "operator_headers": Slot(),
        "static_dispatch_extra_headers": Slot(static_dispatch.umbrella_includes(context)),
        "definitions": Slot(),
    }
    yield context.form(_SOURCE, slots)._replace(always=context.required_shards(_shard_paths(context)))


def _emit(family: Family, context: Context) -> Iterator[Emitted]:
    for operator in family.operators:
        yield Claim(context.struct(operator), operator.label)
    if context.options.per_operator_headers:
        yield from _per_operator_headers(family, context)
    else:
        yield from _aggregated_headers(family, context)
    yield from _source(family, context)


def _per_operator_headers(family: Family, context: Context) -> Iterator[Fragment]:
    for root, operators in family.by_root.items():
        header = context.per_operator_file(root, "_ops", _HEADER)
        for operator in operators:
            yield _struct(operator, header, "declarations", context)
        include = context.include(root, "_ops")
        yield Fragment(context.single_file(_UMBRELLA), "Operators_includes", include)
        if context.layout.has_tensor_methods and any(operator.is_method for operator in operators):
            yield Fragment(context.single_file(_METHODS_UMBRELLA), "MethodOperators_includes", include)


def _aggregated_headers(family: Family, context: Context) -> Iterator[Fragment]:
    for operator in family.operators:
        if operator.is_method:
            yield _struct(operator, context.single_file(_METHODS_UMBRELLA), "MethodOperators_declarations", context)
        else:
            yield _struct(operator, context.single_file(_UMBRELLA), "Operators_declarations", context)


def _struct(operator: Operator, header: Output, slot: str, context: Context) -> Fragment:
    signature, name = context.api(operator).dispatcher, operator.name
    if operator.schema.is_variadic:
        return Fragment(header, slot, f"// {operator.label} can be called only with a stack.\n\n")
    text = (
        f"struct {context.export}{name.flat} {{\n"
        f"  using schema = {signature.returns} ({signature.types});\n"
        "  using ptr_schema = schema*;\n"
        f'  static constexpr const char* name = "{operator.namespace}::{name.base}";\n'
        f'  static constexpr const char* overload_name = "{name.overload}";\n'
        f"  static constexpr const char* schema_str = {string_literal(operator.schema.text)};\n"
        f"  static {signature.returns} call({signature.defined});\n"
        f"  static {signature.returns} redispatch({with_key_set(signature.defined)});\n"
        "};\n\n"
    )
    return Fragment(header, slot, text, fact_about(operator, Role.DISPATCHER_ENTRY))


def _source(family: Family, context: Context) -> Iterator[Fragment]:
    paths = _shard_paths(context)
    source = shard_among(paths, family.name, _SOURCE)
    for root in family.by_root:
        yield Fragment(source, "operator_headers", context.include(root, "_ops"))
    typed = [operator for operator in family.operators if not operator.schema.is_variadic]
    definitions = [_definition(operator, family, context) for operator in typed]
    yield Fragment(source, "definitions", context.render("operators/definitions.cpp.j2", definitions=definitions))


def _definition(operator: Operator, family: Family, context: Context) -> _Definition:
    signature = context.api(operator).dispatcher
    return _Definition(
        name=operator.name.flat,
        returns=signature.returns,
        parameters=signature.defined,
        arguments=signature.names,
        redispatch_parameters=with_key_set(signature.defined),
        static_body=static_dispatch.call_body(operator, family, context),
        result=_returned_arguments(operator, context),
    )


def _returned_arguments(operator: Operator, context: Context) -> str:
    """After a boxed kernel, torch guesses from the C++ types which arguments to return. That suits only ATen's."""
    if operator.conventions.returns_follow_from_types:
        return ""
    return returning([argument.name for argument in operator.returned_arguments], context.api(operator).returns)


OPERATOR_STRUCTS = Product("operator structs", _forms, _emit)
