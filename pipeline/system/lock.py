"""A lock between processes. The kernel drops it with its process, so a killed run leaves none behind."""

import fcntl
import os
import time
from typing import Self


class FileLock:
    """Takes the lock on a file when it is made, waiting if need be, and holds it until it is closed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        #: Whether another process held the lock first.
        self.waited = False
        # `clean` removes the file and its folder while it holds the lock, and a removed file keeps no one out.
        while True:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
            self._wait_for_turn()
            if os.fstat(self._descriptor).st_nlink:
                break
            self.close()

    def _wait_for_turn(self) -> None:
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.waited = True
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)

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
        os.utime(self._descriptor)
        return os.fstat(self._descriptor).st_ctime_ns
