"""The slip behind a YAML syntax error. A parser notices most slips a line late, and names them in its own terms."""

from __future__ import annotations

import re
from typing import NamedTuple

_FUNC = re.compile(r"(?P<dash>- ?)?func(?P<colon>: ?| )(?=\S)")
_KEY_AND_VALUE = re.compile(r"(?:- +)?[^:'\"]+: +\S")


class Slip(NamedTuple):
    #: Into the text.
    start: int
    width: int
    cause: str
    fix: str


class _Line(NamedTuple):
    start: int
    indent: int
    text: str

    @property
    def key_indent(self) -> int:
        return self.indent + 2 * self.text.startswith("- ")

    def slip(self, cause: str, fix: str) -> Slip:
        return Slip(self.start + self.indent, len(self.text.partition(":")[0]), cause, fix)


def _lines_to(text: str, index: int) -> list[_Line]:
    """The line at `index`, then those before it that are no comments."""
    lines: list[_Line] = []
    end = text.find("\n", index) % (len(text) + 1)
    while end >= 0 and len(lines) < 3 and index - end < 20_000:
        start = text.rfind("\n", 0, end) + 1
        line = text[start : min(end, start + 20_000)]
        if (content := line.partition(" #")[0].strip()) and not content.startswith("#"):
            lines.append(_Line(start, len(line) - len(line.lstrip(" ")), content))
        end = start - 1
    return lines


def find_slip(text: str, index: int, problem: str) -> Slip | None:
    """`problem` is what the parser found at `index`."""
    if not (lines := _lines_to(text, index)):
        return None
    here = lines[0]
    if text[index : index + 1] == "\t" or "tab character" in problem:
        return Slip(text.find("\t", here.start) % (len(text) + 1), 1, "a tab cannot indent", "indent with spaces")
    if here.text.startswith("```"):
        return here.slip("this is a Markdown code fence", "remove it")
    for line in lines[:2]:
        if (odd := text.find("\u00a0", line.start, line.start + line.indent + 40)) >= 0:
            return Slip(odd, 1, "this is a no-break space (U+00A0)", "use plain spaces")
        if (func := _FUNC.match(line.text)) and (func["dash"] != "- " or func["colon"] != ": "):
            return line.slip("an entry starts with '- func: '", "write '- func: ', in line with the other entries")
    if "expected ':'" in problem:
        return here.slip("a ':' and a space are missing after the key", "write 'key: value'")
    if "mapping values" in problem and _KEY_AND_VALUE.match(text[here.start : index].lstrip()):
        return Slip(index, 1, "a value that holds ': ' needs quotes", "put the whole value in YAML quotes")
    if len(lines) > 1 and ("mapping values" in problem or "expected key" in problem or "expected '-'" in problem):
        return _misalignment(*lines)
    return None


def _misalignment(here: _Line, above: _Line, parent: _Line | None = None) -> Slip:
    if not re.search(r":( |$)", above.text) and not above.text.startswith("- ") and above.indent == here.indent:
        return above.slip("a ':' and a space are missing after the key", "write 'key: value'")
    if parent is None and above.indent and above.text.startswith("- ") and here.indent < above.key_indent:
        return above.slip("this entry is out of line with the others", "correct its indentation")
    # The first line of a block sets its indentation, so a slip there shows only in the second.
    opens = parent is not None and parent.text.endswith(":")
    if parent and opens and here.indent == parent.key_indent + 2 and above.indent != here.indent:
        return above.slip("the indentation of this line differs from the next", f"indent it by {here.indent} spaces")
    if parent and opens and above.indent == parent.key_indent < here.indent and not above.text.startswith("- "):
        return above.slip("this line is not indented under the one above", f"indent it by {here.indent} spaces")
    if here.text.startswith("- func:"):
        return here.slip("this entry is out of line with the others", "correct its indentation")
    return here.slip(
        "the indentation of this line fits no block above it", "align it with the lines that it belongs to"
    )
