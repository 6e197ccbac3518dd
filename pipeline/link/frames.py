"""Frames: text with `$name` or `${name}` placeholders.

One pass, no escape, and live in comments too. With only blanks before it on its line, a placeholder becomes an
indented block; anywhere else its fragments are joined with ", ".
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from ..base import digest
from ..base.diagnostics import Place, Problems, nearest
from ..base.forms import USERS, Form
from ..build import identity

_PLACEHOLDER = re.compile(r"\$(?:([^\d\W]\w*)|\{([^\d\W]\w*)\})")

#: The path and text of one of the user's frames, or None if it could not be read.
FrameReader = Callable[[str], tuple[str, str] | None]
Slots = dict[bytes, list[bytes]]


class _Hole(NamedTuple):
    slot: bytes
    #: None within a line.
    indent: bytes | None
    start: list[bytes]
    nested: list[bytes | _Hole] | None
    as_set: str


class Frame:
    """A form with its frames read, ready to fill."""

    def __init__(self, form: Form, read: FrameReader, problems: Problems) -> None:
        self.form, self._read, self._problems = form, read, problems
        self._parts = self._parse("", ())
        #: Of all that a file takes from here, and so unmoved by changes that no file would show.
        self.digest = digest.of_text(identity.identity() + repr(self._parts))

    def _parse(self, name: str, outer: Collection[str]) -> list[bytes | _Hole]:
        form, path, text = self.form, "", self.form.frames[name]
        if text.startswith(USERS):
            path, text = self._read(text.removeprefix(USERS)) or ("", "")
        parts: list[bytes | _Hole] = []
        end = 0
        for found in _PLACEHOLDER.finditer(text):
            slot, at = found[1] or found[2], found.start()
            before = text[text.rfind("\n", 0, at) + 1 : at]
            nests = slot in form.frames and slot != name and slot not in outer
            if path and not nests and slot not in form.fills:
                place = Place(path, text.count("\n", 0, at) + 1, len(before) + 1, found.end() - at)
                known = sorted({*form.fills, *form.frames} - {""})
                self._problems.error(
                    f"unknown placeholder '{slot}'", place, nearest(slot, known, f"known here: {', '.join(known)}")
                )
            indent = None if before.strip() else before.encode()
            start = [form.fills[slot].encode()] if form.fills.get(slot) else []
            nested = self._parse(slot, (*outer, name)) if nests else None
            parts += [
                text[end : at if indent is None else at - len(before)].encode(),
                _Hole(slot.encode(), indent, start, nested, form.sets.get(slot, "")),
            ]
            end = found.end()
        return [*parts, text[end:].encode()]

    def fill(self, slots: Slots) -> bytes:
        return _fill(self._parts, slots)


def _fill(parts: list[bytes | _Hole], slots: Slots) -> bytes:
    return b"".join([part if isinstance(part, bytes) else _value(part, slots) for part in parts])


def _value(hole: _Hole, slots: Slots) -> bytes:
    slot, indent, start, nested, as_set = hole
    texts = [_fill(nested, slots)] if nested else start + slots[slot] if slot in slots else start
    if as_set:
        lines = sorted(set(b"".join(texts).split(b"\n")) - {b""})
        texts = [(b" \\\n" if as_set == "macro" else b"\n").join(lines)]
    if indent is None:
        return b", ".join([text.rstrip() for text in texts])
    block = b"".join(texts).rstrip()
    if not indent or not block:
        return block
    return indent + block.replace(b"\n", b"\n" + indent).replace(b"\n" + indent + b"\n", b"\n\n")
