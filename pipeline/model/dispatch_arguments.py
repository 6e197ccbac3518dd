"""Which of an operator's arguments can choose its kernel, and the warning for a kernel that none can choose."""

from collections.abc import Iterable

from ..base.diagnostics import Problems
from ..profiles.profile import COMPOSITES, EXPLICIT
from .operator import Family, Operator
from .schema import Argument, Schema
from .schema_types import Type

BACKEND_SELECT = "BackendSelect"


def key_arguments(schema: Schema) -> dict[str, Argument]:
    """Returns those of the dtype, the layout and the device that the schema has. Together they make a dispatch key."""
    if schema.options:
        return {argument.name: argument for argument in schema.options if argument.name != "pin_memory"}
    found = {}
    for argument in schema.inputs:
        if (argument.name, argument.type.text.removesuffix("?")) in (("dtype", "ScalarType"), ("layout", "Layout")):
            found[argument.name] = argument
    if device := _device_argument(schema):
        found["device"] = device
    return found


def _device_argument(schema: Schema) -> Argument | None:
    """Returns the argument that names the call's device: the one called `device`, or else the first of that type."""
    devices = [argument for argument in schema.inputs if argument.type.text in ("Device", "Device?")]
    for argument in devices:
        if argument.name == "device":
            return argument
    return devices[0] if devices else None


def is_selected_by_device(operator: Operator, family: Family) -> bool:
    """Whether only a generated BackendSelect kernel can lead a call to some kernel of the operator."""
    return _device_argument(operator.schema) is not None and bool(_keys_out_of_reach(operator, family))


def warn_of_unreachable_kernels(operators: Iterable[Operator], family: Family, problems: Problems) -> None:
    for operator in operators:
        keys = _keys_out_of_reach(operator, family)
        if not keys or _device_argument(operator.schema):
            continue
        reason = "no argument is a tensor or a device"
        if hidden := [argument for argument in operator.schema.arguments if "Tensor" in argument.type.text]:
            reason = f"the dispatcher does not look into the {hidden[0].type} '{hidden[0].name}'"
        message = f"no call of '{operator.label}' can reach its {keys[0]} kernel: {reason}"
        fix = f"add a Tensor or a Device argument, or have only a {EXPLICIT} kernel"
        problems.warning(message, family.indices[keys[0]].kernels[operator.label].place, fix)


def _keys_out_of_reach(operator: Operator, family: Family) -> list[str]:
    """Returns the keys of those kernels that the dispatcher cannot choose by itself, for want of a tensor."""
    has_tensor = any(_is_dispatched(argument.type) for argument in operator.schema.arguments)
    if has_tensor or operator.schema.is_variadic or family.kernel(operator, BACKEND_SELECT):
        return []
    keys = [key for key in family.indices if family.kernel(operator, key)]
    if not any(key in COMPOSITES for key in keys):
        return keys
    # A call with no key at all runs the Composite kernel, and fake tensors ask for the Meta kernel by themselves.
    return [key for key in keys if key not in (*COMPOSITES, "Meta")]


def _is_dispatched(type: Type) -> bool:
    """The dispatcher looks for tensors in an optional and in a list, but not in `Tensor[]?` or `Tensor[][]`."""
    return type.base == "Tensor" and (type.element is None or not type.element.has_list)
