"""Removes what opforge wrote in an output folder, and nothing else."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress

from ..store.writer import remove_outputs
from .run import Run


def clean(run: Run) -> list[str]:
    """Removes the files of every owner, and the bookkeeping. Returns the outputs that existed."""
    if not os.path.isdir(run.folder.bookkeeping()):
        return []
    with run.locked():
        removed = remove_outputs(sorted(run.state.ownership.paths()), run.folder)
        lock = run.folder.lock_path()
        for item in os.scandir(run.folder.bookkeeping()):
            if item.is_dir(follow_symlinks=False):
                shutil.rmtree(item)
            elif item.path != lock:
                os.unlink(item)
        is_lock_removed = _try_to_remove(lock)
    # Windows removes a file only once no process has it open, so there this cannot take the lock of another run.
    if not is_lock_removed:
        _try_to_remove(lock)
    # The folders stay if they hold files of the user's, or of a run that has started since.
    with suppress(OSError):
        os.rmdir(run.folder.bookkeeping())
        os.rmdir(run.settings.out)
    return removed


def _try_to_remove(path: str) -> bool:
    try:
        os.unlink(path)
    except OSError:
        return False
    return True


def clean_keys(run: Run, keys: Collection[str | None]) -> list[str]:
    """Removes the outputs that the last run wrote for some dispatch keys. The next run finds them missing."""
    if not os.path.isdir(run.folder.bookkeeping()):
        return []
    with run.locked():
        owned = run.state.ownership.paths()
        return remove_outputs([path for key in keys for path in run.state.paths(key) if path in owned], run.folder)
