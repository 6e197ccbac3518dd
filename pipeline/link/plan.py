"""The table of outputs: for each file its frame, the records that add to it, and a key for its contents.

It is made from the records' heads alone. Only `content` needs their bodies.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..base import digest
from ..base.diagnostics import Problems
from ..store.record import Record
from .frames import Frame, FrameReader, Slots


class Clash(NamedTuple):
    """Two records want one C++ name, or one file."""

    name: str
    first: Record
    second: Record
    is_file: bool


class Planned:
    __slots__ = ("_families", "_shares", "form", "frame", "key", "path", "step")

    def __init__(self, path: str, frame: Frame, shares: list[str], families: Mapping[str, Record]) -> None:
        self.path = path
        self.frame = frame
        self.form = form = frame.form
        self._shares = shares
        self._families = families
        #: Equal keys mean equal contents.
        self.key = digest.of_bytes(f"{frame.digest}{''.join(shares)}".encode())
        self.step = form.step or ("headers" if path[-2:] == ".h" else "sources")

    @property
    def records(self) -> list[Record]:
        """Those that add to it, in order."""
        return [self._families[share.rpartition(" ")[2]] for share in self._shares]

    @property
    def is_contested(self) -> bool:
        return self.form.exclusive and len(self._shares) > 1

    def content(self) -> bytes:
        slots: Slots = defaultdict(list)
        for record in self.records:
            piece = iter(record.piece(self.path))
            for slot in piece:
                slots[slot].append(next(piece, b""))
        return self.frame.fill(slots)


def _outputs(families: Mapping[str, Record], read: FrameReader, problems: Problems) -> list[Planned]:
    """One target's. A form's name means something only within its target."""
    forms = {form.name: form for record in families.values() for form in record.forms()}
    frames = {name: Frame(form, read, problems) for name, form in forms.items()}
    shares: defaultdict[str, list[str]] = defaultdict(list)
    for record in families.values():
        # 35,000 times after every edit, so the loop is left to C.
        deque(map(list.append, map(shares.__getitem__, record.paths), record.shares), 0)
    outputs = [Planned(path, frames[some[0].split(" ", 2)[1]], some, families) for path, some in shares.items()]
    empty = ((path, frame) for frame in frames.values() for path in frame.form.always if path not in shares)
    return outputs + [Planned(path, frame, [], families) for path, frame in empty]


class Plan:
    def __init__(self, targets: Iterable[Mapping[str, Record]], read: FrameReader, problems: Problems) -> None:
        """`targets` holds each target's records, by family and in order."""
        self.outputs: dict[str, Planned] = {}
        self.clashes: list[Clash] = []
        claimed: dict[str, Record] = {}
        for families in targets:
            for output in _outputs(families, read, problems):
                if (first := self.outputs.setdefault(output.path, output)) is not output and first.key != output.key:
                    if first.records and output.records:
                        self.clashes.append(Clash(output.path, first.records[0], output.records[0], True))
                    else:
                        fix = "generate them into separate folders"
                        problems.error(f"two inputs would both write {output.path}", None, fix)
                if output.is_contested:
                    self.clashes.append(Clash(output.path, output.records[0], output.records[1], True))
            for record in families.values():
                for name in record.claimed:
                    if claimed.setdefault(name, record) is not record:
                        self.clashes.append(Clash(name, claimed[name], record, False))

    def __iter__(self) -> Iterator[Planned]:
        return iter(self.outputs.values())
