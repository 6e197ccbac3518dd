"""An extract: the pieces that many units give to one large output, copied out of their records.

A new method changes 16 outputs that nearly every family adds to. Their text is a third of all records, and reading the
records to find it took a third of such an edit. A piece depends only on its unit's digest, so an extract is never out
of date. It may only lack the newer units, whose pieces then come from their records.
"""

from collections.abc import Iterable, Sequence

from ..base import digest
from .frames import SlotTexts
from .record import slots_of

#: UTF-8 has neither byte. One stands between texts, and the other for the text of a slot that a unit does not fill.
_BETWEEN_TEXTS = b"\xff"
_NO_TEXT = b"\xfe"


class Extract:
    """A table of texts, with a row for each unit and a column for each slot."""

    def __init__(self) -> None:
        self._rows: dict[digest.Digest, int] = {}
        self._columns: dict[bytes, list[bytes]] = {}

    def __contains__(self, unit: digest.Digest) -> bool:
        return unit in self._rows

    def add(self, unit: digest.Digest, piece: bytes) -> None:
        """Adds a unit that has no row yet."""
        row = self._rows[unit] = len(self._rows)
        for column in self._columns.values():
            column.append(_NO_TEXT)
        for slot, text in slots_of(piece):
            if slot not in self._columns:
                self._columns[slot] = [_NO_TEXT] * len(self._rows)
            self._columns[slot][row] = text

    def texts(self, units: Iterable[digest.Digest]) -> SlotTexts:
        """Returns what these units give to each slot, in their order."""
        rows = [self._rows[unit] for unit in units]
        texts = {}
        for slot, column in self._columns.items():
            filled = [column[row] for row in rows if column[row] != _NO_TEXT]
            if filled:
                texts[slot] = filled
        return texts

    def encode(self, units: Sequence[digest.Digest]) -> bytes:
        """Returns the rows of these units as a list: their digests, and then each slot followed by its column."""
        rows = [self._rows[unit] for unit in units]
        items = [" ".join(units).encode()]
        for slot, column in self._columns.items():
            items.append(slot)
            items += [column[row] for row in rows]
        return _BETWEEN_TEXTS.join(items)

    @classmethod
    def decode(cls, data: bytes) -> "Extract":
        """No data gives an empty extract."""
        extract = cls()
        items = data.split(_BETWEEN_TEXTS)
        extract._rows = {unit: row for row, unit in enumerate(items[0].decode().split())}
        length = 1 + len(extract._rows)
        for start in range(1, len(items), length):
            extract._columns[items[start]] = items[start + 1 : start + length]
        return extract
