"""The statements with which a wrapper checks that its tensors share a device, and makes that device current.

Libraries and backends look for the device among all the arguments, at run time. ATen's own wrappers and the drop-ins
keep torchgen's rule, by which the schema alone decides on one argument.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...model.registration import Registration, Route
from ...model.schema import Argument, Schema
from ...model.schema_types import is_opaque
from ..context import Context


class DeviceArguments(NamedTuple):
    """The names of the arguments that a wrapper's guard and its check look at."""

    key: str
    #: The tensors that must share a device.
    checked: Sequence[str]
    #: The tensors that must be on that device or on the CPU.
    checked_keywords: Sequence[str]
    #: The arguments that may give the device to make current. The first that has one gives it.
    guarded: Sequence[str]
    initialises_cuda: bool


def guard_statements(registration: Registration, wrapper: str, context: Context) -> str:
    """Returns the lines that open the body of the wrapper of that name."""
    if not registration.checks_device and not registration.guards_device:
        return ""
    if context.layout.finds_call_device:
        return context.render("register/guard.cpp.j2", name=wrapper, devices=all_device_arguments(registration))
    # torchgen guards a backend's kernels, and of ATen's only those that have an accelerator library.
    if not registration.key.device and context.layout.support_namespace is None:
        return ""
    return context.render(
        "register/torchgen_guard.cpp.j2",
        name=wrapper,
        devices=_torchgen_arguments(registration),
        has_options=bool(registration.operator.schema.options),
    )


def all_device_arguments(registration: Registration) -> DeviceArguments:
    schema = registration.operator.schema
    checked, checked_keywords, guarded = [], [], []
    if registration.checks_device:
        checked = _named("Tensor", (*schema.outs, *schema.positional))
        checked_keywords = _named("Tensor", schema.keywords)
    if registration.guards_device:
        # Tensor options say where a result is made. Any other Device may be only a destination, so it comes last.
        guarded = [
            *_named("Device", schema.options),
            *_leading_tensors(schema),
            *_named("Tensor", schema.keywords),
            *_named("Generator", schema.inputs),
            *_named("Device", schema.inputs),
        ]
    # A call that has no CUDA tensor may be the first to use CUDA.
    initialises_cuda = registration.initialises_cuda and bool(guarded) and bool(_named("Device", schema.inputs))
    unique = list(dict.fromkeys(guarded))
    return DeviceArguments(registration.key.name, checked, checked_keywords, unique, initialises_cuda)


def _torchgen_arguments(registration: Registration) -> DeviceArguments:
    schema = registration.operator.schema
    checked, guarded = [], []
    if registration.checks_device:
        checked = _named("Tensor", (*schema.outs, *schema.positional))
    # A structured kernel is guarded once its meta function has described an output.
    if registration.guards_device and registration.route is Route.KERNEL:
        guarded = _named("Device", schema.options) or _leading_tensors(schema)[:1]
    initialises_cuda = registration.initialises_cuda and bool(guarded) and bool(schema.options)
    return DeviceArguments(registration.key.name, checked, (), guarded, initialises_cuda)


def _named(base_type: str, arguments: Iterable[Argument]) -> list[str]:
    """Returns the names of those arguments that have the type, or an optional or a list of it."""
    return [argument.name for argument in arguments if argument.type.base == base_type and not is_opaque(argument.type)]


def _leading_tensors(schema: Schema) -> list[str]:
    """Returns `self`, the outs and the positional tensors, in that order."""
    self_argument = [schema.self_argument] if schema.self_argument else []
    return _named("Tensor", (*self_argument, *schema.outs, *schema.positional))
