"""A backend's Register files, and the support code that their wrappers share."""

from collections.abc import Iterator

from ...base.forms import Emitted, Form, Fragment, Joining, Output, Slot
from ...model.registration import IndexedFamily, Registration, Route
from ..context import Context, shard_of
from ..mutation_tracking import tracking_includes
from ..native_aot import AOT_HOOKS
from ..product import Product
from ..register.routes import wrapper_of
from ..register.wrapper import definition_fragment, registration_fragments
from .declarations import meta_includes, prototypes, structs
from .forms import backend_form, is_sharded

SUPPORT_SOURCE_FORM = "support source"

#: A wrapper must come after any that it calls. Those of the other routes call no wrapper, and come first.
_DEFINITION_ORDER = {Route.FROM_OUT: 1, Route.FROM_FUNCTIONAL: 2}


def _forms(context: Context) -> Iterator[Form]:
    backend = context.backend
    if context.options.style.allows_own_files:
        yield backend_form("support header", "support.h", {}, context)._replace(always=(backend.support_header,))
    if is_sharded(context):
        # The support code is compiled once, so that no shard pays for it or for its headers.
        source = backend_form(SUPPORT_SOURCE_FORM, "support.cpp", {}, context)
        yield source._replace(always=(f"Register{backend.key}_support.cpp",))
    always = context.required_shards(_paths(backend.key, context))
    yield _register_form(backend.key, context)._replace(always=always)
    if backend.autograd_key:
        yield _register_form(backend.autograd_key, context)


def _register_form(key: str, context: Context) -> Form:
    slots = {
        "includes": Slot(joining=Joining.SORTED_LINES),
        "declarations": Slot(),
        "wrappers": Slot(),
        "registrations": Slot(),
        "custom_registrations": Slot(),
    }
    support_header = context.backend.support_header if context.options.style.allows_own_files else None
    form = backend_form(key, "register.cpp", slots, context, dispatch_key=key, support_header=support_header)
    return form._replace(key=key)


def _is_backends_key(key: str, context: Context) -> bool:
    return key in (context.backend.key, context.backend.autograd_key)


def _paths(key: str, context: Context) -> tuple[str, ...]:
    if _is_backends_key(key, context):
        # The backend's layout gives the number of shards, so neither of these counts applies.
        return context.shard_paths(f"Register{key}", fine=1, torchgen=1)
    # Other backends in this folder may have a file for such a key too. Few operators have kernels there.
    return (f"Register{key}_{context.backend.name}.cpp",)


def _emit(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
    for key, registrations in family.registrations_by_key().items():
        if not _is_backends_key(key, context):
            yield _register_form(key, context)
        paths = _paths(key, context)
        source = Output(paths[shard_of(family.name, len(paths))], key)
        ordered = sorted(registrations, key=lambda registration: _DEFINITION_ORDER.get(registration.route, 0))
        yield from _emit_key(ordered, source, context)


def _emit_key(registrations: list[Registration], source: Output, context: Context) -> Iterator[Fragment]:
    yield Fragment(
        source, "includes", meta_includes(registrations, context) + tracking_includes(registrations, context)
    )
    declarations = prototypes(registrations, context) + structs(registrations, context)
    yield Fragment(source, "declarations", "".join(declarations))
    for registration in registrations:
        wrapper = wrapper_of(registration, context)
        yield definition_fragment(wrapper, source, "wrappers", context)
        yield from registration_fragments(wrapper, source, "custom_registrations", context)


BACKEND_REGISTER_FILES = Product("backend's Register files", _forms, _emit, (AOT_HOOKS,))
