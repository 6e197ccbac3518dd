"""Which headers are generated, and the folder beside them that remembers their earlier versions.

Everything here can be lost, and then costs a compile. Values are stored with `marshal`, because importing `json` would
take a fifth of the time in which the launcher keeps an object.
"""

import marshal
import os
from contextlib import suppress
from functools import cache
from typing import Any

from ..base import digest
from ..system.files import read_if_present, write_atomically
from ..system.paths import BOOKKEEPING

#: Of the files that are this large, only the newest are kept. A new method adds about ten, of 5 MB in all.
_LARGE_FILE, _MOST_LARGE_FILES = 50_000, 200


def is_output_folder(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, BOOKKEEPING, "owned"))


@cache
def _output_folder_of(folder: str) -> str | None:
    if os.path.basename(folder) == BOOKKEEPING:
        return None
    if is_output_folder(folder):
        return folder
    parent = os.path.dirname(folder)
    return None if parent == folder else _output_folder_of(parent)


@cache
def _holds_outputs(folder: str) -> bool:
    """An output folder may also hold other things, such as a whole virtual environment."""
    out = _output_folder_of(folder)
    # store/ownership.py lists the outputs as JSON strings, relative to the output folder.
    return out is not None and (folder == out or os.fsencode(f'"{folder[len(out) + 1 :]}/') in _list_of_outputs(out))


@cache
def _list_of_outputs(out: str) -> bytes:
    return read_if_present(os.path.join(out, BOOKKEEPING, "owned")) or b""


_real_folder = cache(os.path.realpath)


def forget_folders() -> None:
    """A long-running process calls this before each build, since folders and links come and go."""
    for function in (_output_folder_of, _holds_outputs, _list_of_outputs, _real_folder):
        function.cache_clear()


def generated_header(path: str) -> str | None:
    """Returns the real path of a header in an output folder, or None for any other file. `path` is absolute."""
    folder, _, name = path.rpartition("/")
    folder = _real_folder(folder)
    return f"{folder}/{name}" if name.endswith(".h") and _holds_outputs(folder) else None


def stored_path(header: str, name: str) -> str:
    """Returns the path of a file that is stored for the output folder of a generated header."""
    return f"{_output_folder_of(os.path.dirname(header))}/{BOOKKEEPING}/headers/{name}"


def remember_header(header: str, content: bytes) -> None:
    """Stores a version of a generated header, so that a later one can be compared with it."""
    path = stored_path(header, digest.of_bytes(content))
    if not os.path.exists(path):
        _store(path, content)


def recall_header(header: str, version: digest.Digest) -> bytes | None:
    content = read_if_present(stored_path(header, version))
    return content if content is not None and digest.of_bytes(content) == version else None


def write_value(path: str, value: Any) -> None:
    content = marshal.dumps(value)
    _store(path, _seal_of(content) + content)


def read_value(path: str) -> Any:
    """Returns None if the file is missing or damaged, or was written by other code."""
    seal, separator, content = (read_if_present(path) or b"").partition(b"\n")
    return marshal.loads(content) if seal + separator == _seal_of(content) else None


def _seal_of(content: bytes) -> bytes:
    return f"{_code_digest()} {digest.of_bytes(content)}\n".encode()


@cache
def _code_digest() -> digest.Digest:
    folder = os.path.dirname(__file__)
    names = sorted(name for name in os.listdir(folder) if name.endswith(".py"))
    return digest.of_bytes(b"".join(read_if_present(os.path.join(folder, name)) or b"" for name in names))


def _store(path: str, content: bytes) -> None:
    folder = os.path.dirname(path) or os.curdir
    with suppress(OSError):
        os.makedirs(folder, exist_ok=True)
        write_atomically(path, content)
        if len(content) > _LARGE_FILE and folder.endswith(f"/{BOOKKEEPING}/headers"):
            large = [entry for entry in os.scandir(folder) if entry.stat().st_size > _LARGE_FILE]
            for entry in sorted(large, key=lambda entry: entry.stat().st_mtime_ns)[:-_MOST_LARGE_FILES]:
                os.unlink(entry.path)
