"""RegisterSchema_<backend>.cpp: the schemas of a backend's custom operators, and the kernels that follow from them."""

import re
from collections.abc import Iterator

from ...base.forms import Claim, Emitted, Form, Fragment, Joining, Output, Role, Slot
from ...cpp.types import string_literal
from ...model.backend import Backend
from ...model.dispatch_arguments import BACKEND_SELECT, is_selected_by_device, key_arguments
from ...model.operator import Operator
from ...model.registration import IndexedFamily
from ..autocast import AUTOCAST_HEADER, autocast_beside_schema
from ..context import Context, fact_about
from ..library_blocks import impl_block, in_block
from ..mutation_tracking import MUTATION_HEADER, tracking_beside_schema
from ..product import Product
from ..schemas import library_tags
from .forms import backend_form

_FORM = "Schema"


def _forms(context: Context) -> Iterator[Form]:
    slots = {"includes": Slot(joining=Joining.SORTED_LINES), "schemas": Slot()}
    yield backend_form(_FORM, "schemas.cpp", slots, context)
    yield from MUTATION_HEADER.forms(context)
    yield from AUTOCAST_HEADER.forms(context)


def _emit(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
    source = Output(f"RegisterSchema_{context.backend.name}.cpp", _FORM)
    for operator in family.operators:
        if operator.namespace == "aten" or operator.external:
            continue
        library = family.libraries.get(operator.namespace)
        definition = f"m.def({_arguments(operator, context.backend)});\n"
        line = Fragment(source, "schemas", definition, fact_about(operator, Role.SCHEMA))
        yield from in_block(f"TORCH_LIBRARY_FRAGMENT({operator.namespace}, m)", [line])
        yield Fragment(source, "schemas", "\n")
        if library is not None and operator in library.operators:
            yield from tracking_beside_schema(operator, library, source, "schemas", context)
            yield from autocast_beside_schema(operator, source, "schemas", context)
            if is_selected_by_device(operator, library):
                yield from _backend_select(operator, source, context)
        yield Claim(context.struct(operator), operator.label)


def _backend_select(operator: Operator, source: Output, context: Context) -> Iterator[Fragment]:
    """Yields a boxed kernel, which needs none of the operator's headers."""
    name = f"opforge_select_{operator.namespace}_{operator.name.flat}"
    schema = operator.schema
    definition = context.render(
        "register/boxed_backend_select.cpp.j2",
        name=name,
        count=len(schema.arguments),
        positions={role: schema.arguments.index(argument) for role, argument in key_arguments(schema).items()},
    )
    yield Fragment(source, "schemas", definition, fact_about(operator, Role.GENERATED_KERNEL))
    function = f"torch::CppFunction::makeFromBoxedFunction<&{name}>()"
    yield from impl_block(operator, function, BACKEND_SELECT, source, "schemas")


def _arguments(operator: Operator, backend: Backend) -> str:
    schema, tags = operator.schema.text, library_tags(operator)
    if backend.packs_outs_of(operator):
        outs = operator.schema.outs
        inputs = schema[: schema.index(f"{outs[0].text},")]
        schema = f"{inputs}Tensor[] out) -> ({', '.join('Tensor' for _ in outs)})"
        tags -= {"out"}
    literal = string_literal(re.sub(r"(?<= )self(?=[,)])", backend.quirks.self_name, schema))
    listed_tags = ", ".join(f"at::Tag::{tag}" for tag in sorted(tags))
    return f"{literal}, {{{listed_tags}}}" if tags else literal


CUSTOM_SCHEMAS = Product("custom schemas", _forms, _emit)
