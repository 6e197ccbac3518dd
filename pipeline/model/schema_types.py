"""The types in schemas. ATen uses a part of them, and a custom operator may have any that torch parses."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

#: The word for a type such as `(Tensor, int)`, which is written without one.
TUPLE = "tuple"
#: The types that are made of others, as `Dict(str, int)` is, with the number of their members. None is any number.
COMPOUNDS = {TUPLE: None, "Dict": 2, "Union": None, "Future": 1, "RRef": 1, "Await": 1}
#: What starts the name of a class that was registered with `torch::class_`.
CLASS_PREFIX = "__torch__.torch.classes."
#: The other types for which C++ has nothing more exact than `c10::IValue`.
_OPAQUE_NAMES = ("Any", "AnyClassType", "AnyEnumType", "Capsule", "None", "NoneType", "Quantizer")
#: The plain types that only custom operators have.
CUSTOM_NAMES = ("complex", *_OPAQUE_NAMES)
#: A tuple or a `Dict` has a C++ type of its own if its members are these, or optionals of these.
_PLAIN_MEMBERS = ("Tensor", "int", "float", "bool", "str")


@dataclass(frozen=True, slots=True, eq=False)
class Type:
    """A base type, or a list or optional of `element`. `type_named` gives the one object for each spelling."""

    text: str
    #: The innermost type: `Tensor` for `Tensor?[]`, and `Dict(str, int)` for `Dict(str, int)?`.
    base: str
    element: Type | None = None
    is_optional: bool = False
    is_list: bool = False
    #: The 2 of `int[2]`.
    size: int | None = None
    #: If `base` is one of the `COMPOUNDS`, its word and its members.
    compound: str = ""
    members: tuple[Type, ...] = ()

    def __str__(self) -> str:
        return self.text

    @property
    def shape(self) -> str:
        """What follows the base: `?[]` for `Tensor?[]`."""
        return self.text.removeprefix(self.base)

    @property
    def has_list(self) -> bool:
        """Whether it is a list, or an optional one."""
        return "[" in self.shape


@cache
def type_named(text: str) -> Type:
    """Returns the type for a canonical spelling without an alias annotation, such as `Tensor?[]`."""
    if text.endswith("?"):
        element = type_named(text.removesuffix("?"))
        return Type(text, element.base, element, is_optional=True, compound=element.compound, members=element.members)
    if text.endswith("]"):
        element_text, _, digits = text.removesuffix("]").rpartition("[")
        element, size = type_named(element_text), int(digits) if digits else None
        return Type(text, element.base, element, False, True, size, element.compound, element.members)
    if text.endswith(")"):
        word, _, members = text.removesuffix(")").partition("(")
        return Type(text, text, compound=word or TUPLE, members=tuple(map(type_named, _split_members(members))))
    return Type(text, text)


def _split_members(text: str) -> list[str]:
    if not text:
        return []
    members: list[str] = []
    for part in text.split(", "):
        if members and members[-1].count("(") > members[-1].count(")"):
            members[-1] += f", {part}"
        else:
            members.append(part)
    return members


@cache
def is_opaque(type: Type) -> bool:
    """Whether C++ gets the whole value as a `c10::IValue`."""
    if type.compound:
        are_plain = all(member.text.removesuffix("?") in _PLAIN_MEMBERS for member in type.members)
        return type.compound not in (TUPLE, "Dict") or not type.members or not are_plain or type.has_list
    if type.base in _OPAQUE_NAMES or type.base.startswith(CLASS_PREFIX):
        return True
    is_list_of_optionals = type.shape in ("?[]", "?[]?") and type.base in ("Tensor", "Scalar")
    is_flat_list_of_bools = type.text in ("bool[]", "bool[]?")
    return not (has_unboxed_form(type) or is_list_of_optionals or is_flat_list_of_bools)


def has_unboxed_form(type: Type) -> bool:
    """Whether ATen's C++ has a form for this nesting of optionals and lists around the base."""
    has_optional_items = type.shape.startswith("?[")
    lists = type.shape.count("[")
    if type.base == "Tensor":
        # `Tensor?[]` has a form, which nothing more can be wrapped around.
        return not has_optional_items or lists + type.shape.count("?") == 2
    if type.base == "Scalar":
        return not has_optional_items
    if type.base == "SymInt":
        return not has_optional_items and lists <= 1
    return not type.text.startswith("bool[]")
