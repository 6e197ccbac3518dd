"""The extracts of an output folder's large outputs, in `.opforge/extracts-<scope>/`.

Each is a sealed file that is named by a digest of its output's path. Its document is `{"format": 1, "path": path}`, and
its attachment is the extract (see link/extract.py). Losing one costs only time. The caller holds the folder's lock.
"""

import os
import shutil
from contextlib import suppress

from ..base import digest
from .folder import OutputFolder
from .sealed import read_sealed, write_sealed

_FORMAT = 1


class StoredExtracts:
    """Reads and writes one scope's extracts."""

    def __init__(self, folder: OutputFolder, scope: str) -> None:
        self._folder = folder.bookkeeping(f"extracts-{scope}")

    def has(self, path: str) -> bool:
        return os.path.exists(self._file_of(path))

    def load(self, path: str) -> bytes:
        """Returns the encoded extract of an output, or nothing if there is no sound one."""
        sealed = read_sealed(self._file_of(path), _FORMAT)
        return sealed.attachment if sealed.document.get("path") == path else b""

    def save(self, path: str, extract: bytes) -> None:
        # Nothing is written through a link, which could lead out of the output folder.
        if not os.path.islink(self._folder):
            with suppress(OSError):
                os.makedirs(self._folder, exist_ok=True)
                write_sealed(self._file_of(path), _FORMAT, {"path": path}, extract)

    def discard_all(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _file_of(self, path: str) -> str:
        return os.path.join(self._folder, digest.of_text(path))
