"""Diagnostics as text: for a person, with the line, a caret and the fix; and as annotations for GitHub Actions."""

import os
import re
import sys
from unicodedata import combining, east_asian_width

from ..base.diagnostics import Diagnostic, Failure, Place
from ..syntax.text import decode
from ..system.files import read_file
from ..system.paths import relative_if_possible, with_slashes

#: The most characters of an input's line that are shown.
_LINE_WIDTH = 110
#: A file is split into no more lines than this, however many it has.
_MOST_LINES = 2_000_000
_COLOURS = {"error": "1;31", "warning": "1;35", "note": "1;36", "caret": "1;32"}


class DiagnosticFormatter:
    """Formats diagnostics for standard error. It reads each file that they point into once."""

    def __init__(self) -> None:
        self._has_colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._lines: dict[str, list[str]] = {}

    def format(self, diagnostic: Diagnostic) -> str:
        blocks = [self._block(diagnostic.severity, diagnostic.message, diagnostic.place, diagnostic.fix)]
        blocks += [self._block("note", note, place, "") for place, note in diagnostic.related]
        return "".join(blocks)

    def _block(self, severity: str, message: str, place: Place | None, fix: str) -> str:
        label = self._painted(f"{severity}:", severity)
        fix = _printable(fix)
        fix_line = f"    {fix}\n" if fix else ""
        if place is None:
            # A message without a place may be a compiler's whole output, so it keeps its lines.
            return f"opforge: {label} {_printable(message)}\n{fix_line}"
        heading = f"{place.path}:{place.line}:{place.column}: {label} {_printable(_on_one_line(message))}\n"
        line = self._line_at(place)
        if not line:
            return heading + fix_line
        excerpt, offset = _excerpt(line, place.column - 1)
        width = max(1, min(place.width, len(excerpt) - offset))
        pointer = f"{' ' * _columns(excerpt[:offset])}{self._painted('^' * width, 'caret')} {fix}"
        return f"{heading}{place.line:>5} | {excerpt}\n      | {pointer.rstrip()}\n"

    def _painted(self, text: str, role: str) -> str:
        return f"\033[{_COLOURS[role]}m{text}\033[0m" if self._has_colour else text

    def _line_at(self, place: Place) -> str:
        """Returns the line of a place, or nothing if there is no such file or line."""
        if place.path not in self._lines:
            try:
                data = read_file(place.path) if os.path.isfile(place.path) else b""
            except Failure:
                data = b""
            self._lines[place.path] = decode(place.path, data, "replace").split("\n", _MOST_LINES)
        lines = self._lines[place.path]
        return lines[place.line - 1] if 0 < place.line <= len(lines) else ""


def _excerpt(line: str, offset: int) -> tuple[str, int]:
    """Returns the part of a line around an offset that fits the screen, and the offset in that part."""
    start = max(0, min(offset - _LINE_WIDTH // 3, len(line) - _LINE_WIDTH))
    end = start + _LINE_WIDTH
    before = "..." if start > 0 else ""
    after = "..." if end < len(line) else ""
    return before + _printable(line[start:end]) + after, len(before) + offset - start


def _printable(text: str) -> str:
    """Replaces control characters, which must not get from an input to a terminal."""
    if text.isprintable():
        return text
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable() or character == "\n":
        return character
    return " " if character.isspace() else "?"


def _on_one_line(message: str) -> str:
    """A message may quote an input, which must neither start a line of its own nor fill the screen.

    The lines of a difference, which start with four spaces and a sign, are kept.
    """
    joined = re.sub(r"\n(?! {4}[-+] )", " ", message)
    return re.sub(r"(\S{300})\S++", r"\1...", joined)


def _columns(text: str) -> int:
    """Returns how many columns of a terminal the text takes."""
    columns = 0
    for character in text:
        if not combining(character):
            columns += 2 if east_asian_width(character) in ("W", "F") else 1
    return columns


def github_annotation(diagnostic: Diagnostic) -> str:
    """Returns the workflow command through which GitHub Actions shows a diagnostic beside the code."""
    properties = ""
    place = diagnostic.place
    if place is not None:
        in_workspace = relative_if_possible(place.path, os.environ.get("GITHUB_WORKSPACE") or ".")
        path = _escaped(with_slashes(in_workspace), "%\r\n:,")
        properties = f" file={path},line={place.line},col={place.column},endColumn={place.column + place.width}"
    message = _escaped(f"{diagnostic.message}\n{diagnostic.fix}".rstrip(), "%\r\n")
    return f"::{diagnostic.severity}{properties}::{message}\n"


def _escaped(text: str, special: str) -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in special})
