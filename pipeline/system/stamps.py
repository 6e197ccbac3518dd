"""Stamps: numbers that change whenever a file does. Wherever files have a change time, one costs only a `stat`."""

import os
from array import array
from collections.abc import Sequence
from operator import attrgetter
from stat import S_ISREG

from ..base import digest

Stamp = int
#: The stamp of a file that does not exist, or whose state is not known.
NO_STAMP: Stamp = 0
#: File times advance in ticks of at most this length, and so may lag the clock.
TICK_NS = 10_000_000
#: Below this many paths, another process costs more than it saves.
_MANY_PATHS = 2_000

# No program can set a change time, so a stamp also shows an edit that keeps the size and the modification time.
_stamped_fields = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
#: On Windows, `st_ctime` is the time of creation, and any program can set the other times. Stamps read the file there.
_HAS_CHANGE_TIME = os.name == "posix"


def stamp_of_status(status: os.stat_result) -> Stamp:
    return hash(_stamped_fields(status))


def stamp_of_written(descriptor: int, data: bytes) -> Stamp:
    """Returns the stamp of an open file that has just been given these bytes."""
    return stamp_of_status(os.fstat(descriptor)) if _HAS_CHANGE_TIME else _stamp_of_content(data)


def _stamp_of_content(data: bytes) -> Stamp:
    return hash(int(digest.of_bytes(data), 16))


def stamp_of(path: str, *, follow_symlinks: bool = False) -> Stamp:
    try:
        status = os.stat(path, follow_symlinks=follow_symlinks)
        if _HAS_CHANGE_TIME or not S_ISREG(status.st_mode):
            return stamp_of_status(status)
        with open(path, "rb", buffering=0) as file:
            return _stamp_of_content(file.read())
    except (OSError, ValueError):
        return NO_STAMP


def stamps_in(folder: str, paths: Sequence[str], jobs: int) -> Sequence[Stamp]:
    """Returns the stamp of each path, which is absolute or relative to the folder, as an array.

    If `jobs` allows, a second process takes half of a long list, which saves a quarter of a run with nothing to do.
    That does not use `workers`, whose imports would cost as much as the process saves.
    """
    if jobs < 2 or len(paths) < _MANY_PATHS or not hasattr(os, "fork"):
        return _take_stamps(folder, paths)
    first_half, second_half = paths[: len(paths) // 2], paths[len(paths) // 2 :]
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = None
    if child == 0:
        try:
            os.close(reading)
            with open(writing, "wb") as pipe:
                pipe.write(_take_stamps(folder, second_half))
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        stamps = _take_stamps(folder, first_half)
        received = pipe.read()
    if child is not None:
        os.waitpid(child, 0)
    if len(received) == len(second_half) * stamps.itemsize:
        return stamps + array("q", received)
    # The child could not start, or it was killed.
    return stamps + _take_stamps(folder, second_half)


def stamps_of_targets(folder: str, paths: Sequence[str]) -> list[Stamp]:
    """As `stamps_in`, but a symbolic link has the stamp of the file that it leads to."""
    return _take_stamps(folder, paths, follow_symlinks=True).tolist()


def _take_stamps(folder: str, paths: Sequence[str], *, follow_symlinks: bool = False) -> "array[Stamp]":
    """This is most of a run with nothing to do, so the folder is resolved once, and the loop calls no helper."""
    if not _HAS_CHANGE_TIME:
        return array("q", [stamp_of(os.path.join(folder, path), follow_symlinks=follow_symlinks) for path in paths])
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError:
        return array("q", [NO_STAMP] * len(paths))
    stamps = []
    stat = os.stat if follow_symlinks else os.lstat
    for path in paths:
        try:
            stamps.append(hash(_stamped_fields(stat(path, dir_fd=descriptor))))
        except (OSError, ValueError):
            stamps.append(NO_STAMP)
    os.close(descriptor)
    return array("q", stamps)
