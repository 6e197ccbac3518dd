"""The small files of an output folder's bookkeeping: a line with a checksum, and then a JSON object with a "format"."""

import json
from typing import Any, NamedTuple

from ..base import digest
from ..system.files import write_atomically


class Sealed(NamedTuple):
    """A file that was read. If it is missing, damaged or of another format, its document is empty."""

    document: dict[str, Any]
    is_damaged: bool = False


def read_sealed(path: str, format_version: int) -> Sealed:
    try:
        with open(path, "rb") as file:
            first_line, content = file.readline(), file.read()
    except (FileNotFoundError, NotADirectoryError):
        return Sealed({})
    except OSError:
        return Sealed({}, is_damaged=True)
    if first_line.strip() != digest.of_bytes(content).encode():
        return Sealed({}, is_damaged=True)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return Sealed({}, is_damaged=True)
    if not isinstance(document, dict) or document.get("format") != format_version:
        return Sealed({})
    return Sealed(document)


def write_sealed(path: str, format_version: int, document: dict[str, Any]) -> None:
    """Replaces the file in one step. The caller holds the folder's lock."""
    content = json.dumps({"format": format_version, **document}, separators=(",", ":"), check_circular=False).encode()
    write_atomically(path, f"{digest.of_bytes(content)}\n".encode() + content)
