"""Waiting until an input is saved.

The system's notifications only wake us; `stat` decides. So a save by rename, a folder that git replaces, and a file
system that sends no notifications all work, the last after a pause.
"""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Generator
from contextlib import suppress

import watchfiles

#: Milliseconds without a notification after which a save counts as complete.
_QUIET = 4
#: Milliseconds between looks when no notification comes.
_POLL = 400
#: Seconds for which a missing or empty file is taken to be half saved.
_PATIENCE = 0.3

State = dict[str, tuple[int, ...] | None]


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def state_of(paths: Collection[str]) -> State:
    """A folder stands for the files in it, at any depth, without those that editors leave about."""
    files = [path for path in paths if not os.path.isdir(path)]
    for top in [path for path in paths if os.path.isdir(path)]:
        for folder, _, names in os.walk(top):
            files += [os.path.join(folder, n) for n in names if not n.startswith((".", "#")) and not n.endswith("~")]
    return {path: _stamp(path) for path in files}


class Saves:
    def __init__(self) -> None:
        self._folders: dict[str, int] = {}
        self._events: Generator[object, None, None] | None = None

    def close(self) -> None:
        if self._events is not None:
            self._events.close()
        self._events = None

    def wait(self, paths: Collection[str], before: State) -> None:
        """Returns once `paths` are no longer as they were `before`."""
        while (now := state_of(paths)) == before:
            self._sleep(now)
        # Generating from a file that is empty for a moment would remove its outputs, and then compile them all anew.
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline and any(s and s[0] and not (now.get(p) or [0])[0] for p, s in before.items()):
            time.sleep(0.01)
            now = state_of(paths)

    def _sleep(self, files: State) -> None:
        # A link's target is saved in its own folder.
        present = [path for path, stamp in files.items() if stamp]
        names = {
            os.path.dirname(place) for path in present for place in (os.path.abspath(path), os.path.realpath(path))
        }
        folders = {name: stamp[3] for name in names if (stamp := _stamp(name))}
        if not folders:
            time.sleep(_POLL / 4000)
            return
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
        with suppress(OSError, RuntimeError, StopIteration):
            next(self._events)
            return
        # A folder has gone, or the system allows no more watches.
        self.close()
        time.sleep(_POLL / 4000)
