"""Text as editors save it, to one form: UTF-8 with LF line ends."""

from __future__ import annotations

import codecs

from ..base.diagnostics import Place, fail

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def _encoding(data: bytes) -> tuple[str, int]:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name, len(mark)
    # Without a mark, the zero bytes of a first ASCII character tell.
    zeros = tuple(byte == 0 for byte in data[:4])
    unmarked: dict[tuple[bool, ...], str] = {
        (False, True, False, True): "utf-16-le",
        (True, False, True, False): "utf-16-be",
        (False, True, True, True): "utf-32-le",
        (True, True, True, False): "utf-32-be",
    }
    return unmarked.get(zeros, "utf-8"), 0


def decode(path: str, data: bytes, errors: str = "strict") -> str:
    encoding, skip = _encoding(data)
    try:
        text = data[skip:].decode(encoding, errors)
    except UnicodeDecodeError as error:
        before = decode(path, data[: skip + error.start], "replace")
        place = Place(path, before.count("\n") + 1, len(before) - before.rfind("\n"))
        message = f"this is not {encoding.upper()} text: byte 0x{error.object[error.start]:02x} cannot stand here"
        raise fail(message, place, "save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
