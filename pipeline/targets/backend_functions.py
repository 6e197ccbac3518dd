"""The functions that a backend's author writes."""

from collections.abc import Iterator

from ..cpp.signatures import Signature, impl_signature
from ..model.registration import IndexedFamily, Registration, Route
from ..products.context import Context
from .user_functions import UserFunction, meta_definition, meta_function


def backend_functions(family: IndexedFamily, context: Context) -> list[UserFunction]:
    """Returns each function once for each of its keys, although it may serve several operators there."""
    functions: dict[tuple[str, str, str | None], UserFunction] = {}
    for registration in family.registrations:
        for function in _called_by(registration, context):
            first = functions.setdefault((function.name, function.signature.types, function.key), function)
            first.callers.append(registration.operator)
    groups = [group for library in family.libraries.values() for group in library.groups]
    return [*functions.values(), *(meta_function(group, context.profile) for group in groups if group.structured)]


def _called_by(registration: Registration, context: Context) -> Iterator[UserFunction]:
    """Yields the functions that one wrapper calls, as yet without their callers."""
    kernel, group, backend, profile = registration.kernel, registration.group, context.backend, context.profile
    if kernel is None or kernel.reused or kernel.existing:
        return
    scope = backend.class_name if kernel.namespace == backend.scope else kernel.namespace
    is_generated = kernel.generated or kernel.namespace == backend.quirks.generated_namespace

    def member(name: str, signature: Signature, *, is_meta: bool = False) -> UserFunction:
        return UserFunction(
            symbol=f"{kernel.namespace}::{name}",
            name=f"{scope}::{name}",
            signature=signature,
            place=kernel.place,
            operator=registration.origin,
            callers=[],
            key=registration.key.name,
            kernel=kernel,
            is_meta=is_meta,
            is_generated=is_generated or registration.full_codegen,
        )

    if operator := registration.called_as:
        yield member(kernel.name, context.api(operator).positional(symint=kernel.symint))
    elif registration.route is Route.STRUCTURED and group is not None:
        struct = kernel.struct_name
        if registration.defines_meta:
            yield member(f"{struct}::meta", meta_definition(f"{scope}::{struct}", group, profile), is_meta=True)
        yield member(f"{struct}::impl", impl_signature(group, profile))
