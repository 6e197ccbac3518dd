"""A file that a run has read."""

from typing import NamedTuple

from .text import decode


class InputFile(NamedTuple):
    """Hashing and parsing use these same bytes, so a file that is saved during a run is a change for the next run."""

    path: str
    data: bytes

    def text(self) -> str:
        return decode(self.path, self.data)
