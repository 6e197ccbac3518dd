"""What a run knows about its part of an output folder: its manifest, and the files that it owns there."""

from collections.abc import Collection, Container, Sequence
from functools import cached_property

from ..base import digest
from ..system.stamps import NO_STAMP, Stamp
from .folder import OutputFolder
from .manifest import Manifest
from .ownership import Ownership


class FolderState:
    """The state of one scope, as it was read. Reading needs no lock, and nothing here writes."""

    def __init__(self, folder: OutputFolder, scope: str, owners: Sequence[str]) -> None:
        self.folder = folder
        self.scope = scope
        self._owners = owners
        self.manifest = Manifest(folder, scope)

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership(self.folder)

    def reread_ownership(self) -> None:
        """Runs of other scopes share the list of owned files, so it is read anew whenever the lock is taken."""
        self.__dict__.pop("ownership", None)

    def is_fresh(self, fingerprint: digest.Digest) -> bool:
        """Whether the folder is just as the inputs with this fingerprint would leave it."""
        if self.manifest.fingerprint != fingerprint:
            return False
        return self.ownership.is_saved and not self.leftovers() and not self.touched(self.keys())

    def keys(self) -> set[str | None]:
        """Returns the dispatch keys that have outputs, with None for the outputs that belong to no key."""
        return {group.key for group, stamps in self.manifest.groups.items() if stamps}

    def paths(self, key: str | None) -> list[str]:
        return [path for stamps in self._groups_of([key]) for path in stamps]

    def unwritten(self, keys: Collection[str | None]) -> list[str]:
        """Returns the outputs of the keys that are planned, and not written yet."""
        return [path for stamps in self._groups_of(keys) for path, stamp in stamps.items() if stamp == NO_STAMP]

    def touched(self, keys: Collection[str | None], without: Container[str] = ()) -> list[str]:
        """Returns the outputs of the keys that are not written yet, or that were changed or removed since."""
        stamps = {
            path: stamp for group in self._groups_of(keys) for path, stamp in group.items() if path not in without
        }
        return self.folder.touched(stamps)

    def lists(self, path: str) -> bool:
        return any(path in stamps for stamps in self.manifest.groups.values())

    def _groups_of(self, keys: Collection[str | None]) -> list[dict[str, Stamp]]:
        return [stamps for group, stamps in self.manifest.groups.items() if group.key in keys]

    def leftovers(self) -> list[str]:
        """Returns the files that this scope owns and no longer produces."""
        paths = self.ownership.paths(self._owners)
        for stamps in self.manifest.groups.values():
            paths.difference_update(stamps)
        return sorted(paths)
