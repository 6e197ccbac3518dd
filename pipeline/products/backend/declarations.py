"""The declarations of a backend's kernels, which both its class header and its Register files hold."""

from collections.abc import Iterable

from ...cpp.signatures import impl_signature, meta_signature
from ...model.operator import Group
from ...model.registration import META_ROUTES, Registration, Route
from ..api.kernels import meta_name
from ..context import Context
from ..register.routes import struct_name
from ..register.wrapper import override_values


def prototypes(registrations: Iterable[Registration], context: Context) -> list[str]:
    """Returns a line for each plain kernel, once, although it may serve several operators or keys."""
    lines: dict[tuple[str, str], str] = {}
    for registration in registrations:
        kernel = registration.kernel
        if registration.route is Route.KERNEL and kernel is not None:
            signature = context.api(registration.operator).positional(symint=kernel.symint)
            lines.setdefault((kernel.name, signature.types), f"{signature.head(kernel.name)};\n")
    return list(lines.values())


def structs(registrations: Iterable[Registration], context: Context) -> list[str]:
    """Returns the definition of each structured kernel's struct, once, although it serves a whole group."""
    definitions = {}
    for registration in registrations:
        kernel, group = registration.kernel, registration.group
        if registration.route is Route.STRUCTURED and kernel is not None and group is not None:
            name = struct_name(kernel)
            definitions[name] = _struct(name, registration, group, context)
    return list(definitions.values())


def _struct(name: str, registration: Registration, group: Group, context: Context) -> str:
    return context.render(
        "backend/struct.h.j2",
        name=name,
        base=f"at::meta::{meta_name(group)}" if group.structured else "at::impl::MetaBase",
        meta=meta_signature(group, context.profile) if registration.defines_meta else None,
        inherits=group.out.inherits,
        impl=impl_signature(group, context.profile),
        **override_values(registration, context),
    )


def meta_includes(registrations: Iterable[Registration], context: Context) -> str:
    """Returns the `#include` lines for the registrations that run a meta function."""
    lines = ""
    for registration in registrations:
        group = registration.group
        if group is None or registration.route not in META_ROUTES:
            continue
        if group.structured:
            lines += context.include(group.out.name.root, "_meta")
        else:
            lines += "#include <ATen/TensorMeta.h>\n"
        if registration.route is Route.META_THEN_OUT:
            lines += context.include(group.out.name.root, "_ops")
    return lines
