"""Which types an argument or a result may have. ATen's are those for which torch can infer a schema from C++."""

from functools import lru_cache

from ..base.diagnostics import nearest
from ..profiles.profile import Profile
from .located_schema import Fault
from .schema import Argument, Schema
from .schema_types import CLASS_PREFIX, COMPOUNDS, CUSTOM_NAMES, Type, has_unboxed_form, type_named

#: The schema's spelling of the types that people write as they would in C++ or Python.
_OTHER_SPELLINGS = {
    "double": "float",
    "int64_t": "int",
    "long": "int",
    "string": "str",
    "TensorList": "Tensor[]",
    "IntArrayRef": "int[]",
    "dtype": "ScalarType",
}
_DICT_KEYS = ("str", "int", "float", "complex", "bool", "Device", "Tensor", "Any")
_PRECOMPUTED_ONLY = Fault("'DimVector' is a type for 'precomputed' only", "write int[]", part="type")


def type_fault(type: Type, profile: Profile) -> Fault | None:
    """Returns what ATen would find wrong with a type wherever it stands, or None if it is sound."""
    if type.base not in profile.types:
        return _unknown(type, list(profile.types))
    if type.text.startswith("bool[]"):
        return Fault("a list of bool needs a size", "write bool[N]")
    return None


def _unknown(type: Type, known: list[str]) -> Fault:
    if type.base in _OTHER_SPELLINGS:
        fix = f"write '{_OTHER_SPELLINGS[type.base]}'"
    elif type.base == "Dimname":
        fix = nearest(type.base, known, "named tensors left torch in 2.13: is this file for an older release?")
    else:
        fix = nearest(type.base, known, f"the types are {', '.join(known)}")
    return Fault(f"unknown type '{type.base}'", fix, part="type")


def custom_type_fault(type: Type, profile: Profile) -> Fault | None:
    """Returns why torch would refuse the type in a custom operator's schema, or None if it takes it."""
    if type.compound:
        count = COMPOUNDS[type.compound]
        if count not in (None, len(type.members)):
            return Fault(f"'{type.compound}' takes {count} of the types in its parentheses", part="type")
        if type.compound == "Union" and len({member.text for member in type.members}) < 2:
            return Fault("a Union needs at least two different types", part="type")
        if type.compound == "Dict" and type.members[0].text not in _DICT_KEYS:
            return Fault(f"a Dict's key cannot be a '{type.members[0]}'", f"choose from {', '.join(_DICT_KEYS)}")
        return next(filter(None, [custom_type_fault(member, profile) for member in type.members]), None)
    if type.base == "DimVector":
        return _PRECOMPUTED_ONLY
    if type.base in ("None", "NoneType") and type.shape.startswith("?"):
        return Fault(f"'{type.base}' cannot be optional", "remove the '?'", part="type")
    if type.base in profile.types or type.base in CUSTOM_NAMES or type.base.startswith(CLASS_PREFIX):
        return None
    if "." in type.base:
        return Fault(f"unknown type '{type.base}'", f"a class is written {CLASS_PREFIX}namespace.Name", part="type")
    return _unknown(type_named(type.base), [*profile.types, "complex", "Any"])


@lru_cache(maxsize=20_000)
def aten_type_fault(member: Argument, profile: Profile, is_return: bool) -> Fault | None:
    """Returns why ATen cannot have this argument or return, or None if it can."""
    type = member.type
    if member.alias and type.base in profile.types and type.text not in ("Tensor", "Tensor?", "Tensor[]"):
        return Fault(f"an alias annotation suits only Tensor, Tensor? and Tensor[], not '{type}'")
    if fault := _unboxed_type_fault(type, profile, is_return):
        return fault
    if member.annotates_list:
        return Fault("an alias annotation stands right after 'Tensor'", "write Tensor(a!)[] or Tensor(a!)?")
    if is_return and member.writes and type.text != "Tensor":
        return Fault(f"a mutable '{type}' cannot be returned", "return nothing: -> ()")
    return None


def needs_boxing(schema: Schema, profile: Profile) -> bool:
    """Whether the operator's kernels must be registered boxed, since torch would not infer its schema from them."""
    faults = [_unboxed_type_fault(argument.type, profile, False) for argument in schema.arguments]
    return any(faults) or any(_unboxed_type_fault(result.type, profile, True) for result in schema.returns)


def can_return_unboxed(type: Type, profile: Profile) -> bool:
    """torch can box some nested lists that it cannot unbox, so a return has a C++ form more often than an argument."""
    return _unboxed_type_fault(type, profile, True) is None


@lru_cache(maxsize=2_000)
def _unboxed_type_fault(type: Type, profile: Profile, is_return: bool) -> Fault | None:
    if fault := type_fault(type, profile):
        return fault
    if type.base == "DimVector":
        return _PRECOMPUTED_ONLY
    if type.base == "Generator" and not type.shape.startswith("?"):
        message = "torch takes every C++ generator for an optional one, and would refuse this schema on loading"
        return Fault(message, f"write Generator?{type.shape}", part="type")
    if is_return:
        return _returned_type_fault(type)
    return None if has_unboxed_form(type) else Fault(f"'{type}' has no C++ form")


def _returned_type_fault(type: Type) -> Fault | None:
    if type.element is None or (type.base == "bool" and type.size):
        return None
    if type.size:
        return Fault(f"a returned list has no size, unlike '{type}'", f"write {type.element}[]")
    if type.base == "Scalar" or (type.is_optional and type.element.is_list):
        return Fault(f"'{type}' cannot be returned")
    return _returned_type_fault(type.element)
