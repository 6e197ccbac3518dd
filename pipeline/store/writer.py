"""Writes and removes the files of an output folder. The caller holds the folder's lock.

New contents are first written under `.opforge/stage`, and only then renamed into place. So no reader sees half a
file, and a full disk changes none of the outputs that were to be written together.
"""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from ..base.diagnostics import Place, fail
from ..system.files import read_if_present, write_atomically, write_new_file
from ..system.stamps import NO_STAMP, Stamp, stamp_of
from ..system.workers import parallel_map
from .folder import OutputFolder

#: Yields the path and the bytes of each output of a batch.
Batch = Iterable[tuple[str, bytes]]


class _Destination(NamedTuple):
    """A folder that outputs go to, and its twin in the stage."""

    folder: str
    staged: str
    exists: bool


class Staging:
    """A batch of outputs on their way into the folder. Use it in a `with` block: first `stage`, then `publish`."""

    def __init__(self, folder: OutputFolder) -> None:
        self._folder = folder
        self._stage = folder.bookkeeping("stage")
        self._destinations: dict[str, _Destination] = {}
        #: The destination and the file name of each output.
        self._places: dict[str, tuple[_Destination, str]] = {}
        #: The outputs whose bytes differ from those in the folder.
        self.changed: list[str] = []
        #: Those of them in whose place something stands already.
        self.replaced: list[str] = []
        #: The stamp of each output, which is final after `publish`.
        self.stamps: dict[str, Stamp] = {}

    def __enter__(self) -> Self:
        self._clear()
        os.mkdir(self._stage)
        return self

    def __exit__(self, *exception: object) -> None:
        self._clear()

    def _clear(self) -> None:
        if os.path.islink(self._stage) or os.path.isfile(self._stage):
            os.unlink(self._stage)
        elif os.path.exists(self._stage):
            shutil.rmtree(self._stage)

    def stage(
        self, paths: Iterable[str], batches: Sequence[Callable[[], Batch]], jobs: int, first: Callable[[], object]
    ) -> None:
        """Writes into the stage each output whose bytes differ from those of the file in its place.

        The batches together give the bytes of all the paths. `jobs` and `first` are as for `parallel_map`.
        """
        for path in paths:
            folder, _, name = location_of(path, self._folder).rpartition("/")
            self._places[path] = (self._destination(folder), name)
        for _, (changed, replaced, stamps) in parallel_map(self._stage_batch, batches, jobs, first):
            self.changed += changed
            self.replaced += replaced
            self.stamps.update(stamps)

    def _stage_batch(self, batch: Callable[[], Batch]) -> tuple[list[str], list[str], dict[str, Stamp]]:
        changed, replaced, stamps = [], [], {}
        for path, data in batch():
            destination, name = self._places[path]
            if destination.exists:
                # The stamp is taken first, so that an edit during the comparison shows in the next run.
                stamps[path] = stamp_of(f"{destination.folder}/{name}")
                if stamps[path] != NO_STAMP:
                    if holds(f"{destination.folder}/{name}", data):
                        continue
                    replaced.append(path)
            stamps[path] = write_new_file(f"{destination.staged}/{name}", data)
            changed.append(path)
        return changed, replaced, stamps

    def _destination(self, folder: str) -> _Destination:
        if folder not in self._destinations:
            staged = f"{self._stage}/{len(self._destinations)}"
            os.mkdir(staged)
            self._destinations[folder] = _Destination(folder, staged, os.path.lexists(folder))
        return self._destinations[folder]

    def publish(self) -> None:
        """Moves the staged files into place."""
        # A new folder is moved whole, which keeps its files' stamps and saves a cold run 7,000 renames and stats.
        moved_whole = {
            destination
            for destination in sorted(self._destinations.values())
            if not destination.exists and _move_folder(destination)
        }
        for path in self.changed:
            destination, name = self._places[path]
            if destination not in moved_whole:
                _move_file(f"{destination.staged}/{name}", f"{destination.folder}/{name}")
                self.stamps[path] = stamp_of(f"{destination.folder}/{name}")


def location_of(path: str, folder: OutputFolder) -> str:
    """Returns where an output goes. Raises Failure if that is outside the folder."""
    location = folder.locate_safely(path)
    if location is None:
        fix = "if a folder on the way is a symbolic link, replace it with a real one"
        raise fail(f"refusing to write '{path}', which leads outside the output folder", Place(folder.out), fix)
    return location


def holds(location: str, data: bytes) -> bool:
    """Whether a plain file with just these bytes stands there. Raises Failure if a folder does."""
    try:
        status = os.lstat(location)
    except (FileNotFoundError, NotADirectoryError):
        return False
    if stat.S_ISDIR(status.st_mode):
        raise fail("a folder stands where this output belongs", Place(location), "move it away")
    return stat.S_ISREG(status.st_mode) and status.st_size == len(data) and read_if_present(location) == data


def _move_folder(destination: _Destination) -> bool:
    """Returns whether the staged folder could take the destination's place. Otherwise an empty one is made there."""
    os.makedirs(os.path.dirname(destination.folder) or ".", exist_ok=True)
    try:
        os.rename(destination.staged, destination.folder)
    except OSError:
        os.makedirs(destination.folder, exist_ok=True)
        return False
    return True


def _move_file(staged: str, location: str) -> None:
    try:
        os.replace(staged, location)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # A side folder of the drop-in's may be on another file system.
        with open(staged, "rb") as file:
            write_atomically(location, file.read())


def remove_outputs(paths: Iterable[str], folder: OutputFolder) -> list[str]:
    """Removes our files, and the folders that this leaves empty. Returns the paths that existed."""
    removed = []
    for path in paths:
        location = folder.locate_safely(path)
        if location is None:
            continue
        if os.path.islink(location) or os.path.isfile(location):
            os.unlink(location)
            removed.append(path)
        # The folder that the user named stays, and for a side folder that is the path's first part.
        parents = path.count("/") - 1 if path.startswith("@") else path.count("/")
        with suppress(OSError):
            for _ in range(parents):
                location = os.path.dirname(location)
                # A killed run may have removed the inner folders already, or not made them yet.
                with suppress(FileNotFoundError):
                    os.rmdir(location)
    return removed
