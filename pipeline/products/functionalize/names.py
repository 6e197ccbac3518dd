"""The C++ names that functionalization's kernels, classes and templates agree on."""

from ...model.operator import Operator

KEY = "Functionalize"


def kernel_name(operator: Operator) -> str:
    return f"functionalize_{operator.name.flat}"


def view_meta_name(operator: Operator) -> str:
    return f"{operator.name.flat}_ViewMeta"


def unwrapped(tensors: list[str]) -> dict[str, str]:
    """Maps each tensor argument to the variable that holds the value inside its functional wrapper."""
    return {name: f"opforge_inner_{name}" for name in tensors}


def on_meta(tensors: list[str]) -> dict[str, str]:
    """Maps each tensor argument to the variable that holds a meta tensor of its shape."""
    return {name: f"opforge_meta_{name}" for name in tensors}
