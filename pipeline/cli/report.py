"""Diagnostics and summaries, as people and programs read them."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from ..base.diagnostics import Diagnostic, Failure, Place
from ..build.inputs import read_file
from ..build.run import Summary
from ..syntax.text import decode

_WIDTH = 110
_COLOURS = {"error": "1;31", "warning": "1;35", "note": "1;36", "caret": "1;32"}


def _printable(text: str) -> str:
    """An input's control characters must not reach a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else " " if c.isspace() else "?" for c in text)


def _tidy(message: str) -> str:
    """A message may quote an input, which must not start a line of its own or fill the screen."""
    return re.sub(r"(\S{300})\S++", r"\1...", re.sub(r"\n(?! {4}[-+] )", " ", message))


def _columns(text: str) -> int:
    """How many a terminal gives it."""
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


class _Printer:
    def __init__(self) -> None:
        self.colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._lines: dict[str, list[str]] = {}

    def _paint(self, text: str, role: str) -> str:
        return f"\033[{_COLOURS[role]}m{text}\033[0m" if self.colour else text

    def _line(self, place: Place) -> str:
        if place.path not in self._lines:
            try:
                data = read_file(place.path) if os.path.isfile(place.path) else b""
            except Failure:
                data = b""
            self._lines[place.path] = decode(place.path, data, "replace").split("\n", 2_000_000)
        lines = self._lines[place.path]
        return lines[place.line - 1] if 0 < place.line <= len(lines) else ""

    def block(self, severity: str, message: str, place: Place | None, fix: str = "") -> str:
        where = f"{place.path}:{place.line}:{place.column}" if place else "opforge"
        # Without a place, it may be a compiler's whole output.
        message = _tidy(message) if place else message
        head, fix = f"{where}: {self._paint(severity + ':', severity)} {_printable(message)}\n", _printable(fix)
        if not place or not (line := self._line(place)):
            return head + (f"    {fix}\n" if fix else "")
        at = place.column - 1
        start = max(0, min(at - _WIDTH // 3, len(line) - _WIDTH))
        shown = "..." * bool(start) + _printable(line[start : start + _WIDTH]) + "..." * (len(line) > start + _WIDTH)
        at += 3 * bool(start) - start
        caret = " " * _columns(shown[:at]) + self._paint("^" * max(1, min(place.width, len(shown) - at)), "caret")
        return f"{head}{place.line:>5} | {shown}\n      | {f'{caret} {fix}'.rstrip()}\n"


def _annotation(diagnostic: Diagnostic) -> str:
    """GitHub Actions shows these lines beside the code."""

    def escaped(text: str, special: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in "%\r\n" + special else c for c in text)

    place, where = diagnostic.place, ""
    if place:
        path = os.path.relpath(place.path, os.environ.get("GITHUB_WORKSPACE") or ".")
        where = (
            f" file={escaped(path, ':,')},line={place.line},col={place.column},endColumn={place.column + place.width}"
        )
    return f"::{diagnostic.severity}{where}::{escaped(f'{diagnostic.message}{chr(10)}{diagnostic.fix}'.rstrip())}\n"


def print_diagnostics(diagnostics: Iterable[Diagnostic], annotate: bool = True) -> None:
    printer = _Printer()
    for diagnostic in diagnostics:
        sys.stderr.write(printer.block(diagnostic.severity, diagnostic.message, diagnostic.place, diagnostic.fix))
        for place, note in diagnostic.related:
            sys.stderr.write(printer.block("note", note, place))
        if annotate and os.environ.get("GITHUB_ACTIONS") == "true":
            sys.stdout.write(_annotation(diagnostic))


def _located(place: Place | None) -> dict[str, Any]:
    return place._asdict() if place else dict.fromkeys(Place._fields)


def conclude(line: str, diagnostics: Sequence[Diagnostic], as_json: bool, **facts: object) -> None:
    """Ends a command: its diagnostics on standard error, then `line` or one JSON object on standard output."""
    print_diagnostics(diagnostics, annotate=not as_json)
    if as_json:
        listed = [
            {"severity": d.severity, "message": d.message, **_located(d.place), "fix": d.fix}
            | {"related": [{"message": note, **_located(place)} for place, note in d.related]}
            for d in diagnostics
        ]
        line = json.dumps({"ok": all(d.severity != "error" for d in diagnostics), **facts, "diagnostics": listed})
    if line:
        print(line, flush=True)


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"


def summary_line(summary: Summary) -> str:
    keys = ", ".join(summary.keys) if len(summary.keys) <= 4 else str(len(summary.keys))
    return (
        f"{counted(summary.rendered, 'family', 'families')} rendered, {counted(len(summary.written), 'file')} written, "
        f"{len(summary.removed)} removed, keys affected: {keys or 'none'}, {summary.seconds:.2f} s"
    )


def summary_facts(summary: Summary) -> dict[str, object]:
    return {name: value for name, value in summary._asdict().items() if name != "warnings"}


def print_summary(summary: Summary, as_json: bool) -> None:
    conclude(summary_line(summary), summary.warnings, as_json, **summary_facts(summary))


def show_progress(done: int, total: int) -> None:
    """One line that overwrites itself, on a terminal only."""
    if total >= 50 and (done % 20 == 0 or done == total) and sys.stderr.isatty():
        sys.stderr.write("\r\033[K" + (f"rendering families: {done} of {total}" if done < total else ""))
        sys.stderr.flush()
