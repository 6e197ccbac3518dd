"""The fields in which a backward node keeps what it saves."""

from enum import Enum, auto
from typing import NamedTuple

from ...cpp.types import string_literal, value_type
from ...model.autograd.saving import Property, Saved, unsized
from ...model.schema import Argument
from ...model.schema_types import Type
from ...profiles.profile import Profile
from .style import SUPPORT, AutogradStyle

_SIZES = "std::vector<c10::SymInt>"
_OPTIONAL_SIZES = "c10::OptionalArray<c10::SymInt>"
#: The type of each property, and the expression that gets it from `{value}`.
_PROPERTIES = {
    Property.SIZES: (_SIZES, "{value}.sym_sizes().vec()"),
    Property.SIZES_IF_PRESENT: (_OPTIONAL_SIZES, SUPPORT + "::sizes_if_present({value})"),
    Property.SIZE: ("c10::SymInt", "{value}.sym_size({dimension})"),
    Property.STRIDES: (_SIZES, SUPPORT + "::strides_of({value}, {name})"),
    Property.BLOCK_SIZE: (_OPTIONAL_SIZES, "at::sparse_csr::getSymIntBlockSize({value})"),
    Property.OPTIONS: ("at::TensorOptions", "{value}.options()"),
    Property.NUMEL: ("int64_t", "{value}.numel()"),
    Property.SYM_NUMEL: ("c10::SymInt", "{value}.sym_numel()"),
    Property.DTYPE: ("at::ScalarType", "{value}.scalar_type()"),
    Property.DIM: ("int64_t", "{value}.dim()"),
    Property.LAYOUT: ("at::Layout", "{value}.layout()"),
    Property.IS_CONJ: ("bool", "{value}.is_conj()"),
    Property.GEOMETRY: ("at::TensorGeometry", "at::TensorGeometry({value})"),
    Property.ZEROS: ("torch::autograd::generated::TypeAndSize", "{value}"),
    Property.SIZES_OF_EACH: ("std::vector<std::vector<int64_t>>", "torch::autograd::to_args_sizes({value})"),
    Property.SYM_SIZES_OF_EACH: (f"std::vector<{_SIZES}>", "torch::autograd::to_args_sizes_symint({value})"),
    Property.DTYPE_OF_EACH: ("std::vector<at::ScalarType>", "torch::autograd::to_args_scalartypes({value})"),
}
#: The types whose owning type is not that of a result.
_OWNING_TYPES = {
    "str": "std::string",
    "str?": "std::optional<std::string>",
    "int[]?": "c10::OptionalArray<int64_t>",
    "SymInt[]?": _OPTIONAL_SIZES,
    "float[]?": "c10::OptionalArray<double>",
}


class Holds(Enum):
    """What a field holds, which decides how it is filled, unpacked and released."""

    TENSOR = auto()
    TENSORS = auto()
    OPTIONAL_TENSORS = auto()
    VALUE = auto()


_HOLDS = {
    "Tensor": Holds.TENSOR,
    "Tensor?": Holds.TENSOR,
    "Tensor[]": Holds.TENSORS,
    "Tensor?[]": Holds.OPTIONAL_TENSORS,
}
_UNPACKED_TYPES = {
    Holds.TENSOR: "at::Tensor",
    Holds.TENSORS: "std::vector<at::Tensor>",
    Holds.OPTIONAL_TENSORS: "c10::List<std::optional<at::Tensor>>",
}


class Field(NamedTuple):
    """One field of a node."""

    saved: Saved
    holds: Holds
    #: Its name in the node.
    member: str
    #: The type under which a formula sees it.
    type: str

    @property
    def has_tensors(self) -> bool:
        return self.holds is not Holds.VALUE

    @property
    def released_flag(self) -> str | None:
        """The member that tells a released list of tensors from an empty one."""
        return f"{self.member}released_" if self.has_tensors and self.holds is not Holds.TENSOR else None

    def declarations(self, style: AutogradStyle) -> list[str]:
        if self.holds is Holds.TENSOR:
            return [f"SavedVariable {self.member};"]
        if self.released_flag:
            return [f"std::vector<SavedVariable> {self.member};", f"bool {self.released_flag} = false;"]
        declarations = [f"{self.type} {self.member}{' = 0' if self.type == 'int64_t' else ''};"]
        if style.is_in_tree and self.saved.source.type.text == "Scalar[]":
            # Only PyTorch's Python bindings read this.
            declarations.append(f"bool {self.member}_released_ = false;")
        return declarations

    def unpacked(self) -> str:
        """Returns the expression, in a method of the node, for the tensors that it holds."""
        # A node does not own its own results, or neither would ever be freed.
        owner = "getptr()" if self.saved.is_result else "nullptr"
        if self.holds is Holds.TENSOR:
            return f"this->{self.member}.unpack({owner})"
        function = "unpack_tensors" if self.holds is Holds.TENSORS else "unpack_optional_tensors"
        return f"{SUPPORT}::{function}(this->{self.member}, this->{self.released_flag}, {owner})"

    def filled_from(self, value: str, *, is_mutated: bool = False) -> str:
        """Returns what to assign to it, given the expression for the argument or the result."""
        saved = self.saved
        if saved.property is not None:
            _, expression = _PROPERTIES[saved.property]
            return expression.format(value=value, dimension=saved.dimension, name=string_literal(saved.source.name))
        is_result = "true" if saved.is_result else "false"
        if self.holds is Holds.TENSOR:
            on_view = f", {value}.is_view()" if is_mutated else ""
            return f"torch::autograd::SavedVariable({value}, {is_result}{on_view})"
        if self.has_tensors:
            return f"torch::autograd::make_saved_variable_list({value}, {is_result})"
        return owned_copy(value, saved.source.type)


def owning_type(type: Type, profile: Profile) -> str:
    """Returns the type that keeps an argument's value after its call. `can_be_saved` says which types have one."""
    return _OWNING_TYPES.get(unsized(type)) or value_type(type, profile)


def owned_copy(value: str, type: Type) -> str:
    """Returns an expression that can be assigned to the `owning_type`, or can initialise it."""
    if type.is_optional and type.has_list and unsized(type) in _OWNING_TYPES:
        # OptionalArray can be assigned an optional reference, but has no constructor for one.
        return f"({_OWNING_TYPES[unsized(type)]}() = {value})"
    is_array_reference = type.is_list and type.base != "bool"
    return f"{value}.vec()" if is_array_reference else value


def field_of(saved: Saved, style: AutogradStyle, profile: Profile) -> Field:
    # Outside torch the prefix keeps an argument such as `name` from hiding a member of the node.
    member = saved.name() if style.is_in_tree else f"saved_{saved.name()}"
    if saved.property is not None:
        type, _ = _PROPERTIES[saved.property]
        return Field(saved, Holds.VALUE, member, type)
    holds = _HOLDS.get(saved.source.type.text, Holds.VALUE)
    if holds is Holds.VALUE:
        return Field(saved, holds, member, owning_type(saved.source.type, profile))
    return Field(saved, holds, f"{member}_", _UNPACKED_TYPES[holds])


def length_member(list_input: Argument, style: AutogradStyle) -> str:
    """Returns the field that says how many edges an input that is a list has."""
    return f"{list_input.name}_size_" if style.is_in_tree else f"length_of_{list_input.name}"
