"""Stamps: numbers that change whenever a file does, and cost one `stat` to take."""

import os
from collections.abc import Iterable, Sequence
from operator import attrgetter

Stamp = int
#: The stamp of a file that does not exist, or whose state is not known.
NO_STAMP: Stamp = 0
#: Below this many paths, another process costs more than it saves.
_MANY_PATHS = 2_000

# No program can set a change time, so a stamp also shows an edit that keeps the size and the modification time.
_stamped_fields = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


def stamp_of_status(status: os.stat_result) -> Stamp:
    return hash(_stamped_fields(status))


def stamp_of(path: str, *, follow_symlinks: bool = False) -> Stamp:
    try:
        return stamp_of_status(os.stat(path, follow_symlinks=follow_symlinks))
    except (OSError, ValueError):
        return NO_STAMP


def stamps_in(folder: str, paths: Iterable[str]) -> list[Stamp]:
    """Returns the stamp of each path, which is absolute or relative to the folder.

    This is most of a run with nothing to do, so the folder is resolved once and the loop makes no call of its own.
    """
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError:
        return [NO_STAMP for _ in paths]
    stamps = []
    for path in paths:
        try:
            stamps.append(hash(_stamped_fields(os.lstat(path, dir_fd=descriptor))))
        except (OSError, ValueError):
            stamps.append(NO_STAMP)
    os.close(descriptor)
    return stamps


def sum_of_stamps_in(folder: str, paths: Sequence[str]) -> int:
    """Returns the sum of `stamps_in`. A second process takes half of a long list, which saves a quarter of a no-op.

    It does not use `workers`, whose imports would cost as much as that process saves. Raises OSError if that
    process cannot be started.
    """
    if len(paths) < _MANY_PATHS:
        return sum(stamps_in(folder, paths))
    first_half, second_half = paths[: len(paths) // 2], paths[len(paths) // 2 :]
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.write(writing, str(sum(stamps_in(folder, second_half))).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        total = sum(stamps_in(folder, first_half)) + int(pipe.read() or NO_STAMP)
    os.waitpid(child, 0)
    return total
