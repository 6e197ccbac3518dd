"""The versions of generated headers, divided. Each is divided once, for all the compilers of a build."""

from ..base import digest
from . import storage
from .declarations import Declaration, Header, divide


def divided(header: str, version: digest.Digest, content: bytes | None = None) -> Header | None:
    """Returns None if `content` is not given, and that version of the header is not remembered."""
    path = storage.stored_path(header, f"{version}.divided")
    stored = storage.read_value(path)
    if stored is not None:
        declarations, skeleton, text_lines = stored
        return Header(list(map(Declaration._make, declarations)), skeleton, text_lines)
    if content is None:
        content = storage.recall_header(header, version)
    if content is None:
        return None
    result = divide(content)
    storage.write_value(path, (list(map(tuple, result.declarations)), result.skeleton, result.text_lines))
    return result
