"""<backend>NativeFunctions.h: the class whose members are a backend's kernels."""

from collections.abc import Iterator

from ...base.forms import Claim, Emitted, Form, Fragment, Joining, Output, OwnFrame, Slot
from ...base.locations import Step
from ...model.backend import LAYOUTS
from ...model.registration import IndexedFamily, Route
from ..context import BANNER, Context
from ..product import Product
from .declarations import members, meta_includes, prototypes, structs
from .forms import backend_form

_FORM = "class"


def _forms(context: Context) -> Iterator[Form]:
    backend = context.backend
    slots = {
        "includes": Slot(joining=Joining.SORTED_LINES),
        "functions": Slot(joining=Joining.SORTED_LINES),
        "structs": Slot(),
    }
    yield backend_form(_FORM, "class.h", slots, context)._replace(always=(backend.header,))
    if backend.name != backend.key:
        # A backend that goes by an alias also gets the header under its key's name.
        frame = OwnFrame(f'// {BANNER}\n#pragma once\n\n#include "{backend.header}"\n')
        yield Form("alias", frame, {}, Step.HEADERS, always=(f"{backend.key}NativeFunctions.h",))


def _emit(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
    backend = context.backend
    header = Output(backend.header, _FORM)
    of_class = members(family.registrations, backend)
    structured = [registration for registration in of_class if registration.route is Route.STRUCTURED]
    yield Fragment(header, "includes", meta_includes(structured, context))
    for registration in family.registrations:
        is_generated = registration.kernel and registration.kernel.namespace == backend.quirks.generated_namespace
        is_plain = registration.route is Route.KERNEL
        if is_generated and is_plain and not registration.key.name.startswith(tuple(LAYOUTS.values())):
            of_class.append(registration)
    for prototype in prototypes(of_class, context, defaults=backend.default_arguments):
        yield Fragment(header, "functions", f"static {prototype}")
    for struct in structs(structured, context).values():
        yield Fragment(header, "structs", f"{struct}\n")
    for registration in family.registrations:
        kernel = registration.kernel
        if registration.route is Route.STRUCTURED and kernel is not None and not kernel.reused:
            yield Claim(f"{kernel.namespace}::{kernel.struct_name}", registration.origin.label)
        elif registration.route is Route.KERNEL and kernel is not None and not (kernel.existing or kernel.reused):
            api = context.api(registration.operator)
            function = f"{kernel.qualified_name}({api.positional(symint=kernel.symint).types})"
            yield Claim(function, registration.operator.label, api.returns)


CLASS_HEADER = Product("class header", _forms, _emit)
