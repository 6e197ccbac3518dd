"""RegisterSchema_<backend>.cpp: the `m.def` of each custom operator in a backend's file."""

from collections.abc import Iterator

from ...base.forms import Claim, Emitted, Form, Fragment, Output, Role, Slot
from ...cpp.types import string_literal
from ...model.operator import Operator
from ...model.registration import IndexedFamily
from ..context import Context, fact_about
from ..library_blocks import in_block
from ..product import Product
from .forms import backend_form

_FORM = "Schema"


def _forms(context: Context) -> Iterator[Form]:
    yield backend_form(_FORM, "schemas.cpp", {"schemas": Slot()}, context)


def _emit(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
    source = Output(f"RegisterSchema_{context.backend.name}.cpp", _FORM)
    for operator in dict.fromkeys(registration.operator for registration in family.registrations):
        if operator.namespace == context.layout.namespace:
            continue
        line = Fragment(source, "schemas", f"m.def({_arguments(operator)});\n", fact_about(operator, Role.SCHEMA))
        yield from in_block(f"TORCH_LIBRARY_FRAGMENT({operator.namespace}, m)", [line])
        yield Fragment(source, "schemas", "\n")
        yield Claim(f"{operator.namespace}::_ops::{operator.name.flat}", operator.label)


def _arguments(operator: Operator) -> str:
    schema = string_literal(operator.schema.text)
    if not operator.tags:
        return schema
    tags = ", ".join(f"at::Tag::{tag}" for tag in sorted(operator.tags))
    return f"{schema}, {{{tags}}}"


CUSTOM_SCHEMAS = Product("custom schemas", _forms, _emit)
