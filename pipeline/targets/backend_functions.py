"""The functions that a backend's author writes."""

from collections.abc import Iterable, Iterator

from ..cpp.signatures import Signature, api_of, impl_signature
from ..model.registration import Registration, Route
from ..products.register.routes import struct_name
from ..profiles.profile import Profile
from .user_functions import UserFunction, meta_definition


def backend_functions(registrations: Iterable[Registration], profile: Profile) -> list[UserFunction]:
    """Returns each function once for each of its keys, although it may serve several operators there."""
    functions: dict[tuple[str, str, str | None], UserFunction] = {}
    for registration in registrations:
        for function in _called_by(registration, profile):
            first = functions.setdefault((function.name, function.signature.types, function.key), function)
            first.callers.append(registration.operator)
    return list(functions.values())


def _called_by(registration: Registration, profile: Profile) -> Iterator[UserFunction]:
    """Yields the functions that one wrapper calls, as yet without their callers."""
    kernel, group = registration.kernel, registration.group
    if kernel is None:
        return
    _, _, class_name = kernel.namespace.rpartition("::")

    def member(name: str, signature: Signature, *, is_meta: bool = False) -> UserFunction:
        return UserFunction(
            symbol=f"{kernel.namespace}::{name}",
            name=f"{class_name}::{name}",
            signature=signature,
            place=kernel.place,
            operator=registration.origin,
            callers=[],
            key=registration.key.name,
            kernel=kernel,
            is_meta=is_meta,
            is_generated=registration.full_codegen,
        )

    if registration.route is Route.KERNEL:
        yield member(kernel.name, api_of(registration.operator, profile).positional(symint=kernel.symint))
    elif registration.route is Route.STRUCTURED and group is not None:
        struct = struct_name(kernel)
        if registration.defines_meta:
            yield member(f"{struct}::meta", meta_definition(f"{class_name}::{struct}", group, profile), is_meta=True)
        yield member(f"{struct}::impl", impl_signature(group, profile))
