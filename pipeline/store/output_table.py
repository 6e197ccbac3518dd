"""The outputs that a manifest lists, as three columns in order of path.

An edit looks up a few rows by bisection, and the columns are read and written in bulk. With a dictionary entry for each
output instead, this list took a quarter of a rename at ten times ATen's size.

The encoding is the number of rows in 8 bytes, the stamps in 8 bytes each, the groups in 2 bytes each, and then the
paths with NUL between them. Stamps hold only on this machine, so they are in its byte order.
"""

import os
from array import array
from bisect import bisect_left

from ..system.stamps import NO_STAMP

_COUNT_BYTES = 8


class OutputTable:
    """For each output, its path, the number of its group, and its stamp."""

    def __init__(self) -> None:
        self.paths: list[str] = []
        self.groups = array("H")
        self.stamps = array("q")

    @classmethod
    def decode(cls, data: bytes) -> "OutputTable":
        """Raises ValueError if the data is no table."""
        table = cls()
        count = int.from_bytes(data[:_COUNT_BYTES])
        groups_start = _COUNT_BYTES + count * table.stamps.itemsize
        paths_start = groups_start + count * table.groups.itemsize
        table.stamps.frombytes(data[_COUNT_BYTES:groups_start])
        table.groups.frombytes(data[groups_start:paths_start])
        table.paths = os.fsdecode(data[paths_start:]).split("\0") if count else []
        if not count == len(table.paths) == len(table.groups) == len(table.stamps):
            raise ValueError("the columns differ in length")
        return table

    def encode(self) -> bytes:
        count = len(self.paths).to_bytes(_COUNT_BYTES)
        return b"".join([count, self.stamps, self.groups, os.fsencode("\0".join(self.paths))])

    def find(self, path: str) -> int | None:
        """Returns the number of a path's row, or None if it has none."""
        row = bisect_left(self.paths, path)
        return row if row < len(self.paths) and self.paths[row] == path else None

    def insert(self, path: str, group: int) -> None:
        """Adds a path that has no row yet, with no stamp."""
        row = bisect_left(self.paths, path)
        self.paths.insert(row, path)
        self.groups.insert(row, group)
        self.stamps.insert(row, NO_STAMP)

    def delete(self, row: int) -> None:
        del self.paths[row], self.groups[row], self.stamps[row]
