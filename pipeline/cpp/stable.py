"""Spells schema types and kernels' signatures for torch's stable ABI."""

from ..model.schema import Argument, Schema
from ..model.schema_types import Type
from .convert import Parameter
from .signatures import Signature

#: The types that the ABI can pass. It turns a SymInt into a plain integer.
STABLE_TYPES = {
    "Tensor": "torch::stable::Tensor",
    "int": "int64_t",
    "SymInt": "int64_t",
    "float": "double",
    "bool": "bool",
    "str": "::std::string",
    "ScalarType": "torch::headeronly::ScalarType",
    "Layout": "torch::headeronly::Layout",
    "MemoryFormat": "torch::headeronly::MemoryFormat",
    "Device": "torch::stable::Device",
    "Generator": "torch::stable::Generator",
}


def has_stable_form(type: Type, *, is_return: bool) -> bool:
    """The ABI has optionals and lists, but no list of lists, and can make no list of bool."""
    most_lists = 0 if is_return and type.base == "bool" else 1
    return type.base in STABLE_TYPES and type.shape.count("[") <= most_lists


def stable_type(type: Type) -> str:
    if type.element is None:
        return STABLE_TYPES[type.base]
    return f"::std::{'optional' if type.is_optional else 'vector'}<{stable_type(type.element)}>"


def _parameter(argument: Argument) -> Parameter:
    type = stable_type(argument.type)
    if argument.writes and argument.type.element is None:
        type = f"{type} &"
    elif argument.type.has_list or argument.type.base in ("Tensor", "str", "Generator"):
        type = f"const {type} &"
    return Parameter.of(type, argument.name)


def stable_signature(schema: Schema) -> Signature:
    """Returns the signature of a kernel. Every result is a value, and no parameter has a default."""
    types = [stable_type(result.type) for result in schema.returns]
    returns = f"::std::tuple<{','.join(types)}>" if len(types) > 1 else "".join(types) or "void"
    return Signature(returns, [_parameter(argument) for argument in schema.arguments])
