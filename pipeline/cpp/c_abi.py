"""Passes schema types across AOTInductor's C interface. The converting functions are those of aoti_torch/utils.h."""

from typing import NamedTuple

from ..model.schema import Argument
from ..model.schema_types import Type


class _Spelling(NamedTuple):
    """A base type in C and in C++, with the expressions that convert `{}` between the two."""

    c: str
    cpp: str
    to_cpp: str = "{}"
    to_c: str = "{}"


def _enumeration(name: str) -> _Spelling:
    return _Spelling("int32_t", f"c10::{name}", f"static_cast<c10::{name}>({{}})", "static_cast<int32_t>({})")


_SPELLINGS = {
    "Tensor": _Spelling(
        "AtenTensorHandle", "at::Tensor", "*tensor_handle_to_tensor_pointer({})", "new_tensor_handle(std::move({}))"
    ),
    "Generator": _Spelling("AtenGeneratorHandle", "at::Generator", "*generator_handle_to_generator_pointer({})"),
    "Scalar": _Spelling("double", "c10::Scalar", to_c="{}.toDouble()"),
    "SymInt": _Spelling("int64_t", "c10::SymInt", to_c="{}.expect_int()"),
    "bool": _Spelling("int32_t", "bool"),
    "float": _Spelling("double", "double"),
    "int": _Spelling("int64_t", "int64_t"),
    "str": _Spelling("const char*", "::std::string_view"),
    "DeviceIndex": _enumeration("DeviceIndex"),
    "Layout": _enumeration("Layout"),
    "MemoryFormat": _enumeration("MemoryFormat"),
    "ScalarType": _enumeration("ScalarType"),
}


class Crossing(NamedTuple):
    """One argument or result on its way across: its C parameters, and the C++ expression that converts it."""

    parameters: str
    value: str


def inward(argument: Argument, resolve: bool) -> Crossing | None:
    """Returns how an argument comes in from C, or None if C cannot pass it. An optional comes as a pointer.

    With `resolve`, a lazily conjugated or negated input is copied first.
    """
    name = argument.name
    optional = argument.type.is_optional
    resolve = resolve and not argument.writes
    type = argument.type.element if optional and argument.type.element else argument.type
    if type.is_list:
        return _list(type, name, optional=optional, resolve=resolve)
    if type.text == "Device":
        return _device(name, optional=optional)
    if type.text not in _SPELLINGS:
        return None
    spelling = _SPELLINGS[type.text]
    if type.text == "Tensor" and resolve:
        value = f"resolve_tensor_dispatch_flags({name})"
    elif optional:
        value = f"pointer_to_optional<{spelling.cpp}>({name})"
    else:
        value = spelling.to_cpp.format(name)
    c_type = f"{spelling.c}*" if optional else spelling.c
    return Crossing(f"{c_type} {name}", value)


def _device(name: str, *, optional: bool) -> Crossing:
    """A device comes as its type and its index."""
    index = f"{name}_index_"
    if optional:
        return Crossing(f"int32_t* {name}, int32_t {index}", f"pointer_to_optional_device({name}, {index})")
    value = f"c10::Device(static_cast<c10::DeviceType>({name}), static_cast<c10::DeviceIndex>({index}))"
    return Crossing(f"int32_t {name}, int32_t {index}", value)


def _list(type: Type, name: str, *, optional: bool, resolve: bool) -> Crossing | None:
    """A list comes as a pointer and a length."""
    item = type.element
    if item is None or item.has_list or item.base not in _SPELLINGS:
        return None
    spelling = _SPELLINGS[item.base]
    c_type = f"const {spelling.c}*"
    cpp_item = spelling.cpp
    if item.is_optional:
        c_type += "*"
        cpp_item = f"::std::optional<{cpp_item}>"
    if optional:
        c_type += "*"

    pointer_and_length = f"{name}, {name}_len_"
    if optional:
        value = f"pointer_to_optional_list<{cpp_item}>({pointer_and_length})"
    elif item.text == "bool":
        value = f"pointer_to_list<{type.size}>({name})"
    elif item.base == "Tensor" and resolve:
        value = f"resolve_tensor_list_dispatch_flags({pointer_and_length})"
    else:
        value = f"pointer_to_list<{cpp_item}>({pointer_and_length})"
    if item.text == "Tensor?" and not optional:
        value = f"c10::List<{cpp_item}>(c10::ArrayRef<{cpp_item}>({value}))"
    return Crossing(f"{c_type} {name}, int64_t {name}_len_", value)


def outward(result: Argument, name: str, value: str) -> Crossing | None:
    """Returns how the C++ `value` of a result leaves through the pointer `name`, or None if C cannot take it."""
    if result.type.text not in _SPELLINGS:
        return None
    spelling = _SPELLINGS[result.type.text]
    return Crossing(f"{spelling.c}* {name}", spelling.to_c.format(value))
