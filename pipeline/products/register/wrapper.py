"""A wrapper: the function that stands between the dispatcher and a kernel, and the fragments that register it."""

from collections.abc import Iterator
from typing import NamedTuple

from ...base.forms import Fact, Fragment, Output, Role, WrapperFacts
from ...cpp.signatures import Signature
from ...model.operator import Operator
from ...model.registration import Registration, Route
from ...profiles.profile import DispatchKey
from ..context import Context
from ..library_blocks import impl_block, impl_line, needs_block
from . import existing
from .boxing import is_boxed, registered_function

#: The lines by which a support header includes what wrappers need. `compile` has a copy of that header without them.
SUPPORT_INCLUDES = """\
#include <ATen/DeviceGuard.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/op_registration/adaption.h>
#include <torch/library.h>

#include <array>
#include <optional>
#include <tuple>
"""


def support_includes(*, has_user_code: bool) -> str:
    """Code of the user's in a generated file may count on Resize.h, which brings in all of ATen's operators."""
    return SUPPORT_INCLUDES + ("\n#include <ATen/native/Resize.h>\n" if has_user_code else "")


class Wrapper(NamedTuple):
    """The C++ function for one registration."""

    registration: Registration
    name: str
    signature: Signature
    definition: str
    #: The signature of the meta function that the definition calls, if it calls one.
    meta_signature: Signature | None = None


def wrapper_name(operator: Operator, key: DispatchKey, context: Context) -> str:
    layout = context.layout
    if layout.qualifies_wrappers and operator.namespace != "aten":
        return f"wrapper_{key.name}_{operator.namespace}_{operator.name.flat}"
    return f"wrapper_{key.name}_{operator.name.flat}"


def override_values(registration: Registration, context: Context) -> dict[str, object]:
    """Returns what a backend's override of a block may read, besides the template's own values."""
    if context.layout.support_namespace is None:
        return {}
    tensors = [argument.name for argument in registration.operator.schema.arguments if argument.is_tensor]
    extra = registration.extra or dict.fromkeys(context.backend.extra_keys)
    return {"backend": context.backend, "dispatch_key": registration.key.name, "extra": extra, "tensors": tensors}


def definition_fragment(wrapper: Wrapper, source: Output, slot: str, context: Context) -> Fragment:
    operator = wrapper.registration.operator
    if is_boxed(operator, context):
        return Fragment(source, slot, wrapper.definition, Fact(Role.WRAPPER, operator.namespace, operator.label))
    facts = WrapperFacts(
        parameter_types=tuple([parameter.type for parameter in wrapper.signature.parameters]),
        result_types=tuple(context.api(operator).result_types),
        reads_lists=_reads_lists(wrapper),
    )
    return Fragment(source, slot, wrapper.definition, Fact(Role.WRAPPER, operator.namespace, operator.label, facts))


def _reads_lists(wrapper: Wrapper) -> bool:
    registration = wrapper.registration
    if (registration.checks_device or registration.guards_device) and "c10::List<" in wrapper.signature.types:
        return True
    # A meta function takes every list of tensors as a list reference, whatever type the wrapper has it in.
    signature = wrapper.signature if wrapper.meta_signature is None else wrapper.meta_signature
    return "TensorListRef" in signature.types


def registered(wrapper: Wrapper, context: Context) -> str:
    """Returns what `m.impl` is given for the wrapper."""
    operator, kernel = wrapper.registration.operator, wrapper.registration.kernel
    if wrapper.registration.route in (Route.TO_CPU, Route.UNSUPPORTED):
        return f"torch::CppFunction::makeFromBoxedFunction<&{wrapper.name}>()"
    if kernel is not None and kernel.existing:
        return existing.registered(operator, kernel, wrapper.name, context)
    return registered_function(operator, wrapper.name, context)


def registration_fragments(wrapper: Wrapper, source: Output, block_slot: str, context: Context) -> Iterator[Fragment]:
    """Yields the `m.impl` line, for the slot `registrations` within the frame's `TORCH_LIBRARY_IMPL` block.

    An operator of another namespace needs a block of its own, which goes to `block_slot`.
    """
    operator, key, function = wrapper.registration.operator, wrapper.registration.key, registered(wrapper, context)
    if needs_block(operator, context):
        yield from impl_block(operator, function, key.name, source, block_slot)
    else:
        yield impl_line(operator, function, source, "registrations")
