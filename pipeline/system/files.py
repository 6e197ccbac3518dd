"""Reading a file within the size limit, and writing one so that no reader sees half of it."""

import os
from _thread import get_native_id
from contextlib import suppress

from ..base.diagnostics import Place, fail
from ..base.limits import MAX_FILE_BYTES
from .stamps import Stamp, stamp_of_written

#: Creating a file anew never follows a symbolic link. Only Windows has a text mode to turn off.
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def read_file(path: str) -> bytes:
    """Returns the bytes of one of the user's files. Raises Failure if it cannot be read, or is too large."""
    try:
        with open(path, "rb") as file:
            # A device or a pipe has no size to ask for, so the limit is found by reading one byte past it.
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise fail(f"cannot read this file: {error.strerror}", Place(path)) from None
    if len(data) > MAX_FILE_BYTES:
        raise fail(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB", Place(path))
    return data


def write_new_file(path: str, data: bytes, mode: int = 0o666) -> Stamp:
    """Creates a file in place of whatever a killed process has left there, and returns its stamp."""
    try:
        descriptor = os.open(path, _CREATE, mode)
    except FileExistsError:
        os.unlink(path)
        descriptor = os.open(path, _CREATE, mode)
    try:
        # File objects would double the time of 7,000 small files, which is a fifth of a run on a restored cache.
        written = os.write(descriptor, data)
        while written < len(data):
            written += os.write(descriptor, data[written:])
        return stamp_of_written(descriptor, data)
    finally:
        os.close(descriptor)


def write_atomically(path: str | os.PathLike[str], data: bytes, mode: int = 0o666) -> None:
    """Replaces a file in one step, so that a reader or a killed run finds either its old bytes or the new ones."""
    draft = f"{os.fspath(path)}.{get_native_id()}.new"
    try:
        write_new_file(draft, data, mode)
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


def write_if_changed(path: str | os.PathLike[str], data: bytes, mode: int = 0o666) -> None:
    """Writes a file atomically and makes its folder. A file that has these bytes already keeps its time."""
    if read_if_present(path) != data:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        write_atomically(path, data, mode)


def read_if_present(path: str | os.PathLike[str]) -> bytes | None:
    """Returns the bytes of a file that opforge can write again, or None if it cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return None
