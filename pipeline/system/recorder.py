"""The one list of a run's inputs: every file that it read, folder that it listed, and path or package that it sought.

The fingerprint, the depfile and `watch` all come from this list, so an input cannot be known to one and not another.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from ..base import digest
from .files import read_file
from .observations import CONTENT, LISTING, PACKAGE, PRESENCE, Observation, listing_of, package_folder, presence_of
from .stamps import NO_STAMP, Stamp, stamp_of


def is_not_editor_litter(name: str) -> bool:
    """Whether a name is something else than a hidden file, a backup or an auto-save."""
    return not name.startswith((".", "#")) and not name.endswith("~") and name != "__pycache__"


class Recorder:
    """Looks at the file system for a run, and remembers what it saw."""

    def __init__(self) -> None:
        #: The bytes of each file that was read. No file is read twice, so a run sees one version of each.
        self.files: dict[str, bytes] = {}
        self._stamps: dict[str, Stamp] = {}
        self._observations: dict[tuple[str, str], str] = {}
        #: For each listed folder, the filter and the names that passed it, or None if it could not be listed.
        self._listings: dict[str, tuple[Callable[[str], bool], list[str] | None]] = {}

    def copy(self) -> Recorder:
        other = Recorder()
        other.files.update(self.files)
        other._stamps.update(self._stamps)
        other._observations.update(self._observations)
        other._listings.update(self._listings)
        return other

    def read(self, path: str) -> bytes:
        """Returns the bytes of a file. Raises Failure if it cannot be read."""
        if path not in self.files:
            self.follow(path)
            self.files[path] = read_file(path)
            self._observations[CONTENT, path] = digest.of_bytes(self.files[path])
        return self.files[path]

    def follow(self, path: str) -> None:
        """Records a file that another program is about to read for this run."""
        # The stamp is taken before the file is read, so that a save in between counts as a change.
        self._stamps.setdefault(path, stamp_of(path, follow_symlinks=True))

    def is_file(self, path: str) -> bool:
        return self._observations.setdefault((PRESENCE, path), presence_of(path)) == "file"

    def is_folder(self, path: str) -> bool:
        return self._observations.setdefault((PRESENCE, path), presence_of(path)) == "folder"

    def find_package(self, name: str) -> str | None:
        """Returns the folder of an installed package, or None if there is none."""
        return self._observations.setdefault((PACKAGE, name), package_folder(name)) or None

    def list_folder(self, folder: str, wanted: Callable[[str], bool] = is_not_editor_litter) -> list[str]:
        """Returns the wanted names in a folder, sorted. Raises OSError if it cannot be listed."""
        self._listings[folder] = (wanted, None)
        all_names = os.listdir(folder)
        self._observations[LISTING, folder] = listing_of(all_names)
        names = sorted(filter(wanted, all_names))
        self._listings[folder] = (wanted, names)
        return names

    def observations(self) -> list[Observation]:
        return [(kind, subject, seen) for (kind, subject), seen in self._observations.items()]

    def ingredients(self) -> Iterator[digest.Ingredient]:
        """Yields what was seen. A listing counts only through the paths in it that were then probed or read."""
        for kind, subject, seen in self.observations():
            if kind != LISTING:
                yield f"{kind} {subject}", seen

    def _probes(self) -> dict[str, str]:
        return {path: seen for kind, path, seen in self.observations() if kind == PRESENCE}

    def existing_paths(self) -> list[str]:
        """Returns the files that were read, and the folders that stand for the files that may be added to them."""
        folders = [folder for folder, (_, names) in self._listings.items() if names is not None]
        return [*self.files, *folders]

    def paths(self) -> list[str]:
        """Returns every path that was looked at, whether or not it exists."""
        return [*self._stamps, *self._probes(), *self._listings]

    def has_changed(self) -> bool:
        """Whether a run that started now would see anything else."""
        if any(stamp_of(path, follow_symlinks=True) != stamp for path, stamp in self._stamps.items()):
            return True
        if any(presence_of(path) != seen for path, seen in self._probes().items()):
            return True
        return any(_names_in(folder, wanted) != names for folder, (wanted, names) in self._listings.items())

    def has_vanished_file(self) -> bool:
        """Whether a file that had content is now missing or empty, as it is for a moment while an editor saves it."""
        for path, stamp in self._stamps.items():
            had_content = stamp != NO_STAMP and self.files.get(path) != b""
            if had_content and not _size_of(path):
                return True
        return False


def _names_in(folder: str, wanted: Callable[[str], bool]) -> list[str] | None:
    try:
        return sorted(filter(wanted, os.listdir(folder)))
    except OSError:
        return None


def _size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
