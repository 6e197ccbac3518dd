"""One writer per output folder. The kernel drops the lock with its process, so a killed run leaves none behind."""

from __future__ import annotations

import fcntl
import os

from ..base.diagnostics import Place, fail
from .manifest import BOOKKEEPING


class Lock:
    def __init__(self, out: str) -> None:
        folder = os.path.join(out, BOOKKEEPING)
        if os.path.islink(folder):
            raise fail("this is a symbolic link, and opforge writes only inside the output folder", Place(folder))
        os.makedirs(folder, exist_ok=True)
        self._file = os.open(os.path.join(folder, "lock"), os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        self.waited = False
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.waited = True
            fcntl.flock(self._file, fcntl.LOCK_EX)

    def release(self) -> None:
        os.close(self._file)
