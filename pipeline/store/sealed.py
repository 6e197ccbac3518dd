"""The files of an output folder's bookkeeping: a line with a checksum, and then a JSON object with a "format".

The object stands on one line. An attachment of any bytes may follow on the next, and the checksum covers it too.
"""

import json
from typing import Any, NamedTuple

from ..base import digest
from ..system.files import write_atomically


class Sealed(NamedTuple):
    """A file that was read. If it is missing, damaged or of another format, its document is empty."""

    document: dict[str, Any]
    attachment: bytes = b""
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
    line, _, attachment = content.partition(b"\n")
    try:
        document = json.loads(line)
    except (ValueError, RecursionError):
        return Sealed({}, is_damaged=True)
    if not isinstance(document, dict) or document.get("format") != format_version:
        return Sealed({})
    return Sealed(document, attachment)


def write_sealed(path: str, format_version: int, document: dict[str, Any], attachment: bytes = b"") -> None:
    """Replaces the file in one step. The caller holds the folder's lock."""
    content = json.dumps({"format": format_version, **document}, separators=(",", ":"), check_circular=False).encode()
    if attachment:
        content += b"\n" + attachment
    write_atomically(path, f"{digest.of_bytes(content)}\n".encode() + content)
