"""The names of the shims' files and operators. This module is light, so that any run can import it."""

from ..options import EmitOptions


def shim_source_name(device: str) -> str:
    """Returns the file name of a device's shim source, which is also the name of its form."""
    return f"c_shim_{device}.cpp"


def shim_source_path(device: str, options: EmitOptions) -> str:
    """Returns the path of the output that defines a device's shims."""
    return f"{options.style.shim_folder}/{shim_source_name(device)}"


def listed_name(namespace: str, label: str) -> str:
    """Returns what fallback_ops.py calls an operator: `namespace.name.overload`, where no overload is `default`."""
    if "." in label:
        return f"{namespace}.{label}"
    return f"{namespace}.{label}.default"
