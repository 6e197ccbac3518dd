"""An output folder: where its outputs and its bookkeeping are on disk."""

import os
from collections.abc import Mapping, Sequence

from ..base.diagnostics import Place, fail
from ..base.locations import SideFolder
from ..system.paths import BOOKKEEPING
from ..system.stamps import NO_STAMP, Stamp, stamps_in


class OutputFolder:
    """Turns the paths that records and manifests hold into paths on disk."""

    def __init__(self, out: str, side_folders: Mapping[SideFolder, str]) -> None:
        self.out = out
        self._side_folders: dict[str, str] = {name.value: folder for name, folder in side_folders.items()}
        self._safe_folders: dict[str, str | None] = {}

    def bookkeeping(self, *names: str) -> str:
        """Returns the path of the bookkeeping folder, or of something in it."""
        return os.path.join(self.out, BOOKKEEPING, *names)

    def lock_path(self) -> str:
        if os.path.islink(self.bookkeeping()):
            message = "this is a symbolic link, and opforge writes only inside the output folder"
            raise fail(message, Place(self.bookkeeping()))
        return self.bookkeeping("lock")

    def locate(self, path: str) -> str | None:
        """Returns where an output is on disk, or None if it is in a side folder that this run does not have."""
        if not path.startswith("@"):
            return os.path.join(self.out, path)
        name, _, rest = path.partition("/")
        if name not in self._side_folders:
            return None
        return os.path.join(self._side_folders[name], rest)

    def has(self, path: str) -> bool:
        """Whether anything is on disk where this output belongs."""
        on_disk = self.locate(path)
        return on_disk is not None and os.path.lexists(on_disk)

    def locate_safely(self, path: str) -> str | None:
        """Returns where an output is on disk, or None if its path leaves its folder by `..` or a symbolic link.

        Writing and removing go through this, because records and manifests are not trusted.
        """
        parent, _, name = path.rpartition("/")
        if parent not in self._safe_folders:
            self._safe_folders[parent] = self.locate(parent) if self._stays_inside(parent) else None
        folder = self._safe_folders[parent]
        if folder is None or not _is_plain_name(name) or path.startswith("/"):
            return None
        return f"{folder.rstrip('/')}/{name}"

    def _stays_inside(self, folder: str) -> bool:
        if not folder:
            return True
        names = folder.split("/")
        if not all(map(_is_plain_name, names)):
            return False
        # A folder that the user named may itself be a link, so the check starts below it.
        first_depth = 2 if folder.startswith("@") else 1
        for depth in range(first_depth, len(names) + 1):
            on_disk = self.locate("/".join(names[:depth]))
            if on_disk is None or os.path.islink(on_disk):
                return False
        return True

    def touched(self, paths: Sequence[str], stamps: Sequence[Stamp], jobs: int) -> list[str]:
        """Returns those of the outputs that are missing, or that no longer have the given stamps."""
        places = paths
        if self._side_folders:
            places = [self._absolute(path) if path.startswith("@") else path for path in paths]
        present = stamps_in(self.out, places, jobs)
        if present == stamps and NO_STAMP not in stamps:
            return []
        rows = zip(paths, stamps, present, strict=True)
        return [path for path, stamp, present_stamp in rows if stamp != present_stamp or stamp == NO_STAMP]

    def _absolute(self, path: str) -> str:
        """Returns the absolute path of an output in a side folder, or an empty one that names no file."""
        on_disk = self.locate(path)
        return "" if on_disk is None else os.path.abspath(on_disk)


def _is_plain_name(name: str) -> bool:
    # On Windows, a backslash or a drive would make a path of it.
    return name not in ("", ".", "..", BOOKKEEPING) and "\0" not in name and os.path.basename(name) == name
