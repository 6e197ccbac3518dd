"""The contents of the files that compilers read, during one build."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..base import digest
from ..base.digest import Digest
from ..system.stamps import NO_STAMP, Stamp, stamp_of_status, stamps_of_targets


class CompilerInputs:
    """Reads each file once in a build. Contents decide what is up to date, so no way of replacing a file hides it."""

    def __init__(self, working_folder: Path, started_ns: int, planned: Mapping[str, bytes | None] = {}) -> None:
        """`started_ns` is a change time that is later than that of any edit before the build.

        `planned` has, by their real paths, files that are to be taken as written already, or with None as removed.
        """
        self._planned = planned
        self._folder = str(working_folder)
        self._started_ns = started_ns
        self._digests: dict[str, Digest] = {}
        #: A file that is missing, or was saved during the build, has NO_STAMP.
        self._stamps: dict[str, Stamp] = {}

    def read(self, name: str) -> bytes | None:
        """Returns the bytes of a file, or None if it cannot be read."""
        try:
            with open(os.path.join(self._folder, name), "rb", buffering=0) as file:
                status, content = os.fstat(file.fileno()), file.read()
            # A change time in the future comes from another clock, and says nothing.
            is_recent = self._started_ns <= status.st_ctime_ns <= time.time_ns()
            stamp = NO_STAMP if is_recent else stamp_of_status(status)
        except OSError:
            stamp, content = NO_STAMP, None
        if self._planned:
            content = self._planned.get(os.path.realpath(os.path.join(self._folder, name)), content)
        self._stamps.setdefault(name, stamp)
        self._digests.setdefault(name, "missing" if content is None else digest.of_bytes(content))
        return content

    def digest_of(self, name: str) -> Digest:
        if name not in self._digests:
            self.read(name)
        return self._digests[name]

    def digest_of_all(self, names: Iterable[str]) -> Digest:
        return digest.of_text(" ".join(map(self.digest_of, names)))

    def have_stood_still(self, names: Sequence[str]) -> bool:
        """Whether no file has changed since the build began, so that a compiler has read just what `digest_of` did."""
        self.digest_of_all(names)
        stamps = [self._stamps[name] for name in names]
        return NO_STAMP not in stamps and stamps == stamps_of_targets(self._folder, names)
