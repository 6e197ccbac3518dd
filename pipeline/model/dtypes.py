"""The words that a schema has for the members of at::ScalarType."""

#: The members in the order of their numbers.
NUMBERED_DTYPES = (
    "Byte",
    "Char",
    "Short",
    "Int",
    "Long",
    "Half",
    "Float",
    "Double",
    "ComplexHalf",
    "ComplexFloat",
    "ComplexDouble",
    "Bool",
    "QInt8",
    "QUInt8",
    "QInt32",
    "BFloat16",
    "QUInt4x2",
    "QUInt2x4",
    "Bits1x8",
    "Bits2x4",
    "Bits4x2",
    "Bits8",
    "Bits16",
    "Float8_e5m2",
    "Float8_e4m3fn",
    "Float8_e5m2fnuz",
    "Float8_e4m3fnuz",
    "UInt16",
    "UInt32",
    "UInt64",
    *[f"{kind}{bits}" for kind in ("UInt", "Int") for bits in range(1, 8)],
    "Float8_e8m0fnu",
    "Float4_e2m1fn_x2",
)
#: A schema has only other words for these members.
_RENAMED = ("Byte", "Char", "ComplexHalf", "ComplexFloat", "ComplexDouble")
#: The name of the member for each word.
DTYPES = {name.lower(): name for name in NUMBERED_DTYPES if name not in _RENAMED} | {
    "bit": "UInt1",
    "uint8": "Byte",
    "int8": "Char",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "float16": "Half",
    "float32": "Float",
    "float64": "Double",
    "complex32": "ComplexHalf",
    "chalf": "ComplexHalf",
    "complex64": "ComplexFloat",
    "cfloat": "ComplexFloat",
    "complex": "ComplexFloat",
    "complex128": "ComplexDouble",
    "cdouble": "ComplexDouble",
}


def python_name(member: str) -> str:
    """Returns what the module `torch` calls a member: `float32` for `Float`."""
    with_width = [word for word, name in DTYPES.items() if name == member and word[-1].isdigit()]
    return with_width[0] if with_width else member.lower()
