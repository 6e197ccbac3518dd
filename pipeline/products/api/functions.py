"""The public C++ API: functions, Tensor's methods, and the redispatching functions."""

from __future__ import annotations

from collections.abc import Iterator

from ...base.forms import Form, Fragment
from ...model.operator import Family, Operator
from ..context import Context
from . import static_dispatch
from .operators import with_key_set


def forms(context: Context) -> Iterator[Form]:
    yield context.per_root("Function.h", "static_dispatch_ops_headers", "operator_includes", "function_definitions")
    yield context.single(
        "Functions.h",
        "Functions_declarations",
        Functions_includes="" if context.per_operator else "#include <ATen/Operators.h>",
        static_dispatch_extra_headers=static_dispatch.umbrella_headers(context),
    )
    if not context.library:
        yield context.single("core/TensorBody.h", "tensor_method_declarations", "tensor_method_definitions")
        yield context.single("RedispatchFunctions.h", "function_redispatch_definitions")
        yield context.single("Functions.cpp")
        yield context.single("core/TensorMethods.cpp")


def _prefix(operator: Operator) -> str:
    """With `manual_cpp_binding`, the hand-written function has the plain name, and calls this one."""
    return "__dispatch_" if operator.manual_binding else ""


def _comment(operator: Operator) -> str:
    return f"// {operator.namespace}::{operator.schema.text}\n"


def _functions(operator: Operator, context: Context) -> str:
    api, struct, prefix = context.api(operator), context.struct(operator), _prefix(operator)
    functions, templates = [], []
    for name, signature, symint, _, forwarded in api.overloads:
        rest = f"({signature.declared}) {{\n  return {struct}::call({forwarded});\n}}\n"
        if operator.is_function or context.library:
            functions.append(f"inline {api.returns} {prefix}{name}{rest}")
        if operator.schema.has_symint:
            # Lets a function template choose by its integer type: at::symint::view<T>(...).
            integer = "c10::SymInt" if symint else "int64_t"
            shared = "".join(name.rsplit("_symint", 1)) if symint else name
            condition = f"template <typename T, typename = std::enable_if_t<std::is_same_v<T, {integer}>>>"
            templates.append(f"{condition}\n{api.returns} {prefix}{shared}{rest}")
    if templates:
        functions += ["namespace symint {\n", *templates, "} // namespace symint\n"]
    return "".join([_comment(operator), *functions, "\n"]) if functions else ""


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    umbrella = context.file("Functions.h")
    for root, operators in family.by_root.items():
        text = "".join([_functions(operator, context) for operator in operators])
        if not context.per_operator:
            yield Fragment(umbrella, "Functions_declarations", text)
            continue
        header = context.ops_file(root, "", "Function.h")
        yield Fragment(header, "function_definitions", text)
        yield Fragment(header, "operator_includes", context.header(root, "_ops"))
        yield Fragment(umbrella, "Functions_includes", context.header(root))
        if context.options.static_dispatch:
            includes = static_dispatch.operator_headers(operators, family, context)
            yield Fragment(header, "static_dispatch_ops_headers", includes)
    if context.library:
        return
    tensor, redispatches = context.file("core/TensorBody.h"), []
    for operator in family.operators:
        api, struct, prefix = context.api(operator), context.struct(operator), _prefix(operator)
        redispatches.append(_comment(operator))
        for overload in api.overloads:
            name = prefix + overload.name
            arguments = f"dispatchKeySet, {overload.forwarded}" if overload.forwarded else "dispatchKeySet"
            head = f"inline {api.returns} {name}({with_key_set(overload.signature.declared)})"
            redispatches.append(f"{head} {{\n  return {struct}::redispatch({arguments});\n}}\n\n")
            if operator.is_method:
                method, arguments = api.method(overload)
                yield Fragment(
                    tensor, "tensor_method_declarations", f"{api.returns} {name}({method.declared}) const;\n"
                )
                head = f"{_comment(operator)}inline {api.returns} Tensor::{name}({method.defined}) const"
                yield Fragment(
                    tensor, "tensor_method_definitions", f"{head} {{\n  return {struct}::call({arguments});\n}}\n\n"
                )
    yield Fragment(context.file("RedispatchFunctions.h"), "function_redispatch_definitions", "".join(redispatches))
