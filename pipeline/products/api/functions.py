"""The public C++ functions, such as `at::add`: Functions.h, and the header of each operator."""

from collections.abc import Iterator

from ...base.forms import Form, Fragment, Output, Role, Slot
from ...cpp.clashes import clashing_overloads
from ...cpp.signatures import Overload
from ...model.operator import Family, Operator
from ...model.reserved_names import unused_name
from ..context import Context, fact_about
from ..product import Product
from . import static_dispatch
from .spelling import public_name, schema_comment

_HEADER = "Function.h"
_UMBRELLA = "Functions.h"


def _forms(context: Context) -> Iterator[Form]:
    slots = {"static_dispatch_ops_headers": Slot(), "operator_includes": Slot(), "function_definitions": Slot()}
    yield context.per_operator_form(_HEADER, slots)

    includes = "" if context.options.per_operator_headers else "#include <ATen/Operators.h>"
    slots = {
        "Functions_includes": Slot(includes),
        "static_dispatch_extra_headers": Slot(static_dispatch.umbrella_includes(context)),
        "Functions_declarations": Slot(),
    }
    yield context.single_file_form(_UMBRELLA, slots)


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    umbrella = context.single_file(_UMBRELLA)
    is_custom = any(operator.conventions.takes_any_schema for operator in family.operators)
    clashing = clashing_overloads(family, context.profile) if is_custom else {}
    for root, operators_of_root in family.by_root.items():
        operators = [operator for operator in operators_of_root if operator not in clashing]
        if not context.options.per_operator_headers:
            yield from _definitions(operators, umbrella, "Functions_declarations", context)
            continue
        header = context.per_operator_file(root, "", _HEADER)
        yield from _definitions(operators, header, "function_definitions", context)
        yield Fragment(header, "operator_includes", context.include_sibling(root, "_ops"))
        yield Fragment(umbrella, "Functions_includes", context.include(root))
        if context.options.static_dispatch:
            includes = static_dispatch.operator_includes(root, family, context)
            yield Fragment(header, "static_dispatch_ops_headers", includes)


def _definitions(operators: list[Operator], header: Output, slot: str, context: Context) -> Iterator[Fragment]:
    for operator in operators:
        functions = _functions(operator, context)
        if functions:
            text = f"{schema_comment(operator)}{functions}\n"
            yield Fragment(header, slot, text, fact_about(operator, Role.API_FUNCTION))


def _functions(operator: Operator, context: Context) -> str:
    """Returns the definitions of the operator's functions. A method without SymInt arguments has none."""
    overloads = context.api(operator).overloads
    text = ""
    if operator.is_function or not context.layout.has_tensor_methods:
        for overload in overloads:
            text += f"inline {_function(operator, overload, overload.name, context)}"
    if operator.schema.has_symint:
        templates = "".join([_symint_template(operator, overload, context) for overload in overloads])
        text += f"namespace symint {{\n{templates}}} // namespace symint\n"
    return text


def _function(operator: Operator, overload: Overload, name: str, context: Context) -> str:
    signature = overload.signature
    return (
        f"{signature.returns} {public_name(operator, name)}({signature.declared}) {{\n"
        f"  return {context.struct(operator)}::call({overload.forwarded});\n"
        "}\n"
    )


def _symint_template(operator: Operator, overload: Overload, context: Context) -> str:
    """Returns the overload in the form that lets a template choose by its integer type: `at::symint::view<T>(...)`."""
    if overload.symint:
        suffix = overload.name.rpartition("_symint")[2]
        integer, name = "c10::SymInt", operator.name.function + suffix
    else:
        integer, name = "int64_t", overload.name
    chosen = unused_name("T", [name, *(parameter.name for parameter in overload.signature.parameters)])
    condition = f"template <typename {chosen}, typename = std::enable_if_t<std::is_same_v<{chosen}, {integer}>>>"
    return f"{condition}\n{_function(operator, overload, name, context)}"


FUNCTIONS = Product("functions", _forms, _emit)
