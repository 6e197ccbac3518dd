"""A lock between processes. The kernel drops it with its process, so a killed run leaves none behind."""

import errno
import os
import time
from typing import Self


class FileLock:
    """Takes the lock on a file when it is made, waiting if need be, and holds it until it is closed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        #: Whether another process held the lock first.
        self.waited = False
        self._path = path
        if os.path.islink(path):
            raise OSError(errno.ELOOP, "this is a symbolic link", os.fspath(path))
        # `clean` removes the file while it holds the lock, and a removed file keeps no one out.
        while True:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
            self._wait_for_turn()
            if os.fstat(self._descriptor).st_nlink:
                break
            self.close()

    def _wait_for_turn(self) -> None:
        # The import is slow, and a run with nothing to do takes no lock.
        from filelock import lock_descriptor

        if not lock_descriptor(self._descriptor, blocking=False):
            self.waited = True
            lock_descriptor(self._descriptor, poll_interval=0.005)

    def fileno(self) -> int:
        """Returns the descriptor. A child process that inherits it keeps the lock alive."""
        return self._descriptor

    def close(self) -> None:
        os.close(self._descriptor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def wait_for_next_tick(self) -> int:
        """Returns the time of the lock's file system once its clock has advanced, or after two seconds.

        File times advance in ticks, so an edit within the tick of our own write would not change the file's stamp.
        """
        start = self._file_system_time()
        for attempt in range(12):
            if self._file_system_time() > start:
                break
            time.sleep(0.0005 * 2**attempt)
        return self._file_system_time()

    def _file_system_time(self) -> int:
        os.utime(self._path)
        return os.stat(self._path).st_mtime_ns
