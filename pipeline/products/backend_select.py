"""RegisterBackendSelect.cpp: a factory has no tensor to dispatch on, so its device argument chooses the backend."""

from collections.abc import Iterator

from ..base.forms import Form, Fragment, Joining, Role, Slot
from ..model import dispatch_arguments
from ..model.dispatch_arguments import is_selected_by_device, key_arguments
from ..model.operator import Family, Operator
from .context import Context, fact_about
from .library_blocks import impl_block, impl_line, needs_block
from .product import Product
from .register.boxing import boxing_include, registered_function

_SOURCE = "RegisterBackendSelect.cpp"
_KEY = dispatch_arguments.BACKEND_SELECT
_KERNELS = "backend_select_method_definitions"
_REGISTRATIONS = "backend_select_function_registrations"


def _forms(context: Context) -> Iterator[Form]:
    slots = {"ops_headers": Slot(joining=Joining.SORTED_LINES), _KERNELS: Slot(), _REGISTRATIONS: Slot()}
    form = context.single_file_form(_SOURCE, slots)
    yield form._replace(key=_KEY, always=context.required_shards(form.always))


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    for operator in family.operators:
        if _needs_kernel(operator, family, context):
            yield from _kernel(operator, context)


def _needs_kernel(operator: Operator, family: Family, context: Context) -> bool:
    if not context.selects(operator):
        return False
    if not operator.schema.options:
        return context.layout.selects_by_any_device and is_selected_by_device(operator, family)
    if not context.profile.operators.tensor_factories.includes(operator.label):
        return True
    # Such a name promises that a tensor gives the device. A custom operator may have the name and lack the tensor.
    has_tensor = any(argument.is_tensor for argument in operator.schema.inputs)
    return not (operator.conventions.special_treatment or has_tensor)


def _kernel(operator: Operator, context: Context) -> Iterator[Fragment]:
    source, signature = context.single_file(_SOURCE), context.api(operator).dispatcher
    name = f"select_{operator.name.flat}"
    definition = context.render(
        "register/backend_select.cpp.j2",
        head=signature.head(name),
        key_arguments={role: argument.name for role, argument in key_arguments(operator.schema).items()},
        tensors=", ".join(argument.name for argument in operator.schema.inputs if argument.is_tensor),
        struct=context.struct(operator),
        arguments=signature.names,
    )
    yield Fragment(
        source, "ops_headers", context.include(operator.name.root, "_ops") + boxing_include(operator, context)
    )
    yield Fragment(source, _KERNELS, definition, fact_about(operator, Role.GENERATED_KERNEL))
    function = registered_function(operator, name, context)
    if needs_block(operator, context):
        yield from impl_block(operator, function, _KEY, source, _KERNELS)
    else:
        yield impl_line(operator, function, source, _REGISTRATIONS)


BACKEND_SELECT = Product("backend select", _forms, _emit)
