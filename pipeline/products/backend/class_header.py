"""<backend>NativeFunctions.h: the class whose members are a backend's kernels."""

from collections.abc import Iterator

from ...base.forms import Claim, Emitted, Form, Fragment, Joining, Output, OwnFrame, Slot
from ...base.locations import Step
from ...model.registration import IndexedFamily, Route
from ..context import BANNER, Context
from ..product import Product
from ..register.routes import struct_name
from .declarations import meta_includes, prototypes, structs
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
    header = Output(context.backend.header, _FORM)
    structured = [registration for registration in family.registrations if registration.route is Route.STRUCTURED]
    yield Fragment(header, "includes", meta_includes(structured, context))
    for prototype in prototypes(family.registrations, context):
        yield Fragment(header, "functions", f"static {prototype}")
    for struct in structs(structured, context):
        yield Fragment(header, "structs", f"{struct}\n")
    for registration in structured:
        kernel = registration.kernel
        assert kernel is not None
        yield Claim(f"{kernel.namespace}::{struct_name(kernel)}", registration.origin.label)


CLASS_HEADER = Product("class header", _forms, _emit)
