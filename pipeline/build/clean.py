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
        shutil.rmtree(run.folder.bookkeeping())
        # The folder stays if it holds files of the user's.
        with suppress(OSError):
            os.rmdir(run.settings.out)
    return removed


def clean_keys(run: Run, keys: Collection[str | None]) -> list[str]:
    """Removes the outputs that the last run wrote for some dispatch keys. The next run finds them missing."""
    if not os.path.isdir(run.folder.bookkeeping()):
        return []
    with run.locked():
        owned = run.state.ownership.paths()
        return remove_outputs([path for key in keys for path in run.state.paths(key) if path in owned], run.folder)
