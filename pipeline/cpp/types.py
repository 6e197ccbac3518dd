"""Spells schema types and default values in C++."""

import re
from functools import cache

from ..model.dtypes import DTYPES
from ..model.literals import ENUMERATIONS, string_value
from ..model.schema import Argument
from ..model.schema_types import TUPLE, Type, is_opaque
from ..model.type_rules import can_return_unboxed
from ..profiles.profile import Profile

#: The C++ value of each word that may be a default.
_DEFAULT_WORDS = {
    "True": "true",
    "False": "false",
    "Mean": "at::Reduction::Mean",
    "long": "at::kLong",
    "float": "at::kFloat",
    "complex": "at::kComplexFloat",
    "strided": "at::kStrided",
    "contiguous_format": "c10::MemoryFormat::Contiguous",
    # C++ has no negative literals, and this one's magnitude is no int64_t.
    str(-(2**63)): "INT64_MIN",
}
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f\x7f]')
IVALUE = "c10::IValue"
#: The lists of custom operators that torch can hand over in no view.
_LISTS = {
    "bool[]": "c10::List<bool>",
    "bool[]?": "::std::optional<c10::List<bool>>",
    "Scalar?[]": "c10::List<::std::optional<at::Scalar>>",
    "Scalar?[]?": "::std::optional<c10::List<::std::optional<at::Scalar>>>",
    "Tensor?[]?": "::std::optional<c10::List<::std::optional<at::Tensor>>>",
}
_PASSED_BY_REFERENCE = ("Tensor", "Scalar")
#: The types that a structured operator's `meta` and `impl` borrow, where other functions take an optional.
_STRUCTURED_TYPES = {
    "Tensor?": "at::OptionalTensorRef",
    "Scalar?": "at::OptionalScalarRef",
    "Tensor?[]": "at::IOptTensorListRef",
}


@cache
def input_type(type: Type, profile: Profile, symint: bool, list_ref: bool) -> str:
    """Returns the type of a parameter that is only read.

    Without `symint`, a SymInt is a plain integer. With `list_ref`, as in structured groups, a tensor list may be boxed.
    """
    if is_opaque(type) or type.compound or type.text in _LISTS:
        return f"const {value_type(type, profile)} &"
    if type.is_optional and type.element:
        return _optional_input_type(type.element, profile, symint=symint)
    if type.is_list and type.element:
        return _list_input_type(type.element, type.size, profile, symint=symint, list_ref=list_ref)
    if type.base in _PASSED_BY_REFERENCE:
        return f"const {profile.types[type.base]} &"
    if type.base == "SymInt" and not symint:
        return profile.types["int"]
    return value_type(type, profile)


def _optional_input_type(value: Type, profile: Profile, *, symint: bool) -> str:
    if value.text in _PASSED_BY_REFERENCE:
        return f"const ::std::optional<{profile.types[value.base]}> &"
    item = value.element.text if value.is_list and value.element else ""
    if item == "SymInt" and symint:
        return "at::OptionalSymIntArrayRef"
    if item in ("int", "SymInt"):
        return "at::OptionalIntArrayRef"
    return f"::std::optional<{input_type(value, profile, symint=symint, list_ref=False)}>"


def _list_input_type(item: Type, size: int | None, profile: Profile, *, symint: bool, list_ref: bool) -> str:
    if item.has_list:
        # The dispatcher can unbox a view only of lists that own their items.
        return f"at::ArrayRef<{value_type(item, profile)}>"
    match item.text:
        case "bool":
            return f"::std::array<bool,{size}>"
        case "SymInt" if symint:
            return "c10::SymIntArrayRef"
        case "int" | "SymInt":
            return "at::IntArrayRef"
        case "Tensor":
            return "const at::ITensorListRef &" if list_ref else "at::TensorList"
        case "Tensor?":
            return "const c10::List<::std::optional<at::Tensor>> &"
        case "Scalar":
            return "at::ArrayRef<at::Scalar>"
        case "Dimname":
            return "at::DimnameList"
    return f"at::ArrayRef<{input_type(item, profile, symint=symint, list_ref=False)}>"


def structured_type(type: Type, profile: Profile) -> str:
    """Returns the type of a parameter of a structured operator's `meta` and `impl`."""
    if type.is_list and type.base == "SymInt":
        return "at::ArrayRef<int64_t>"
    if type.text in _STRUCTURED_TYPES:
        return _STRUCTURED_TYPES[type.text]
    return input_type(type, profile, symint=False, list_ref=True)


@cache
def value_type(type: Type, profile: Profile) -> str:
    """Returns the type that owns such a value."""
    if is_opaque(type):
        return IVALUE
    if type.text in _LISTS:
        return _LISTS[type.text]
    if type.element is None and type.compound:
        members = ",".join([value_type(member, profile) for member in type.members])
        template = "::std::tuple" if type.compound == TUPLE else "c10::Dict"
        return f"{template}<{members.replace(profile.types['str'], '::std::string')}>"
    if type.element is None:
        return "c10::complex<double>" if type.base == "complex" else profile.types[type.base]
    return _container_type(type, value_type(type.element, profile))


def _container_type(type: Type, item: str) -> str:
    """Returns the type that owns an optional or a list, given the type of its item."""
    if type.is_optional:
        return f"::std::optional<{item}>"
    return f"::std::array<bool,{type.size}>" if item == "bool" else f"::std::vector<{item}>"


@cache
def returned_value_type(type: Type, profile: Profile) -> str:
    if type.element is not None and can_return_unboxed(type, profile):
        return _container_type(type, returned_value_type(type.element, profile))
    if type.base == "Scalar" and type.shape.startswith("["):
        # The dispatcher refuses to compile a call that returns a vector of Scalars.
        return IVALUE
    return value_type(type, profile)


def return_type(result: Argument, profile: Profile, const_mutable: bool) -> str:
    """Returns the type of one return. With `const_mutable`, a tensor that was written to is a const reference."""
    if result.writes:
        return "const at::Tensor &" if const_mutable else "at::Tensor &"
    return returned_value_type(result.type, profile)


def without_reference(type: str) -> str:
    return type.removeprefix("const ").removesuffix(" &")


def default_value(default: str, type: Type, symint: bool) -> str:
    """Returns the C++ expression for a schema's default. Without `symint`, a SymInt is a plain integer."""
    if default == "None":
        return "{}" if type.text == "Tensor?" or is_opaque(type) else "::std::nullopt"
    if type.base == "complex":
        return f"c10::complex<double>(0, {default.removesuffix('j')})"
    if type.base == "str":
        return string_literal(string_value(default))
    if type.base == "Device":
        return f"at::Device({string_literal(string_value(default))})"
    if type.base in ENUMERATIONS and default not in _DEFAULT_WORDS:
        return f"at::ScalarType::{DTYPES[default]}" if default in DTYPES else f"static_cast<at::{type.base}>({default})"
    if default.startswith("["):
        items = [_DEFAULT_WORDS.get(item, item) for item in default[1:-1].split(",")]
        listed = "{" + ",".join(items) + "}"
        return f"{_LISTS[type.text]}(::std::initializer_list<bool>{listed})" if type.text in _LISTS else listed
    if symint and type.base == "SymInt" and type.has_list:
        return f"c10::SymInt({default})"
    return _DEFAULT_WORDS.get(default, default)


def string_literal(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(_escaped, text) + '"'


def _escaped(match: re.Match[str]) -> str:
    character = match[0]
    if character in ('"', "\\"):
        return f"\\{character}"
    return f"\\{ord(character):03o}"
