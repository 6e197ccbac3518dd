"""Writes the arguments with which a function of one signature calls a function of another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

TENSOR_OPTIONS_TYPE = "at::TensorOptions"


class Parameter(NamedTuple):
    """One parameter of a C++ function."""

    type: str
    name: str
    #: The default value, or '' if it has none.
    default: str
    #: The declaration without the default: `Type name`.
    text: str

    @staticmethod
    def of(type: str, name: str, default: str = "") -> Parameter:
        return Parameter(type, name, default, f"{type} {name}")


def _if_present(value: str) -> str:
    """Returns the conversion of an optional, given that of its value."""
    return f"{{0}}.has_value() ? ::std::make_optional({value}) : ::std::nullopt"


#: The expression that converts `{0}` from the first type to the second. Other pairs of types convert implicitly.
_CONVERSIONS = {
    ("c10::SymInt", "int64_t"): "{0}.guard_int(__FILE__, __LINE__)",
    ("c10::SymIntArrayRef", "at::IntArrayRef"): "C10_AS_INTARRAYREF_SLOW({0})",
    ("at::IntArrayRef", "c10::SymIntArrayRef"): "c10::fromIntArrayRefSlow({0})",
    ("::std::optional<c10::SymInt>", "::std::optional<int64_t>"): _if_present("{0}->guard_int(__FILE__, __LINE__)"),
    ("::std::optional<int64_t>", "::std::optional<c10::SymInt>"): _if_present("c10::SymInt(*{0})"),
    ("at::OptionalSymIntArrayRef", "at::OptionalIntArrayRef"): _if_present("C10_AS_INTARRAYREF_SLOW(*{0})"),
    ("at::OptionalIntArrayRef", "at::OptionalSymIntArrayRef"): _if_present("c10::fromIntArrayRefSlow(*{0})"),
    ("const at::Tensor &", "at::Tensor &"): "const_cast<at::Tensor&>({0})",
    ("const ::std::optional<at::Tensor> &", "at::OptionalTensorRef"): (
        "{0}.has_value() && {0}->defined() ? at::OptionalTensorRef(*{0}) : at::OptionalTensorRef()"
    ),
    ("const ::std::optional<at::Scalar> &", "at::OptionalScalarRef"): (
        "{0}.has_value() ? at::OptionalScalarRef(&*{0}) : at::OptionalScalarRef()"
    ),
    ("const c10::List<::std::optional<at::Tensor>> &", "at::IOptTensorListRef"): "at::IOptTensorListRef({0})",
}
_UNPACKED_OPTIONS = {
    "dtype": "c10::optTypeMetaToScalarType(options.dtype_opt())",
    "layout": "options.layout_opt()",
    "device": "options.device_opt()",
    "pin_memory": "options.pinned_memory_opt()",
}
_PACKED_OPTIONS = "at::TensorOptions().dtype(dtype).layout(layout).device(device).pinned_memory(pin_memory)"
#: A TensorOptions can hold a memory format too, which must not contradict the argument.
_CHECKED_MEMORY_FORMAT = "c10::impl::check_tensor_options_and_extract_memory_format(options, memory_format)"


def options_like(tensor: str) -> dict[str, str]:
    """Returns the `values` for `passing` that make a factory's result look like an out tensor."""
    return {
        "dtype": f"{tensor}.scalar_type()",
        "layout": f"{tensor}.layout()",
        "device": f"{tensor}.device()",
        "pin_memory": "::std::nullopt",
    }


def passing(have: Sequence[Parameter], want: Sequence[Parameter], values: Mapping[str, str] | None = None) -> str:
    """Returns the arguments of a call to `want` from a function with the parameters `have`, matched by name.

    `values` gives expressions to pass as they are, for the parameters that it names.
    """
    if not values and have == want:
        return ", ".join([parameter.name for parameter in want])
    available_types = {parameter.name: parameter.type for parameter in have}
    has_packed_options = available_types.get("options") == TENSOR_OPTIONS_TYPE
    arguments = []
    for wanted_type, name, _, _ in want:
        if values and name in values:
            arguments.append(values[name])
        elif name not in available_types:
            # Only the tensor options go by other names on the two sides.
            arguments.append(_UNPACKED_OPTIONS[name] if has_packed_options else _PACKED_OPTIONS)
        elif has_packed_options and name == "memory_format" and wanted_type == "::std::optional<at::MemoryFormat>":
            arguments.append(_CHECKED_MEMORY_FORMAT)
        elif conversion := _CONVERSIONS.get((available_types[name], wanted_type)):
            arguments.append(conversion.format(name))
        else:
            arguments.append(name)
    return ", ".join(arguments)
