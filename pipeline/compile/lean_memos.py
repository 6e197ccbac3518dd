"""Remembers what each lean copy was made from, so that an unchanged one needs no record to be read and decoded."""

from pathlib import Path
from typing import NamedTuple

from ..base import digest
from ..store.sealed import read_sealed, write_sealed
from ..system.files import read_if_present

_FORMAT = 1


class CopyMemo(NamedTuple):
    """What is remembered of one lean copy."""

    #: The digest of all that the copy depends on.
    ingredients: digest.Digest
    #: The digest of the bytes that those ingredients give.
    content: digest.Digest
    #: The entries that its wrappers need in the table of types.
    type_entries: list[str]


class CopyMemos:
    """The memos of one folder of lean copies. A missing or damaged file only costs time."""

    def __init__(self, folder: Path) -> None:
        self._path = str(folder / "memos")
        stored = read_sealed(self._path, _FORMAT).document.get("copies", {})
        self._memos = {name: CopyMemo(*fields) for name, fields in stored.items()}
        self._has_changed = False

    def find(self, copy: Path, ingredients: digest.Digest) -> CopyMemo | None:
        """Returns the copy's memo, or None unless the file on disk is just what these ingredients give."""
        memo = self._memos.get(copy.name)
        if memo is None or memo.ingredients != ingredients:
            return None
        content = read_if_present(copy)
        if content is None or digest.of_bytes(content) != memo.content:
            return None
        return memo

    def add(self, copy: Path, memo: CopyMemo) -> None:
        self._memos[copy.name] = memo
        self._has_changed = True

    def save(self) -> None:
        if self._has_changed:
            write_sealed(self._path, _FORMAT, {"copies": self._memos})
