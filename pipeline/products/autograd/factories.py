"""variable_factories.h: the functions such as `torch::ones`, which honour `requires_grad` in their options."""

from collections.abc import Iterator

from ...base.forms import Form, Fragment, Joining, Slot
from ...cpp.convert import TENSOR_OPTIONS_TYPE
from ...cpp.signatures import Overload
from ...model.operator import Family, Operator, default_kernel_name
from ..context import Context
from ..product import Product
from .aten_files import single_file, single_file_form

_HEADER = "variable_factories.h"


def _forms(context: Context) -> Iterator[Form]:
    yield single_file_form(_HEADER, {"ops_headers": Slot(joining=Joining.SORTED_LINES), "function_definitions": Slot()})


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    for operator in filter(_is_factory, family.operators):
        yield Fragment(single_file(_HEADER), "ops_headers", context.include(operator.name.root))
        for overload in context.api(operator).overloads:
            if not overload.faithful:
                yield Fragment(single_file(_HEADER), "function_definitions", _function(overload, context))


def _is_factory(operator: Operator) -> bool:
    makes_tensor = bool(operator.schema.options) or default_kernel_name(operator.schema).endswith("_like")
    return operator.is_function and makes_tensor


def _function(overload: Overload, context: Context) -> str:
    parameters = overload.signature.parameters
    options = next((parameter.name for parameter in parameters if parameter.type == TENSOR_OPTIONS_TYPE), "")
    names = [parameter.name for parameter in parameters]
    return context.render("autograd/factory.h.j2", overload=overload, names=names, options=options)


FACTORIES = Product("variable factories", _forms, _emit)
