"""The methods of `at::Tensor`, in TensorBody.h."""

from collections.abc import Iterator

from ...base.forms import Form, Fragment, Slot
from ...model.operator import Family, Operator
from ..context import Context
from ..product import Product
from .spelling import public_name, schema_comment

_HEADER = "core/TensorBody.h"


def _forms(context: Context) -> Iterator[Form]:
    yield context.single_file_form(_HEADER, {"tensor_method_declarations": Slot(), "tensor_method_definitions": Slot()})
    # The frames of these sources hold the hand-written part of ATen's API, and no family adds to them.
    yield context.single_file_form("core/TensorMethods.cpp", {})
    yield context.single_file_form("Functions.cpp", {})


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    for operator in family.operators:
        if operator.is_method:
            yield from _methods(operator, context)


def _methods(operator: Operator, context: Context) -> Iterator[Fragment]:
    header, api = context.single_file(_HEADER), context.api(operator)
    for overload in api.overloads:
        name = public_name(operator, overload.name)
        signature, arguments = api.method(overload)
        yield Fragment(header, "tensor_method_declarations", f"{api.returns} {name}({signature.declared}) const;\n")
        definition = (
            f"{schema_comment(operator)}"
            f"inline {api.returns} Tensor::{name}({signature.defined}) const {{\n"
            f"  return {context.struct(operator)}::call({arguments});\n"
            "}\n\n"
        )
        yield Fragment(header, "tensor_method_definitions", definition)


TENSOR_METHODS = Product("tensor methods", _forms, _emit)
