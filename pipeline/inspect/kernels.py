"""Says what serves one operator on each dispatch key, and which functions the user writes for that."""

from typing import NamedTuple

from ..cpp.signatures import api_of
from ..model.backend import Backend
from ..model.operator import Kernel, Operator, default_kernel_name
from ..model.registration import IndexedFamily, Registration, Route
from ..targets.target import AnyTarget
from ..targets.user_functions import UserFunction

_META = "Meta"
#: How a backend serves an operator on each route that calls no kernel itself.
_WITHOUT_KERNEL = {
    Route.FROM_FUNCTIONAL: "derived from its functional variant",
    Route.FROM_OUT: "derived from its out variant",
    Route.META_THEN_OUT: "derived from its out variant",
    Route.META_ONLY: "the meta function",
    Route.DESCRIBED: "from its 'outputs' (generated)",
    Route.TO_CPU: "on the CPU",
    Route.UNSUPPORTED: "unsupported",
}


class KeyKernel(NamedTuple):
    """What serves an operator on one dispatch key."""

    key: str
    #: The kernel's name, or how the operator is served without one.
    description: str
    #: The heads of the functions that the user defines.
    signatures: list[str]


def kernels_of(operator: Operator, family: IndexedFamily, target: AnyTarget) -> list[KeyKernel]:
    functions = [function for function in target.user_functions(family) if operator in function.callers]
    registrations = [registration for registration in family.registrations if registration.operator is operator]
    if target.backend is None:
        return _table_kernels(functions, registrations, target)
    if not registrations:
        return [_unlisted_kernel(operator, target.backend, target)]
    return [_backend_kernel(registration, functions) for registration in registrations]


def _head(function: UserFunction) -> str:
    return function.signature.head(function.symbol)


# ATen and libraries.


def _table_kernels(
    functions: list[UserFunction], registrations: list[Registration], target: AnyTarget
) -> list[KeyKernel]:
    """Starts from the functions, because an operator that is registered by hand has a kernel and no registration."""
    by_key: dict[str, KeyKernel] = {}
    for function in functions:
        if function.key is not None and function.kernel is not None:
            description = _describe(function.kernel, function.key, target)
            signatures = [] if function.is_generated else [_head(function)]
            by_key[function.key] = KeyKernel(function.key, description, signatures)
        elif _META not in by_key:
            description = "the meta function, which every structured kernel runs first"
            by_key[_META] = KeyKernel(_META, description, [_head(function)])
    for registration in registrations:
        key, kernel = registration.key.name, registration.kernel
        if kernel is not None and kernel.existing:
            by_key[key] = KeyKernel(key, f"{kernel.qualified_name} (declared in your headers)", [])
        elif registration.route is Route.DESCRIBED:
            by_key[key] = KeyKernel(key, f"from the 'outputs' of {registration.origin.label} (generated)", [])
        elif registration.route is Route.META_THEN_OUT:
            by_key[key] = KeyKernel(key, f"calls {registration.origin.label} (generated)", [])
    return [by_key[key] for key in target.rules.profile.keys if key in by_key]


def _describe(kernel: Kernel, key: str, target: AnyTarget) -> str:
    description = kernel.name
    if kernel.structured:
        description += " (structured)"
    if kernel.generated:
        description += " (generated)"
    if key in target.rules.ignored_keys:
        description += f" (only with --{target.rules.profile.keys[key].flag})"
    return description


# Backends.


def _backend_kernel(registration: Registration, functions: list[UserFunction]) -> KeyKernel:
    key = registration.key.name
    if registration.is_derived:
        return KeyKernel(key, _WITHOUT_KERNEL[registration.route], [])
    kernel = registration.kernel
    assert kernel is not None
    description = f"{kernel.qualified_name} (torch's own)" if kernel.reused else kernel.name
    return KeyKernel(key, description, [_head(function) for function in functions if function.key == key])


def _unlisted_kernel(operator: Operator, backend: Backend, target: AnyTarget) -> KeyKernel:
    signature = api_of(operator, target.rules.profile).positional(symint=False)
    head = signature.head(f"{backend.scope}::{default_kernel_name(operator.schema)}")
    return KeyKernel(backend.key, "not listed; under 'supported' it would need", [head])
