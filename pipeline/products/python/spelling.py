"""Spells names, types, defaults and text in Python."""

import re
from keyword import iskeyword

from ...model.defaults import with_filled_list
from ...model.dtypes import DTYPES, NUMBERED_DTYPES, python_name
from ...model.literals import string_value
from ...model.names import CPP_KEYWORDS
from ...model.schema import Argument, Schema
from ...model.schema_types import CLASS_PREFIX, TUPLE, Type

_TYPES = {
    "Tensor": "torch.Tensor",
    "Scalar": "int | float | complex",
    "SymInt": "int",
    "DeviceIndex": "int",
    "SymBool": "bool",
    "ScalarType": "torch.dtype",
    "Layout": "torch.layout",
    "MemoryFormat": "torch.memory_format",
    "QScheme": "torch.qscheme",
    "Device": "torch.device",
    "Generator": "torch.Generator",
    "Storage": "torch.UntypedStorage",
    "Stream": "torch.Stream",
    "None": "None",
    "NoneType": "None",
    **{name: name for name in ("int", "float", "complex", "bool", "str")},
}
#: torch hands a member of these enumerations back to Python as its number.
_RETURNED_AS_NUMBERS = ("ScalarType", "Layout", "MemoryFormat", "QScheme")
#: The members of two enumerations, in the order of their numbers.
_MEMBERS = {
    "Layout": ("strided", "sparse_coo", "sparse_csr", "_mkldnn", "sparse_csc", "sparse_bsr", "sparse_bsc", "jagged"),
    "MemoryFormat": ("contiguous_format", "preserve_format", "channels_last", "channels_last_3d"),
}
#: The names that generated modules use themselves.
_TAKEN = frozenset(
    "Any Mapping Sequence bool complex dict float getattr int list overload str torch tuple".split()  # noqa: SIM905
)
_NEEDS_ESCAPE = re.compile(r'\\|"(?="|\Z)|[^\n -\[\]-~\xa0-\ud7ff\ue000-\U0010ffff]')


def function_name(base: str) -> str:
    return f"op_{base}" if iskeyword(base) or base in _TAKEN else base


def parameter_name(argument: Argument) -> str:
    """Returns the schema's name for the argument, unless Python or the module needs that word."""
    name = argument.schema_name
    if argument.name != name and name not in CPP_KEYWORDS:
        return argument.name  # The schema may repeat the name.
    return f"arg_{name}" if iskeyword(name) or name in ("torch", "getattr") else name


def attribute(owner: str, name: str) -> str:
    return f'getattr({owner}, "{name}")' if iskeyword(name) else f"{owner}.{name}"


def annotation(type: Type, *, is_result: bool = False) -> str:
    if type.element is not None:
        inner = annotation(type.element, is_result=is_result)
        if type.is_optional:
            return f"{inner} | None"
        if is_result:
            return f"list[{inner}]"
        # One number stands for all the items of a sized list.
        return f"{inner} | Sequence[{inner}]" if type.size and inner in ("int", "float") else f"Sequence[{inner}]"
    members = [annotation(member, is_result=is_result) for member in type.members]
    if type.compound == TUPLE:
        return f"tuple[{', '.join(members) or '()'}]"
    if type.compound == "Dict":
        return f"{'dict' if is_result else 'Mapping'}[{', '.join(members)}]"
    if type.compound == "Union":
        return " | ".join(members)
    if type.base.startswith(CLASS_PREFIX):
        return "torch.ScriptObject"
    if is_result and type.base in _RETURNED_AS_NUMBERS:
        return "int"
    return "torch.device | str" if type.base == "Device" and not is_result else _TYPES.get(type.base, "Any")


def result_annotation(schema: Schema) -> str:
    types = [annotation(result.type, is_result=True) for result in schema.returns]
    return f"tuple[{', '.join(types)}]" if len(types) > 1 else "".join(types) or "None"


def default_value(argument: Argument) -> str | None:
    default = with_filled_list(argument).default
    if default is None or not default.startswith("["):
        return default and _single_value(default, argument.type.base)
    items = [_single_value(item, argument.type.base) for item in default[1:-1].split(",") if item]
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def _single_value(default: str, base: str) -> str:
    if default == "None":
        return default
    if default[0] in "'\"":
        return repr(string_value(default))
    if base == "ScalarType":
        return f"torch.{python_name(NUMBERED_DTYPES[int(default)] if default.isdecimal() else DTYPES[default])}"
    if base in _MEMBERS:
        return f"torch.{_MEMBERS[base][int(default)] if default.isdecimal() else default}"
    return "1" if default == "Mean" else default


def docstring(text: str) -> str:
    """Returns the lines of a function's docstring, in which the text stays text."""
    escaped = _NEEDS_ESCAPE.sub(lambda match: '\\"' if match[0] == '"' else repr(match[0])[1:-1], text)
    first, *others = escaped.split("\n")
    lines = [f'"""{first}', *others, '"""'] if others else [f'"""{first}"""']
    return "".join(f"    {line}\n" if line else "\n" for line in lines)
