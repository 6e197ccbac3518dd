"""Turns the bytes that an editor saved into text with LF line ends."""

import json

from ..base.diagnostics import Place, fail


def decode(path: str, data: bytes, errors: str = "strict") -> str:
    """Returns the text of a UTF-8, UTF-16 or UTF-32 file, with or without a byte order mark."""
    # YAML and JSON tell their encodings apart by the same rule.
    encoding = json.detect_encoding(data)
    try:
        return _with_line_feeds(data.decode(encoding, errors))
    except UnicodeDecodeError as error:
        before = _with_line_feeds(error.object[: error.start].decode(encoding, "replace"))
        message = f"this is not {error.encoding.upper()} text: byte 0x{error.object[error.start]:02x} cannot stand here"
        raise fail(message, place_at(path, before, len(before)), "save the file as UTF-8") from None


def _with_line_feeds(text: str) -> str:
    if "\r" not in text:
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_at(text: str, index: int) -> int:
    """Returns the number of the line that holds `text[index]`."""
    return text.count("\n", 0, index) + 1


def column_at(text: str, index: int) -> int:
    """Returns the column of `text[index]`."""
    return index - text.rfind("\n", 0, index)


def place_at(path: str, text: str, index: int, width: int = 1) -> Place:
    """Returns the place of `text[index]`, where `text` is the file from its start."""
    return Place(path, line_at(text, index), column_at(text, index), width)


def has_hidden_line_breaks(text: str) -> bool:
    """Whether the text has one of the three characters at which YAML ends a line, and editors do not."""
    return not text.isascii() and any(line_break in text for line_break in "\x85\u2028\u2029")
