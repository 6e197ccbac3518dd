"""Which files in an output folder are ours. opforge removes no others.

`.opforge/owned` is a sealed file with the document `{"format": 1, "steps": {owner: [path, ...]}}`. An owner is one of
torchgen's steps, or a backend that `backend-stubs` writes, so that runs for different owners may share a folder. A path
enters the file before its output is written, so a killed run leaves no file that the next one does not know.

If the file is lost or damaged, the manifests say what is ours: today's, and the `manifest` of format 1, whose document
is `{"format": 1, "steps": {owner: {"paths": [...]}}}`.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress

from ..system.stamps import stamp_of
from . import manifest
from .folder import OutputFolder
from .sealed import read_sealed, write_sealed

FILE_NAME = "owned"
_FORMAT = 1
_OLD_MANIFEST = "manifest"


class Ownership:
    """The paths of our files, by their owner."""

    def __init__(self, folder: OutputFolder) -> None:
        self._folder = folder
        self.path = folder.bookkeeping(FILE_NAME)
        #: The stamp of its file when it was read or saved.
        self.stamp = stamp_of(self.path)
        sealed = read_sealed(self.path, _FORMAT)
        self.was_damaged = sealed.is_damaged
        self._paths: dict[str, set[str]] = {}
        #: Whether the file says what this object does.
        self.is_saved = self._add_lists(sealed.document.get("steps"))
        if not self.is_saved:
            self._recover()

    def paths(self, owners: Iterable[str] | None = None) -> set[str]:
        """Returns the paths of the given owners, or of all."""
        if owners is None:
            owners = self._paths
        return set().union(*[self._paths.get(owner, ()) for owner in owners])

    def add(self, owner: str, paths: Collection[str]) -> None:
        owned = self._paths.setdefault(owner, set())
        if not owned.issuperset(paths):
            owned.update(paths)
            self.is_saved = False

    def add_written(self, outputs: manifest.Manifest) -> None:
        """Adds the outputs of a manifest that have been written."""
        unwritten = outputs.unwritten()
        for group, paths in outputs.paths_by_group().items():
            self.add(group.owner, set(paths).difference(unwritten))

    def remove(self, paths: Collection[str]) -> None:
        for owned in self._paths.values():
            if not owned.isdisjoint(paths):
                owned.difference_update(paths)
                self.is_saved = False

    def save(self) -> None:
        """The caller holds the folder's lock."""
        if not self.is_saved:
            lists = {owner: sorted(paths) for owner, paths in self._paths.items()}
            write_sealed(self.path, _FORMAT, {"steps": lists})
            self.stamp = stamp_of(self.path)
            # The file now lists all that the old manifest does, and the old manifest would only go out of date.
            with suppress(FileNotFoundError):
                os.unlink(self._folder.bookkeeping(_OLD_MANIFEST))
            self.is_saved = True

    def _add_lists(self, lists: object) -> bool:
        """Adds the paths of a mapping from owners to lists. Returns whether it is such a mapping."""
        if not isinstance(lists, dict) or not all(isinstance(paths, list) for paths in lists.values()):
            return False
        for owner, paths in lists.items():
            self._paths.setdefault(owner, set()).update(map(str, paths))
        return True

    def _recover(self) -> None:
        old_steps = read_sealed(self._folder.bookkeeping(_OLD_MANIFEST), _FORMAT).document.get("steps")
        if isinstance(old_steps, dict):
            self._add_lists({owner: step.get("paths") for owner, step in old_steps.items() if isinstance(step, dict)})
        for scope in manifest.scopes_in(self._folder):
            self.add_written(manifest.Manifest(self._folder, scope))
