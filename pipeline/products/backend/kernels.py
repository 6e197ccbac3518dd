"""The functions that a backend's author writes, and their declarations."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ...base.diagnostics import Problems
from ...cpp.signatures import Signature, api_of, impl_signature, meta_signature
from ...model.backend_registrations import Served
from ...profiles.profile import Profile
from ..api.kernels import meta_name
from .files import BackendContext


class Function(NamedTuple):
    #: From the class on: `Class::add` or `Class::structured_add_out::impl`.
    name: str
    signature: Signature
    served: Served


def struct_name(served: Served) -> str:
    return f"structured_{served.kernel.name}"


def to_write(served: Iterable[Served], profile: Profile) -> list[Function]:
    """Each once, although it may serve several operators or keys."""
    found: dict[tuple[str, str], Function] = {}
    for one in served:
        owner = one.kernel.namespace.rpartition("::")[2]
        signatures = {}
        if one.how == "kernel":
            signatures[one.kernel.name] = api_of(one.operator, profile).positional(one.kernel.symint)
        elif one.how == "structured" and one.group:
            if one.listed.item.define_meta:
                meta = meta_signature(one.group, profile)
                # Outside the struct, its `meta_return_ty` needs the struct's name.
                returns = "void" if meta.returns == "void" else f"{owner}::{struct_name(one)}::{meta.returns}"
                signatures[f"{struct_name(one)}::meta"] = Signature(returns, meta.parameters)
            signatures[f"{struct_name(one)}::impl"] = impl_signature(one.group, profile)
        for name, signature in signatures.items():
            found.setdefault((name, signature.types), Function(f"{owner}::{name}", signature, one))
    return list(found.values())


def check_overloads(served: Iterable[Served], profile: Profile, problems: Problems) -> None:
    """Operators may share a kernel if its type suits both. Overloads of a custom one must ask for that by name."""
    seen: dict[tuple[str, str], tuple[Served, str]] = {}
    for one in served:
        if one.how != "kernel":
            continue
        operator, signature = one.operator, api_of(one.operator, profile).positional(one.kernel.symint)
        first, returns = seen.setdefault((one.kernel.name, signature.types), (one, signature.returns))
        unasked = (
            not operator.is_aten and first.operator.namespace == operator.namespace and not one.listed.item.dispatch
        )
        if first.operator is not operator and (returns != signature.returns or unasked):
            message = f"'{operator.label}' and '{first.operator.label}' would have kernels that C++ cannot tell apart"
            fix = f"name this one: 'dispatch: {{{one.key}: {operator.name.flat}}}'"
            problems.error(message, one.kernel.place, fix, (first.kernel.place, "the other is here"))


def prototypes(served: Iterable[Served], profile: Profile) -> list[str]:
    plain = to_write([one for one in served if one.how == "kernel"], profile)
    return [f"{function.signature.head(function.served.kernel.name)};\n" for function in plain]


def structs(served: Iterable[Served], context: BackendContext) -> dict[str, str]:
    """The definition of each structured kernel's struct, by its name."""
    return {
        struct_name(one): context.render(
            "backend/struct.h.j2",
            name=struct_name(one),
            base=f"at::meta::{meta_name(one.group)}" if one.group.structured else "at::impl::MetaBase",
            meta=meta_signature(one.group, context.profile) if one.listed.item.define_meta else None,
            inherits=one.group.out.inherits,
            impl=impl_signature(one.group, context.profile),
            **context.extras(one),
        )
        for one in served
        if one.how == "structured" and one.group
    }
