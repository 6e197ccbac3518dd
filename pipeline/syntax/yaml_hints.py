"""Guesses the typing mistake behind a YAML syntax error.

A parser notices most mistakes a line late, and names them in its own terms. Only a failed parse imports this module.
"""

import re
from typing import NamedTuple

_FUNC = re.compile(r"(?P<dash>- ?)?func(?P<colon>: ?| )(?=\S)")
_FIELD_AND_VALUE = re.compile(r"(?:- +)?[^:'\"]+: +\S")
#: The search for a cause goes back no more than this many characters, and reads no more than this of one line.
_REACH = 20_000
#: The parser's words for a line that fits no open block.
_MISALIGNED = ("mapping values", "expected key", "expected '-'")


class Hint(NamedTuple):
    """The likely cause of a syntax error, and where it stands in the text."""

    start: int
    width: int
    cause: str
    fix: str


class _Line(NamedTuple):
    """A line that holds more than a comment."""

    start: int
    indent: int
    #: The text without its indentation and comment.
    text: str

    @property
    def is_item(self) -> bool:
        return self.text.startswith("- ")

    @property
    def field_indent(self) -> int:
        """The indentation of the field's name, which the dash of a list item moves to the right."""
        return self.indent + len("- ") if self.is_item else self.indent

    def hint(self, cause: str, fix: str) -> Hint:
        """Returns a hint that points at this line up to its colon."""
        return Hint(self.start + self.indent, len(self.text.partition(":")[0]), cause, fix)


def find_hint(text: str, index: int, problem: str) -> Hint | None:
    """Returns the likely cause of the `problem` that the parser found at `index`, or None if none is known."""
    lines = _lines_up_from(text, index)
    if not lines:
        return None
    here = lines[0]
    if text.startswith("\t", index) or "tab character" in problem:
        return Hint(_find_or_end(text, "\t", here.start), 1, "a tab cannot indent", "indent with spaces")
    if here.text.startswith("```"):
        return here.hint("this is a Markdown code fence", "remove it")
    for line in lines[:2]:
        if hint := _mistyped_start(line, text):
            return hint
    if "expected ':'" in problem:
        return _missing_colon(here)
    if "mapping values" in problem and _FIELD_AND_VALUE.match(text[here.start : index].lstrip()):
        return Hint(index, 1, "a value that holds ': ' needs quotes", "put the whole value in YAML quotes")
    if len(lines) > 1 and any(words in problem for words in _MISALIGNED):
        return _misalignment(*lines)
    return None


def _find_or_end(text: str, character: str, start: int) -> int:
    index = text.find(character, start)
    return index if index >= 0 else len(text)


def _lines_up_from(text: str, index: int) -> list[_Line]:
    """Returns up to three lines, from the one at `index` upwards, leaving out comments and blank lines."""
    lines: list[_Line] = []
    end = _find_or_end(text, "\n", index)
    while end >= 0 and len(lines) < 3 and index - end < _REACH:
        start = text.rfind("\n", 0, end) + 1
        line = text[start : min(end, start + _REACH)]
        content = line.partition(" #")[0].strip()
        if content and not content.startswith("#"):
            lines.append(_Line(start, len(line) - len(line.lstrip(" ")), content))
        end = start - 1
    return lines


def _mistyped_start(line: _Line, text: str) -> Hint | None:
    no_break_space = text.find("\u00a0", line.start, line.start + line.indent + 40)
    if no_break_space >= 0:
        return Hint(no_break_space, 1, "this is a no-break space (U+00A0)", "use plain spaces")
    func = _FUNC.match(line.text)
    if func and (func["dash"] != "- " or func["colon"] != ": "):
        return line.hint("an entry starts with '- func: '", "write '- func: ', in line with the other entries")
    return None


def _missing_colon(line: _Line) -> Hint:
    return line.hint("a ':' and a space are missing after the key", "write 'key: value'")


def _entry_out_of_line(line: _Line) -> Hint:
    return line.hint("this entry is out of line with the others", "correct its indentation")


def _misalignment(here: _Line, above: _Line, parent: _Line | None = None) -> Hint:
    """Tells which line is to blame when `here` fits no block. `parent` is the line before `above`."""
    above_has_colon = ": " in above.text or above.text.endswith(":")
    if not above_has_colon and not above.is_item and above.indent == here.indent:
        return _missing_colon(above)
    if parent is None:
        if above.is_item and above.indent > 0 and here.indent < above.field_indent:
            return _entry_out_of_line(above)
    elif parent.text.endswith(":"):
        # The first line of a block sets its indentation, so a mistake there shows only in the second.
        fix = f"indent it by {here.indent} spaces"
        if here.indent == parent.field_indent + 2 and above.indent != here.indent:
            return above.hint("the indentation of this line differs from the next", fix)
        if above.indent == parent.field_indent < here.indent and not above.is_item:
            return above.hint("this line is not indented under the one above", fix)
    if here.text.startswith("- func:"):
        return _entry_out_of_line(here)
    fix = "align it with the lines that it belongs to"
    return here.hint("the indentation of this line fits no block above it", fix)
