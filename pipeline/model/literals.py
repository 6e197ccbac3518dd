"""Default values in schemas: which of them suit a type, and what a string literal holds."""

import re
import sys

from .dtypes import DTYPES, NUMBERED_DTYPES
from .schema_types import Type, is_opaque

#: The pattern of a string literal in double or single quotes.
STRING = r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'"""
_STRING = re.compile(STRING, re.S)
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,18}|0[xX][0-9a-fA-F]{1,16})")
_DEVICE = re.compile(
    r"""(["'])(?:cpu|cuda|ipu|xpu|hip|ve|fpga|maia|xla|lazy|vulkan|mps|meta|hpu|mtia|privateuseone)(?::(?:0|[1-9]\d?))?\1"""
)
_REAL = re.compile(r"(?P<digits>-?(?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE])))(?:[eE][-+]?[0-9]+)?")
_ESCAPE = re.compile(r"\\([0-7]{3}|.)", re.S)
_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\\": "\\", "'": "'", '"': '"'}
_ESCAPE_OR_CONTROL = re.compile(r"\\.|(?P<control>[\x00-\x1f\x7f])", re.S)
_SPACE_AROUND_PUNCTUATION = re.compile(r"\s*([\[\],])\s*|(?<=-)\s+")

_INTEGER_TYPES = ("int", "SymInt")
_DEVICE_INDICES = range(-128, 128)
#: c10::SymInt keeps a smaller integer on the heap, and torch then takes a list that has one for symbolic.
_LEAST_LISTED_SYMINT = -(2**62)
_NUMBER_TYPES = ("float", "Scalar")
#: Only a list of one of these can have a default.
_LIST_ITEM_TYPES = ("int", "SymInt", "float", "bool")
#: The number of members of each enumeration, whose default may be the number of one.
ENUMERATIONS = {"ScalarType": len(NUMBERED_DTYPES), "Layout": 8, "MemoryFormat": 4}
#: The words that may be the default of each type, besides those of dtypes.
_WORDS = {
    "int": ("Mean",),
    "bool": ("True", "False"),
    "Scalar": ("True", "False"),
    "Layout": ("strided",),
    "MemoryFormat": ("contiguous_format",),
}


def string_value(literal: str) -> str:
    """Returns what a quoted string holds. Raises ValueError for an escape that a schema cannot have."""
    return _ESCAPE.sub(_unescaped, literal[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) == 3 and 0 < int(code, 8) < 128:
        return chr(int(code, 8))
    if code not in _ESCAPES:
        raise ValueError(escape[0])
    return _ESCAPES[code]


def canonical(default: str) -> str:
    """Returns a default with no spaces outside a string, and no raw control character inside one."""
    if _STRING.fullmatch(default):
        return _ESCAPE_OR_CONTROL.sub(_portable_escape, default)
    return _SPACE_AROUND_PUNCTUATION.sub(r"\1", default)


def _portable_escape(match: re.Match[str]) -> str:
    if match["control"]:
        return f"\\{ord(match['control']):03o}"
    # This is the one escape of C's that torch's run-time parser lacks.
    return "\\015" if match[0] == "\\r" else match[0]


def exact(default: str, type: Type) -> str:
    """Returns a default that suits its type, spelt so that torch's run-time parser and C++ read the same value."""
    if default.startswith("[") and type.element is not None:
        items = default[1:-1].split(",")
        return "[" + ",".join(exact(item, type.element) for item in items) + "]"
    if _is_integer(default) and "x" in default.lower():
        # torch would stop reading at the x.
        default = str(int(default, 0))
    if type.base not in _NUMBER_TYPES:
        return default
    # Unless the type is plainly float, torch reads an integer wherever it sees neither '.' nor 'e'.
    is_read_as_real = type.base == "float" and not type.is_optional
    if _is_real(default):
        return default if is_read_as_real or "." in default else default.lower()
    if type.base == "float" and _is_integer(default):
        # C++ has no integer -0, and refuses to round an integer in a list.
        is_same_in_cpp = default != "-0" and abs(int(default)) <= 2**53
        return default if is_read_as_real and is_same_in_cpp else f"{default}.0"
    return default


def suits(default: str, type: Type) -> bool:
    """Returns whether both torch's run-time parser and C++ take a canonical default for this type."""
    if is_opaque(type):
        return default == "None" and type.is_optional
    if type.element is None:
        return _suits_base(default, type.base)
    if type.is_optional:
        # After an optional type, torch's run-time parser reads no brackets, and makes no list of one number. It also
        # leaves a device a string, which no C++ kernel could take.
        return default == "None" or (_has_optional_values(type.element) and suits(default, type.element))
    if type.element.text not in _LIST_ITEM_TYPES:
        return False
    if default.startswith("[") and default.endswith("]"):
        items = [] if default == "[]" else default[1:-1].split(",")
        if type.base == "bool" and type.size and len(items) not in (0, type.size):
            return False
        return all(_suits_item(item, type.base) for item in items)
    # One number stands for all the elements of a sized list.
    is_number = default[-1] in "0123456789."
    return type.size is not None and is_number and _suits_item(default, type.base)


def _has_optional_values(element: Type) -> bool:
    return not element.is_list and element.base != "Device"


def _suits_item(item: str, base: str) -> bool:
    if base == "SymInt" and _is_integer(item):
        return int(item, 0) >= _LEAST_LISTED_SYMINT
    return _suits_base(item, base)


def _suits_base(default: str, base: str) -> bool:
    if default in _WORDS.get(base, ()):
        return True
    if base == "DeviceIndex":
        return _is_integer(default) and int(default, 0) in _DEVICE_INDICES
    if base in ENUMERATIONS:
        is_number = default.isdecimal() and _is_integer(default) and int(default) < ENUMERATIONS[base]
        return is_number or (base == "ScalarType" and default in DTYPES)
    if base == "complex":
        # torch reads any default as an imaginary number, and cuts off its last character.
        return default.endswith("j") and default[:-1].isdecimal() and _is_integer(default[:-1]) and len(default) < 16
    if base == "Device":
        return _DEVICE.fullmatch(default) is not None
    if base in _INTEGER_TYPES:
        return _is_integer(default)
    if base in _NUMBER_TYPES:
        return _is_integer(default) or _is_real(default)
    return base == "str" and _STRING.fullmatch(default) is not None


def _is_integer(text: str) -> bool:
    return _INTEGER.fullmatch(text) is not None and -(2**63) <= int(text, 0) < 2**63


def _is_real(text: str) -> bool:
    """Returns whether the text is a number that neither overflows nor underflows a double."""
    real = _REAL.fullmatch(text)
    if real is None:
        return False
    is_zero = not real["digits"].strip("-0.")
    return is_zero or sys.float_info.min <= abs(float(text)) <= sys.float_info.max


def expected(type: Type) -> str:
    """Returns in words what `suits` accepts, or '' if the type can have no default."""
    if is_opaque(type):
        return "None" if type.is_optional else ""
    if type.element is None:
        return " or ".join(_base_defaults(type.base))
    if type.is_optional:
        value = expected(type.element) if _has_optional_values(type.element) else ""
        return f"None or {value}" if value else "None"
    if type.element.text not in _LIST_ITEM_TYPES:
        return ""
    if type.base == "bool" and type.size:
        return f"a list of {type.size} in brackets, each item {expected(type.element)}"
    limit = f", and none below {_LEAST_LISTED_SYMINT}" if type.base == "SymInt" else ""
    return f"a list in brackets, each item {expected(type.element)}{limit}"


def _base_defaults(base: str) -> list[str]:
    words = list(_WORDS.get(base, ()))
    if base == "DeviceIndex":
        return [f"an integer from {_DEVICE_INDICES[0]} to {_DEVICE_INDICES[-1]}"]
    if base in _INTEGER_TYPES:
        return ["an integer", *words]
    if base in _NUMBER_TYPES:
        return ["a number", *words]
    if base == "str":
        return ["a quoted string"]
    if base == "complex":
        return ["a whole imaginary number, such as 1j"]
    if base == "Device":
        return ['a device in quotes, such as "cpu"']
    if base in ENUMERATIONS:
        return [*(words or ["a dtype such as float32"]), "the number of one"]
    return words
