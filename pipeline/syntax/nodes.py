"""YAML values that know where they stand, and the readers that give them a type.

Scalars stay text until a reader asks for a type, so a kernel may be called `on` or `no`.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from ..base.diagnostics import Place, Problems, closest, did_you_mean
from .text import column_at

#: Matches the characters that YAML allows nowhere, not even in a comment.
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_TRUE = frozenset(["true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"])
_FALSE = frozenset(["false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"])
_NULL = frozenset(["", "~", "null", "Null", "NULL"])
_BETWEEN_COMMAS = re.compile(r"[^,\s](?:[^,]*[^,\s])?")


class Scalar(NamedTuple):
    """A YAML value that is neither a list nor a mapping."""

    text: str
    place: Place
    #: It has no quotes and no tag, so it may stand for a boolean or for nothing.
    plain: bool = True
    #: The file's own characters, where quoting or folding makes them differ from `text`, and otherwise ''.
    #: None says that `text` does not stand at `place` at all.
    written: str | None = ""

    @staticmethod
    def derived(text: str, place: Place) -> Scalar:
        """Returns a string that was made from what stands at `place`. Every part of it has that one place."""
        return Scalar(text, place, plain=False, written=None)

    def at(self, offset: int, width: int = 1) -> Place:
        """Returns the place of `text[offset:offset + width]`."""
        if self.written is None:
            return self.place
        path, line, column, _ = self.place
        width = max(width, 1)
        if not self.written:
            return Place(path, line, column + offset, width)
        index = _index_of_last(self.text[: offset + 1], self.written)
        line_breaks = self.written.count("\n", 0, index)
        if line_breaks:
            return Place(path, line + line_breaks, column_at(self.written, index), width)
        return Place(path, line, column + index, width)

    def split(self) -> list[Scalar]:
        """Returns the parts between commas, without the space around them."""
        if self.text and "," not in self.text and self.text == self.text.strip():
            return [self]
        parts = _BETWEEN_COMMAS.finditer(self.text)
        return [Scalar.derived(part[0], self.at(part.start(), len(part[0]))) for part in parts]


def _index_of_last(start_of_text: str, written: str) -> int:
    """Returns where the last character of `start_of_text` stands in the quoted or folded form of the whole text."""
    if written.startswith(("|", ">")):
        index = written.find("\n")
    elif written.startswith(("'", '"')):
        index = 0
    else:
        index = -1
    # Folding changes only white space, and quoting only adds characters, so the other characters appear in order.
    for character in "".join(start_of_text.split()):
        following = written.find(character, index + 1)
        if following >= 0:
            index = following
    return max(index, 0)


class Sequence(NamedTuple):
    """A YAML list."""

    items: list[Node]
    place: Place


class Mapping(NamedTuple):
    """A YAML mapping."""

    #: The names and their values in file order, repeated names included.
    pairs: list[tuple[Node, Node]]
    place: Place


Node = Scalar | Sequence | Mapping


def is_blank(node: Node) -> bool:
    """Returns whether the node is YAML's null, as a value that was left out is."""
    return isinstance(node, Scalar) and node.plain and node.text in _NULL


def scalar_text(node: Node) -> str:
    """Returns the text of a scalar, or '' for a list or a mapping."""
    return node.text if isinstance(node, Scalar) else ""


def describe(node: Node) -> str:
    """Returns the words for a value in a message."""
    if isinstance(node, Sequence):
        return "a list"
    if isinstance(node, Mapping):
        return "a mapping"
    if is_blank(node):
        return "nothing"
    shown = node.text[:60]
    if "\u00a0" in shown:
        # On the screen, nothing tells a no-break space from a plain one.
        return f"'{shown}' (with a no-break space, U+00A0)"
    return f"'{shown}'"


def as_text(node: Node, what: str, problems: Problems) -> Scalar | None:
    """Returns the node if it is a string. Otherwise reports that `what` must be one, and returns None."""
    if isinstance(node, Scalar) and not is_blank(node):
        return node
    problems.error(f"{what} must be a string, but is {describe(node)}", node.place)
    return None


def as_bool(node: Node, what: str, problems: Problems) -> bool | None:
    """Returns the value of a boolean. Otherwise reports that `what` must be one, and returns None."""
    if isinstance(node, Scalar) and node.plain:
        if node.text in _TRUE:
            return True
        if node.text in _FALSE:
            return False
    problems.error(f"{what} must be a boolean, but is {describe(node)}", node.place, "write True or False, unquoted")
    return None


def as_list(node: Node, what: str, problems: Problems) -> list[Node]:
    """Returns the items of a list. A blank value is an empty list, and any other is reported."""
    if isinstance(node, Sequence):
        return node.items
    if not is_blank(node):
        fix = "write [a, b], or one '- ' a line"
        problems.error(f"{what} must be a list, but is {describe(node)}", node.place, fix)
    return []


NamedPairs = dict[str, tuple[Scalar, Node]]


def named_pairs(node: Mapping, problems: Problems) -> NamedPairs:
    """Returns each name with its value, by its text. It reports a name that is repeated, or is no string."""
    pairs: NamedPairs = {}
    for name, value in node.pairs:
        if not isinstance(name, Scalar):
            problems.error(f"a field's name must be a string, but is {describe(name)}", name.place)
        elif name.text in pairs:
            first = (pairs[name.text][0].place, "first given here")
            problems.error(f"the field '{name.text}' is repeated", name.place, "keep one of the two", first)
        else:
            pairs[name.text] = (name, value)
    return pairs


class Fields:
    """A mapping with known field names. Reading it reports unknown fields, repeated fields and wrong types."""

    def __init__(self, node: Mapping, known: Collection[str], problems: Problems) -> None:
        self.problems = problems
        self.values: dict[str, Node] = {}
        #: The place of each field's name.
        self.places: dict[str, Place] = {}
        #: The known fields that an unknown one seems to stand for, so that their absence need not be reported too.
        self.misspelt: set[str] = set()
        for name, value in named_pairs(node, problems).values():
            if name.text in known:
                self.values[name.text] = value
                self.places[name.text] = name.place
            else:
                self._report_unknown(name, known)

    def _report_unknown(self, name: Scalar, known: Collection[str]) -> None:
        meant = closest(name.text, known)
        if meant is None:
            fix = f"the fields are {', '.join(sorted(set(known)))}"
        else:
            fix = did_you_mean(meant)
            self.misspelt.add(meant)
        self.problems.error(f"unknown field {describe(name)}", name.place, fix)

    def get(self, name: str) -> Node | None:
        """Returns a field's value, or None if it is absent or blank."""
        node = self.values.get(name)
        if node is None or is_blank(node):
            return None
        return node

    def text(self, name: str) -> Scalar | None:
        """Returns a field's string, or None if it is absent, blank or no string."""
        node = self.values.get(name)
        if node is None or is_blank(node):
            return None
        return as_text(node, f"'{name}'", self.problems)

    def flag(self, name: str, *, default: bool = False) -> bool:
        """Returns a field's boolean, or `default` if it is absent or no boolean."""
        if name not in self.values:
            return default
        value = as_bool(self.values[name], f"'{name}'", self.problems)
        return default if value is None else value

    def texts(self, name: str) -> list[Scalar]:
        """Returns the strings in a field's list."""
        if name not in self.values:
            return []
        strings = []
        for item in as_list(self.values[name], f"'{name}'", self.problems):
            if string := as_text(item, f"each item of '{name}'", self.problems):
                strings.append(string)
        return strings
