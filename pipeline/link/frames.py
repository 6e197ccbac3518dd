"""Frames: text with `$name` or `${name}` placeholders, which the fragments of an output fill.

The syntax is that of PyTorch's own frames. It has no escape, and placeholders are live in comments too. With only
blanks before it on its line, a placeholder becomes an indented block; anywhere else its texts are joined with ", ".
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..base.diagnostics import Place, Problems, nearest
from ..base.forms import Form, Joining, OwnFrame, UserFrame

_PLACEHOLDER = re.compile(r"\$(?:([^\d\W]\w*)|\{([^\d\W]\w*)\})")

#: The texts for each slot of one output, in order. They are UTF-8, as records hold them.
SlotTexts = Mapping[bytes, Sequence[bytes]]


class FrameText(NamedTuple):
    """The text of a frame, and its path if it is one of the user's."""

    text: str
    path: str | None = None


class _Hole(NamedTuple):
    """A placeholder, with what its form says about the slot."""

    slot: bytes
    #: The blanks before it, or None if it stands within a line.
    indent: bytes | None
    start: bytes
    joining: Joining
    nested: list[bytes | _Hole] | None
    #: Its text in an output that has no fragment for it. Most holes of most outputs have none.
    when_empty: bytes = b""


class Frame:
    """A form's frame and those nested in it, parsed once and ready to fill."""

    def __init__(self, form: Form, read_user_frame: Callable[[str], FrameText], problems: Problems) -> None:
        self._form = form
        self._read_user_frame = read_user_frame
        self._problems = problems
        self._parts = self._parse(form.frame, enclosing=())

    def fill(self, texts: SlotTexts) -> bytes:
        return _fill(self._parts, texts)

    def keeps_order(self, slot: str) -> bool:
        """Whether the fragments of a slot appear whole and in order."""
        return self._form.slots[slot].joining is Joining.IN_ORDER

    def _parse(self, frame: OwnFrame | UserFrame, enclosing: tuple[str, ...]) -> list[bytes | _Hole]:
        """Splits a frame into literal text and holes. `enclosing` names the slots that it is nested in."""
        source = FrameText(frame.text) if isinstance(frame, OwnFrame) else self._read_user_frame(frame.name)
        text = source.text
        parts: list[bytes | _Hole] = []
        end = 0
        for placeholder in _PLACEHOLDER.finditer(text):
            name = placeholder[1] or placeholder[2]
            slot = self._form.slots.get(name)
            if slot is None or name in enclosing:
                self._report_unknown(name, placeholder, source)
                continue
            line_start = text.rfind("\n", 0, placeholder.start()) + 1
            before = text[line_start : placeholder.start()]
            if before.strip():
                literal, indent = text[end : placeholder.start()], None
            else:
                literal, indent = text[end:line_start], before.encode()
            nested = self._parse(slot.nested, (*enclosing, name)) if slot.nested else None
            parts.append(literal.encode())
            hole = _Hole(name.encode(), indent, slot.start.encode(), slot.joining, nested)
            parts.append(hole._replace(when_empty=b"".join(_chunks_of(hole, {}))))
            end = placeholder.end()
        parts.append(text[end:].encode())
        return parts

    def _report_unknown(self, name: str, placeholder: re.Match[str], source: FrameText) -> None:
        known = sorted(self._form.slots)
        fix = nearest(name, known, f"known here: {', '.join(known)}")
        if source.path is None:
            self._problems.error(f"the template of '{self._form.name}' has the unknown placeholder '{name}'", None, fix)
            return
        start = placeholder.start()
        line = source.text.count("\n", 0, start) + 1
        column = start - source.text.rfind("\n", 0, start)
        self._problems.error(
            f"unknown placeholder '{name}'", Place(source.path, line, column, len(placeholder[0])), fix
        )


def _fill(parts: list[bytes | _Hole], texts: SlotTexts) -> bytes:
    chunks = []
    for part in parts:
        if isinstance(part, bytes):
            chunks.append(part)
        elif part.slot in texts or part.nested is not None:
            chunks += _chunks_of(part, texts)
        else:
            chunks.append(part.when_empty)
    return b"".join(chunks)


def _chunks_of(hole: _Hole, texts: SlotTexts) -> list[bytes]:
    """Returns the text of a hole in chunks, so that the megabytes of a large output are copied only once."""
    if hole.nested is not None:
        items = [_fill(hole.nested, texts)]
    else:
        items = [hole.start] if hole.start else []
        items += texts.get(hole.slot, ())
    if hole.joining is Joining.VERBATIM:
        return items
    if hole.joining is not Joining.IN_ORDER:
        lines = sorted(set(b"".join(items).split(b"\n")) - {b""})
        separator = b" \\\n" if hole.joining is Joining.MACRO_LINES else b"\n"
        items = [separator.join(lines)]
    if hole.indent is None:
        return [b", ".join([item.rstrip() for item in items])]
    # A block ends with its last visible character, and the frame supplies the line break after it.
    while items and not items[-1].strip():
        items.pop()
    if not items:
        return []
    items[-1] = items[-1].rstrip()
    if not hole.indent:
        return items
    return [hole.indent, _indented(b"".join(items), hole.indent)]


def _indented(block: bytes, indent: bytes) -> bytes:
    """Indents the lines of a block after its first, except an empty line between two others."""
    return block.replace(b"\n", b"\n" + indent).replace(b"\n" + indent + b"\n", b"\n\n")
