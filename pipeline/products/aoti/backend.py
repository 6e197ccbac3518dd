"""A backend's AOTInductor shims. They enter the dispatcher, so that a fallback or a composite kernel can serve too."""

from collections.abc import Iterator

from ...base.forms import Fact, Form, Fragment, Joining, Output, OwnFrame, Role, Slot
from ...base.locations import SHIM_FOLDER, Step
from ...model.operator import Operator
from ...model.registration import IndexedFamily
from ...model.shims import Shim, ShimVersion
from ..context import BANNER, Context
from ..product import Product
from .names import listed_name, shim_source_name
from .shims import SHIMS, shim_code

_ONLY_VERSION = ShimVersion(1, added=(), since="")


def _header(context: Context) -> Output:
    return Output(f"{SHIM_FOLDER}/c_shim_{context.backend.device_name}.h", "shim header")


def _source(context: Context) -> Output:
    return Output(shim_source_name(context.backend.device_name), "shim source")


def _forms(context: Context) -> Iterator[Form]:
    header, source = _header(context), _source(context)
    frame = context.render("shims/backend.h.j2", banner=BANNER)
    yield Form(header.form, OwnFrame(frame), {"declarations": Slot()}, Step.HEADERS, always=(header.path,))
    frame = context.render("shims/backend.cpp.j2", banner=BANNER, header=header.path)
    slots = {"includes": Slot(joining=Joining.SORTED_LINES), "definitions": Slot()}
    yield Form(source.form, OwnFrame(frame), slots, Step.SOURCES, always=(source.path,))


def _emit(family: IndexedFamily, context: Context) -> Iterator[Fragment]:
    for operator in family.operators:
        shim, own = _shim_of(operator, family, context), context.for_namespace(operator.namespace)
        code = shim_code(shim, operator, context.backend.device_name, None, own) if shim else None
        if code is not None:
            yield Fragment(_header(context), "declarations", code.declarations)
            yield Fragment(_source(context), "includes", own.include(operator.name.root))
            fact = Fact(Role.SHIM, operator.namespace, operator.label, declarations=code.declarations)
            yield Fragment(_source(context), "definitions", code.definitions, fact)


def _shim_of(operator: Operator, family: IndexedFamily, context: Context) -> Shim | None:
    """The backend has the shims that torch lists for every device, with those that its own file adds and removes."""
    name, is_wanted = listed_name(operator.namespace, operator.label), family.shim_choices.get(operator)
    of_torch = next((shim for shim in context.read(SHIMS) if shim.operator == name and not shim.dispatched), None)
    if is_wanted is None:
        return of_torch
    return (of_torch or Shim(name, dispatched=False, versions=(_ONLY_VERSION,))) if is_wanted else None


BACKEND_SHIMS = Product("AOTInductor shims", _forms, _emit, reads=(SHIMS,))
