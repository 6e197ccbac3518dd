"""A backend's Register files, and the support code that their wrappers share."""

from collections.abc import Iterator

from ...base.forms import Emitted, Form, Fragment, Joining, Output, Role, Slot
from ...model.registration import IndexedFamily, Registration, Route
from ...profiles.profile import COMPOSITES
from ..context import Context, fact_about, shard_among
from ..library_blocks import backend_impl_line, in_block
from ..mutation_tracking import tracking_includes
from ..native_aot import AOT_HOOKS
from ..product import Product
from ..register import existing
from ..register.described import SHAPE_HEADER, defers_to_functional
from ..register.key_files import support_headers
from ..register.routes import wrapper_of
from ..register.wrapper import Wrapper, definition_fragment, registered
from .declarations import free_declarations, members, meta_includes, prototypes, structs
from .forms import backend_form, is_sharded

SUPPORT_SOURCE_FORM = "support source"

#: A wrapper must come after any that it calls. Those of the other routes call no wrapper, and come first.
_DEFINITION_ORDER = {Route.FROM_OUT: 1, Route.FROM_FUNCTIONAL: 2}


def _forms(context: Context) -> Iterator[Form]:
    backend = context.backend
    if context.options.style.allows_own_files:
        yield backend_form("support header", "support.h", {}, context)._replace(always=(backend.support_header,))
    for header in (SHAPE_HEADER, existing.HEADER):
        yield from header.forms(context)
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
        "free_declarations": Slot(),
        "wrappers": Slot(),
        "registrations": Slot(),
        "custom_registrations": Slot(),
    }
    support_header = context.backend.support_header if context.options.style.allows_own_files else None
    form = backend_form(key, "register.cpp", slots, context, dispatch_key=key, support_header=support_header)
    return form._replace(key=key)


def holds_wrappers(form: Form) -> bool:
    """Whether one of a backend's forms is that of its Register files. The files that a library has too are not."""
    return "wrappers" in form.slots


def _is_backends_key(key: str, context: Context) -> bool:
    return key in (context.backend.key, context.backend.autograd_key)


def _paths(key: str, context: Context) -> tuple[str, ...]:
    if _is_backends_key(key, context):
        return context.shard_paths(f"Register{key}")
    # Other backends in this folder may have a file for such a key too. Few operators have kernels there.
    return (f"Register{key}_{context.backend.name}.cpp",)


def _emit(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
    for key, registrations in family.registrations_by_key().items():
        if not _is_backends_key(key, context):
            yield _register_form(key, context)
        paths = _paths(key, context)
        source = shard_among(paths, family.name, key)
        ordered = sorted(registrations, key=lambda registration: _DEFINITION_ORDER.get(registration.route, 0))
        yield from _emit_key(ordered, source, family, context)


def _emit_key(
    registrations: list[Registration], source: Output, family: IndexedFamily, context: Context
) -> Iterator[Fragment]:
    includes = meta_includes(registrations, context) + tracking_includes(registrations, context)
    for header in support_headers(registrations, context):
        yield header.needed(context)
        includes += header.include(context)
    yield Fragment(source, "includes", includes + "".join(_includes(each, context) for each in registrations))
    of_class = members(registrations, context.backend)
    declarations = prototypes(of_class, context) + list(structs(of_class, context).values())
    yield Fragment(source, "declarations", "".join(declarations))
    if any(registration.kernel and registration.kernel.existing for registration in registrations):
        user_includes = f"#ifndef OPFORGE_USER_HEADERS\n#define OPFORGE_USER_HEADERS\n{context.user_includes()}#endif\n"
        yield Fragment(source, "free_declarations", user_includes)
    yield Fragment(source, "free_declarations", free_declarations(registrations, context))
    for registration in registrations:
        wrapper = wrapper_of(registration, context)
        definition = definition_fragment(wrapper, source, "wrappers", context)
        if not _suits_lean_copies(registration, context):
            definition = definition._replace(fact=fact_about(registration.operator, Role.WRAPPER))
        yield definition
        yield from _registration(wrapper, source, family, context)


def _includes(registration: Registration, context: Context) -> str:
    operator, kernel = registration.operator, registration.kernel
    if registration.route is Route.TO_CPU:
        return "#include <ATen/native/CPUFallback.h>\n"
    if kernel is not None and kernel.reused:
        return context.include(operator.name.root, "_native")
    if defers_to_functional(registration, context):
        return context.for_namespace(operator.namespace).include(operator.name.root, "_ops")
    return ""


def _suits_lean_copies(registration: Registration, context: Context) -> bool:
    """Whether `compile` can do without torch's own headers for the wrapper and its registration."""
    kernel, operator = registration.kernel, registration.operator
    if kernel is None or kernel.reused or kernel.existing or operator.external:
        return False
    is_plain = operator.namespace == "aten" or registration.route is Route.KERNEL
    return is_plain and not context.backend.packs_outs_of(operator)


def _registration(wrapper: Wrapper, source: Output, family: IndexedFamily, context: Context) -> Iterator[Fragment]:
    registration, backend = wrapper.registration, context.backend
    operator, key = registration.operator, registration.key.name
    function = registered(wrapper, context)
    if operator.external:
        function = (
            f"opforge::external<&{wrapper.name}, {len(operator.schema.arguments)}, {len(operator.schema.returns)}>()"
        )
    elif backend.packs_outs_of(operator):
        function = f"opforge::with_packed_outs<&{wrapper.name}, {len(operator.schema.outs)}>()"
    line = backend_impl_line(operator, function, key, source, "registrations", context)
    if operator.namespace == "aten":
        yield line
        return
    macro = f"TORCH_LIBRARY_IMPL({operator.namespace}, {key}, m)"
    yield from in_block(macro, [line._replace(slot="custom_registrations")])
    yield Fragment(source, "custom_registrations", "\n")
    is_repeated = backend.quirks.repeats_custom_in_aten and key in (backend.key, *COMPOSITES)
    if is_repeated and not any(each.namespace == "aten" and each.label == operator.label for each in family.operators):
        yield from _repeated_in_aten(wrapper, function, source, context)


def _repeated_in_aten(wrapper: Wrapper, function: str, source: Output, context: Context) -> Iterator[Fragment]:
    """Yields a registration that no call can reach, since ATen defines no such operator."""
    operator, key = wrapper.registration.operator, context.backend.key
    line = backend_impl_line(operator, function, key, source, "custom_registrations", context)
    yield from in_block(f"TORCH_LIBRARY_IMPL(aten, {key}, m)", [line._replace(fact=None)])
    yield Fragment(source, "custom_registrations", "\n")


BACKEND_REGISTER_FILES = Product("backend's Register files", _forms, _emit, (AOT_HOOKS,))
