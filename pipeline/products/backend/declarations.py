"""The declarations of a backend's kernels, which both its headers and its Register files hold."""

from collections.abc import Iterable, Sequence

from ...cpp.signatures import impl_signature, meta_signature
from ...model.backend import Backend
from ...model.operator import Group, Kernel
from ...model.registration import META_ROUTES, Registration, Route
from ..api.kernels import meta_name
from ..context import Context
from ..register.wrapper import override_values


def is_free(kernel: Kernel, backend: Backend) -> bool:
    """Whether it is ours to declare, and is no member of the class."""
    return kernel.namespace != backend.scope and not kernel.reused and not kernel.existing


def members(registrations: Iterable[Registration], backend: Backend) -> list[Registration]:
    """Returns the registrations whose kernels are members of the class."""
    return [each for each in registrations if each.kernel and each.kernel.namespace == backend.scope]


def prototypes(registrations: Iterable[Registration], context: Context, *, defaults: bool = False) -> list[str]:
    """Returns a line for each plain kernel, once, although it may serve several operators or keys."""
    lines: dict[tuple[str, str], str] = {}
    for registration in registrations:
        kernel, operator = registration.kernel, registration.called_as
        if kernel is not None and operator is not None:
            signature = context.api(operator).native(kernel.symint)
            parameters = signature.declared if defaults else signature.defined
            lines.setdefault((kernel.name, signature.types), f"{signature.returns} {kernel.name}({parameters});\n")
    return list(lines.values())


def free_declarations(registrations: Sequence[Registration], context: Context, *, defaults: bool = False) -> str:
    """Returns C++ that declares the kernels which are free functions, each in its namespace."""
    by_namespace: dict[str, list[Registration]] = {}
    for registration in registrations:
        if registration.kernel and is_free(registration.kernel, context.backend):
            by_namespace.setdefault(registration.kernel.namespace, []).append(registration)
    text = ""
    for namespace, of_namespace in by_namespace.items():
        lines = prototypes(of_namespace, context, defaults=defaults)
        for name, struct in structs(of_namespace, context).items():
            # A source may see both the header and a Register file's own copy.
            guard = f"OPFORGE_DECLARED_{namespace.replace('::', '_')}_{name}"
            lines.append(f"#ifndef {guard}\n#define {guard}\n{struct}#endif\n")
        block = f"namespace {namespace} {{\n{''.join(lines)}}} // namespace {namespace}\n"
        if namespace == context.backend.quirks.generated_namespace:
            # That generator has other types for a few parameters, so its own header counts wherever it is found.
            block = f"#ifndef OPFORGE_GENERATED_KERNELS_ARE_DECLARED\n{block}#endif\n"
        text += block
    return text


def structs(registrations: Iterable[Registration], context: Context) -> dict[str, str]:
    """Returns the definition of each structured kernel's struct by its name, although it serves a whole group."""
    definitions = {}
    for registration in registrations:
        kernel, group = registration.kernel, registration.group
        if registration.route is Route.STRUCTURED and kernel is not None and group is not None:
            name = kernel.struct_name
            definitions[name] = _struct(name, registration, group, context)
    return definitions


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
        include = context.for_namespace(group.out.namespace).include
        if group.structured:
            lines += include(group.out.name.root, "_meta")
        else:
            lines += "#include <ATen/TensorMeta.h>\n"
        if registration.route is Route.META_THEN_OUT:
            lines += include(group.out.name.root, "_ops")
    return lines
