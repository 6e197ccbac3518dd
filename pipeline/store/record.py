"""A record: all the text that one family gives to all outputs.

Every run reads every head, so a head is small and splits quickly. It has six lines, with tabs between items:

    the digest of the body
    the paths of the outputs
    for each output, its *share*: `digest form family`, where the digest is that of the family's piece
    the C++ names that it claims
    for each claim, the operator
    forms and warnings as JSON, or nothing

The body holds the pieces, and is read only to write a file. Pieces are joined by byte 0xFF, and each is
`slot 0xFE text 0xFE slot ...`: UTF-8 has neither byte. No record holds the path of an input, a line number or a time,
so it serves any checkout.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ..base import digest
from ..base.diagnostics import Diagnostic, Place
from ..base.forms import Claim, Emitted, Form, Fragment, Output
from ..syntax.entries import Entry


def _relative(place: Place | None, entries: Sequence[Entry]) -> list[int] | None:
    starts = [(e.line, e.column, n) for n, e in enumerate(entries) if place and e.path == place.path]
    if not place or not (before := [start for start in starts if start[:2] <= place[1:3]]):
        return None
    line, _, index = max(before)
    return [index, place.line - line, place.column, place.width]


def pack(
    family: str, emitted: Iterable[Emitted], warnings: list[Diagnostic], entries: Sequence[Entry]
) -> tuple[bytes, bytes]:
    """The head and the body. `warnings` is read after `emitted`, which may add to it."""
    outputs: defaultdict[Output, list[bytes]] = defaultdict(list)
    claims: dict[str, str] = {}
    forms: list[Form] = []
    for item in emitted:
        if type(item) is Fragment:
            output, slot, text = item
            outputs[output] += (slot.encode(), text.encode())
        elif type(item) is Claim:
            claims.setdefault(*item)
        elif type(item) is Form:
            forms.append(item)
    pieces = list(map(b"\xfe".join, outputs.values()))
    body = b"\xff".join(pieces)
    shares = [
        f"{piece} {output.form} {family}" for output, piece in zip(outputs, map(digest.of_bytes, pieces), strict=True)
    ]
    placed = [(warning.message, _relative(warning.place, entries), warning.fix) for warning in warnings]
    rest = json.dumps([forms, placed]) if forms or placed else ""
    lines = ([digest.of_bytes(body)], [output.path for output in outputs], shares, claims, claims.values(), [rest])
    return "\n".join(map("\t".join, lines)).encode(), body


class Record:
    def __init__(self, key: digest.Digest, head: bytes, body: bytes | None = None) -> None:
        """Raises ValueError for a malformed head."""
        self.key = key
        # The lists stay text until they are asked for: a run needs each once, and holding all of them is slower.
        lines = head.decode().split("\n")
        self.body_digest, self._paths, self._shares, self._claimed, self._claimants, self._rest = lines
        self._forms: Sequence[Any] = ()
        self._warnings: Sequence[Any] = ()
        if self._rest:
            self._forms, self._warnings = json.loads(self._rest)
        #: None until a file needs it.
        self.body = body
        self._pieces: dict[str, slice] = {}

    @property
    def head(self) -> bytes:
        lines = (self.body_digest, self._paths, self._shares, self._claimed, self._claimants, self._rest)
        return "\n".join(lines).encode()

    @property
    def paths(self) -> list[str]:
        return self._paths.split("\t") if self._paths else []

    @property
    def shares(self) -> list[str]:
        return self._shares.split("\t") if self._paths else []

    @property
    def claimed(self) -> list[str]:
        return self._claimed.split("\t") if self._claimed else []

    def claimant(self, name: str) -> str:
        """The operator that claims a name, or ''."""
        return dict(zip(self.claimed, self._claimants.split("\t"), strict=False)).get(name, "")

    @property
    def has_body(self) -> bool:
        return self.body is not None

    def piece(self, path: str) -> list[bytes]:
        """Slots and texts, in turn."""
        assert self.body is not None
        if not self._pieces:
            # Only their bounds: a second copy of every body would add 30 MB to a cold run.
            start = 0
            for each in self.paths:
                end = self.body.find(0xFF, start)
                self._pieces[each], start = slice(start, end if end >= 0 else None), end + 1
        return self.body[self._pieces[path]].split(b"\xfe")

    def forms(self) -> list[Form]:
        return [Form(*form) for form in self._forms] if self._forms else []

    def warnings(self, entries: Sequence[Entry]) -> list[Diagnostic]:
        """At the places where the entries stand today."""
        return [
            Diagnostic(message, at and Place(entries[at[0]].path, entries[at[0]].line + at[1], *at[2:]), fix, "warning")
            for message, at, fix in self._warnings
        ]
