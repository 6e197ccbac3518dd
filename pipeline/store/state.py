"""What a run knows about its part of an output folder: its manifest, and the files that it owns there."""

from collections.abc import Collection, Sequence
from functools import cached_property

from ..base import digest
from ..system.stamps import NO_STAMP, Stamp, stamp_of
from .folder import OutputFolder
from .manifest import Manifest
from .ownership import FILE_NAME, Ownership


class FolderState:
    """The state of one scope, as it was read. Reading needs no lock, and the methods that write say so."""

    def __init__(self, folder: OutputFolder, scope: str, owners: Sequence[str]) -> None:
        self.folder = folder
        self.scope = scope
        self._owners = owners
        self.manifest = Manifest(folder, scope)
        self.owned_path = folder.bookkeeping(FILE_NAME)

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership(self.folder)

    def reread_ownership(self) -> None:
        """Runs of other scopes share the list of owned files, so it is read anew whenever the lock is taken."""
        self.__dict__.pop("ownership", None)

    def is_fresh(self, fingerprint: digest.Digest, jobs: int) -> bool:
        """Whether the folder is just as the inputs with this fingerprint would leave it."""
        return self.manifest.fingerprint == fingerprint and self.is_tidy() and not self.touched(jobs=jobs)

    # The outputs. Where a method takes dispatch keys, None among them stands for the outputs that belong to no key.

    def keys(self) -> set[str | None]:
        """Returns the dispatch keys that have outputs."""
        return {group.key for group in self.manifest.paths_by_group()}

    def paths(self, key: str | None) -> list[str]:
        return [path for group, paths in self.manifest.paths_by_group().items() if group.key == key for path in paths]

    def touched(self, keys: Collection[str | None] | None = None, jobs: int = 1) -> list[str]:
        """Returns the outputs, of some keys or of all, that are not written yet, or were changed or removed since."""
        table = self.manifest.table
        if keys is None:
            return self.folder.touched(table.paths, table.stamps, jobs)
        rows = [row for key in keys for path in self.paths(key) if (row := table.find(path)) is not None]
        return self.folder.touched([table.paths[row] for row in rows], [table.stamps[row] for row in rows], jobs)

    def unwritten(self, keys: Collection[str | None] | None = None) -> list[str]:
        """Returns the outputs, of some keys or of all, that are planned and not written yet."""
        unwritten = self.manifest.unwritten()
        if keys is None:
            return unwritten
        return sorted({path for key in keys for path in self.paths(key)}.intersection(unwritten))

    # The owned files.

    def owns_just_its_outputs(self) -> bool:
        """Whether that is known without reading the list of owned files."""
        return self.manifest.owned_stamp == stamp_of(self.owned_path) != NO_STAMP

    def owned_stamp(self) -> Stamp:
        """Returns the stamp of the list of owned files, as this state has seen it."""
        return self.manifest.owned_stamp if self.owns_just_its_outputs() else self.ownership.stamp

    def was_damaged(self) -> bool:
        return self.manifest.was_damaged or (not self.owns_just_its_outputs() and self.ownership.was_damaged)

    def is_tidy(self) -> bool:
        """Whether the list of owned files is saved, and has no leftovers."""
        return self.owns_just_its_outputs() or (self.ownership.is_saved and not self.leftovers())

    def leftovers(self) -> list[str]:
        """Returns the files that this scope owns and no longer produces."""
        if self.owns_just_its_outputs():
            return []
        return sorted(self.ownership.paths(self._owners).difference(self.manifest.table.paths))

    def take_ownership(self, paths: Collection[str]) -> None:
        """Saves listed outputs as ours, before they are written. The caller holds the folder's lock."""
        if self.owns_just_its_outputs():
            return
        for group, paths_of_group in self.manifest.paths_by_group().items():
            self.ownership.add(group.owner, [path for path in paths_of_group if path in paths])
        self.ownership.save()

    def give_up(self, leftovers: Collection[str], fingerprint: digest.Digest) -> None:
        """Saves that the leftovers of the inputs with this fingerprint are gone. The caller holds the folder's lock."""
        if self.owns_just_its_outputs():
            return
        self.ownership.remove(leftovers)
        self.ownership.add_written(self.manifest)
        self.ownership.save()
        if self.manifest.fingerprint == fingerprint and not self.manifest.unwritten():
            self.manifest.owned_stamp = self.ownership.stamp
            self.manifest.save()
