"""The files that a vendor's own templates describe. docs/backend-templates.md explains them to their authors.

A template's blocks are rendered once for each family, and the text around the blocks once for the whole file.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ...base.diagnostics import fail
from ...base.forms import Form, Fragment, Joining, Listing, Output, OwnFrame, Slot
from ...base.locations import Step
from ...model.operator import Operator, default_kernel_name
from ...model.registration import IndexedFamily
from ..context import BANNER, Context
from ..product import Product
from ..templates import FILES_FOLDER
from .declarations import prototypes


class OperatorValues(NamedTuple):
    """What such a template knows of an operator. Users' templates read these fields, so none may go or change."""

    namespace: str
    #: The name without the overload, the overload, and both as `name.overload`.
    name: str
    overload: str
    label: str
    schema: str
    tags: list[str]
    is_custom: bool
    #: The values of the backend's extra keys, with None for those that the item does not give.
    extra: Mapping[str, object]
    #: The qualified name of its kernel or struct for each key on which the backend registers it.
    kernels: dict[str, str]
    #: The declaration of each of those kernels that is a function, without its namespace or class.
    kernel_declarations: dict[str, str]
    #: The usual name of a C++ function for it, such as `add_out`.
    function: str
    #: The C++ of the dispatcher's signature.
    returns: str
    parameters: str
    parameters_with_defaults: str
    parameter_types: str
    arguments: str
    #: The names of its out arguments.
    outs: list[str]
    #: The C++ function that calls it through the dispatcher, and the line that includes its header.
    #: Both are empty if it cannot be called from C++.
    call: str
    include: str


def _path(template: str) -> str:
    return template.removeprefix(FILES_FOLDER).removesuffix(".j2")


def refuse_taken_paths(outputs: Iterable[Output], context: Context) -> None:
    """Raises Failure if one of the outputs is not a template's file, and has the path of one."""
    templates = {_path(template): template for template in context.templates.files}
    for path, form in outputs:
        if templates.get(path, form) != form:
            message = f"this template would write {path}, which is one of opforge's own outputs"
            raise fail(message, context.templates.place_of(templates[path]), "rename it")


def _forms(context: Context) -> Iterator[Form]:
    for template in context.templates.files:
        path, slots = _path(template), {}
        for position, part in enumerate(_parts(template, context)):
            # The text is a slot's, so that a `$` in it stays text.
            slots[f"part{position}"] = Slot("" if position % 2 else part, Joining.VERBATIM)
        frame = OwnFrame("".join(f"${{{name}}}" for name in slots))
        is_source = path.endswith((".c", ".cc", ".cpp", ".cu"))
        listing = Listing.MAIN if is_source or path.endswith((".h", ".hpp")) else None
        yield Form(template, frame, slots, Step.SOURCES if is_source else Step.HEADERS, (path,), listing=listing)


def _values_everywhere(context: Context) -> dict[str, object]:
    """Returns what a template sees both in its blocks and around them."""
    return {"banner": BANNER, "backend": context.backend, "switches": context.profile.switches}


def _parts(template: str, context: Context) -> list[str]:
    return context.templates.render_around_blocks(template, **_values_everywhere(context))


def _emit(family: IndexedFamily, context: Context) -> Iterator[Fragment]:
    if not context.templates.files or not family.registrations:
        return
    registered = {registration.operator for registration in family.registrations}
    operators = [_values(operator, family, context) for operator in family.operators if operator in registered]
    values = _values_everywhere(context) | {"family": family.name, "operators": operators}
    for template in context.templates.files:
        for position, part in enumerate(_parts(template, context)):
            if position % 2 and (text := context.templates.render_block(template, part, **values)):
                yield Fragment(Output(_path(template), template), f"part{position}", text)


def _values(operator: Operator, family: IndexedFamily, context: Context) -> OperatorValues:
    registrations = [each for each in family.registrations if each.operator is operator]
    extra: dict[str, object] = dict.fromkeys(context.backend.extra_keys)
    kernels, declarations = {}, {}
    for registration in registrations:
        extra |= {key: value for key, value in (registration.extra or {}).items() if value is not None}
        if (kernel := registration.kernel) and not registration.is_derived:
            name = kernel.struct_name if kernel.structured else kernel.name
            kernels[registration.key.name] = f"{kernel.namespace}::{name}"
        for prototype in prototypes([registration], context, defaults=context.backend.default_arguments):
            declarations[registration.key.name] = prototype.removesuffix(";\n")
    api, library = context.api(operator), family.libraries.get(operator.namespace)
    is_aten = operator.namespace == "aten"
    can_be_called = is_aten or (
        library is not None and operator in library.operators and not operator.schema.is_variadic
    )
    return OperatorValues(
        namespace=operator.namespace,
        name=operator.name.base,
        overload=operator.name.overload,
        label=operator.label,
        schema=operator.schema.text,
        tags=sorted(operator.tags),
        is_custom=not is_aten and not operator.external,
        extra=extra,
        kernels=kernels,
        kernel_declarations=declarations,
        function=default_kernel_name(operator.schema),
        returns=api.returns,
        parameters=api.dispatcher.defined,
        parameters_with_defaults=api.native(symint=True).declared,
        parameter_types=api.dispatcher.types,
        arguments=api.dispatcher.names,
        outs=[out.name for out in operator.schema.outs],
        call=f"{context.struct(operator)}::call" if can_be_called else "",
        include=context.for_namespace(operator.namespace).include(operator.name.root, "_ops") if can_be_called else "",
    )


VENDOR_FILES = Product("vendor's files", _forms, _emit)
