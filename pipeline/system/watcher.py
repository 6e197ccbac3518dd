"""Waiting until one of a run's inputs is saved.

The system's notifications only wake us, and `stat` decides. So a save by rename, a folder that git replaces, and a file
system that sends no notifications all work, the last of them after a pause.
"""

import os
import time
from collections.abc import Generator
from contextlib import suppress

import watchfiles

from .recorder import Recorder

#: The milliseconds without a notification after which a save counts as complete.
_QUIET = 4
#: The milliseconds between two looks when no notification comes.
_POLL = 400
#: The seconds for which a missing or empty file is taken to be half saved.
_PATIENCE = 0.3


class Watcher:
    """Keeps its subscription from one wait to the next, for as long as the inputs are in the same folders."""

    def __init__(self) -> None:
        #: The inode of each watched folder, which tells a folder from one that has replaced it.
        self._folders: dict[str, int] = {}
        self._events: Generator[object, None, None] | None = None

    def close(self) -> None:
        if self._events is not None:
            self._events.close()
        self._events = None

    def wait_for_change(self, inputs: Recorder) -> None:
        """Returns once the file system is no longer as the recorder saw it."""
        while not inputs.has_changed():
            self._sleep(_folders_of(inputs))
        # Generating from a file that is empty for a moment would remove its outputs, and then compile them all anew.
        deadline = time.monotonic() + _PATIENCE
        while inputs.has_vanished_file() and time.monotonic() < deadline:
            time.sleep(0.01)

    def _sleep(self, folders: dict[str, int]) -> None:
        """Sleeps until a notification comes from one of the folders, or until it is time to look anyway."""
        if self._events is None or folders != self._folders:
            self.close()
            self._folders = folders
            self._events = watchfiles.watch(
                *folders,
                watch_filter=None,
                debounce=50,
                step=_QUIET,
                rust_timeout=_POLL,
                yield_on_timeout=True,
                recursive=False,
            )
        try:
            next(self._events)
        except (OSError, RuntimeError, StopIteration):
            # A folder has gone, or the system allows no more watches.
            self.close()
            time.sleep(0.1)


def _folders_of(inputs: Recorder) -> dict[str, int]:
    """Returns the folders in which the existing inputs are saved. The others are found by polling."""
    names = set()
    for path in inputs.paths():
        if os.path.isdir(path):
            names.add(os.path.realpath(path))
        elif os.path.exists(path):
            # A link is replaced in its own folder, and its target is saved in the target's.
            names.add(os.path.dirname(os.path.abspath(path)))
            names.add(os.path.dirname(os.path.realpath(path)))
    folders = {}
    for name in names:
        with suppress(OSError):
            folders[name] = os.stat(name).st_ino
    return folders
