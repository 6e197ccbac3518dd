"""The structs in `_ops`, through which every call enters the dispatcher: their headers, and Operators.cpp."""

from __future__ import annotations

from collections.abc import Iterator

from ...base.forms import Claim, Emitted, Form, Fragment, Output
from ...cpp.types import string_literal
from ...model.operator import Family, Operator
from ..context import Context, shard_of
from . import static_dispatch


def _shards(context: Context) -> list[str]:
    return context.shard_paths("Operators", fine=16, torchgen=5)


def forms(context: Context) -> Iterator[Form]:
    yield context.per_root("Operator.h", "declarations")
    includes = "" if context.per_operator else "#include <ATen/MethodOperators.h>"
    yield context.single("Operators.h", "Operators_declarations", Operators_includes=includes)
    if not context.library:
        yield context.single("MethodOperators.h", "MethodOperators_includes", "MethodOperators_declarations")
    extra = static_dispatch.umbrella_headers(context)
    form = context.form("Operators.cpp", "operator_headers", "definitions", static_dispatch_extra_headers=extra)
    yield form._replace(always=context.required(_shards(context)))


def _declaration(operator: Operator, context: Context) -> str:
    signature, name = context.api(operator).dispatcher, operator.name
    return (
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


def with_key_set(parameters: str) -> str:
    return f"c10::DispatchKeySet dispatchKeySet, {parameters}" if parameters else "c10::DispatchKeySet dispatchKeySet"


def emit(family: Family, context: Context) -> Iterator[Emitted]:
    shards = _shards(context)
    source = Output(shards[shard_of(family.name, len(shards))], "Operators.cpp")
    for root, operators in family.by_root.items():
        include = context.header(root, "_ops")
        yield Fragment(source, "operator_headers", include)
        if context.per_operator:
            text = "".join([_declaration(operator, context) for operator in operators])
            yield Fragment(context.ops_file(root, "_ops", "Operator.h"), "declarations", text)
            yield Fragment(context.file("Operators.h"), "Operators_includes", include)
            if not context.library and any(operator.is_method for operator in operators):
                yield Fragment(context.file("MethodOperators.h"), "MethodOperators_includes", include)
    definitions = []
    for operator in family.operators:
        yield Claim(context.struct(operator), operator.label)
        if not context.per_operator:
            header = "MethodOperators" if operator.is_method else "Operators"
            yield Fragment(context.file(f"{header}.h"), f"{header}_declarations", _declaration(operator, context))
        signature = context.api(operator).dispatcher
        direct = static_dispatch.body(operator, family, context) if context.options.static_dispatch else ""
        names = (operator.name.flat, signature.returns, signature.defined, signature.names)
        definitions.append((*names, with_key_set(signature.defined), direct))
    yield Fragment(source, "definitions", context.render("operators/definitions.cpp.j2", definitions=definitions))
