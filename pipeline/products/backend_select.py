"""RegisterBackendSelect.cpp: a factory has no tensor to dispatch on, so its tensor options choose the backend."""

from __future__ import annotations

from collections.abc import Iterator

from ..base.forms import Form, Fragment
from ..model.operator import Family, Operator
from .context import Context

_FILE = "RegisterBackendSelect.cpp"


def forms(context: Context) -> Iterator[Form]:
    form = context.single(
        _FILE, "ops_headers", "backend_select_method_definitions", "backend_select_function_registrations"
    )
    yield form._replace(
        key="BackendSelect", sets={"ops_headers": "sorted"}, always=() if context.library else form.always
    )


def needs_selection(operator: Operator, context: Context) -> bool:
    if not operator.schema.options or not context.selects(operator):
        return False
    has_tensor = any(argument.is_tensor for argument in operator.schema.inputs)
    return not (
        context.profile.operators.tensor_factories.includes(operator.label) and (operator.is_aten or has_tensor)
    )


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    for operator in family.operators:
        if not needs_selection(operator, context):
            continue
        output, signature = context.file(_FILE), context.api(operator).dispatcher
        name = f"select_{operator.name.flat}"
        definition = context.render(
            "register/backend_select.cpp.j2",
            head=signature.head(name),
            tensors=", ".join(argument.name for argument in operator.schema.inputs if argument.is_tensor),
            struct=context.struct(operator),
            arguments=signature.names,
        )
        registration = f'm.impl("{operator.label}", TORCH_FN({name}));\n'
        if context.library or operator.is_aten:
            yield Fragment(output, "backend_select_function_registrations", registration)
        else:
            definition += f"TORCH_LIBRARY_IMPL({operator.namespace}, BackendSelect, m) {{\n  {registration}}}\n\n"
        yield Fragment(output, "ops_headers", context.header(operator.name.root, "_ops"))
        yield Fragment(output, "backend_select_method_definitions", definition)
