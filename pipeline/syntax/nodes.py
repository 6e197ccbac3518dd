"""YAML values that know where they stand.

Scalars stay text until a reader asks for a type, so a kernel may be called `on` or `no`.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from ..base.diagnostics import Place, Problems, nearest

#: What YAML allows nowhere, not even in a comment.
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_TRUE = frozenset(["true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"])
_FALSE = frozenset(["false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"])
_NULL = frozenset(["", "~", "null", "Null", "NULL"])
_ITEM = re.compile(r"[^,\s](?:[^,]*[^,\s])?")


class Scalar(NamedTuple):
    text: str
    place: Place
    plain: bool = True
    #: The source text, where quoting or folding makes it differ. None if `text` does not stand at `place` at all.
    written: str | None = ""

    def at(self, offset: int, width: int = 1) -> Place:
        """The place of `text[offset:offset + width]`."""
        path, line, column, _ = self.place
        if self.written is None:
            return self.place
        if not self.written:
            return Place(path, line, column + offset, max(width, 1))
        # Folding changes only white space, and quoting only adds characters, so the others appear in order.
        found = self.written.find("\n") if self.written[0] in "|>" else (0 if self.written[0] in "'\"" else -1)
        for character in "".join(self.text[: offset + 1].split()):
            following = self.written.find(character, found + 1)
            found = following if following >= 0 else found
        before = self.written[: max(found, 0)]
        if "\n" in before:
            return Place(path, line + before.count("\n"), len(before) - before.rfind("\n"), max(width, 1))
        return Place(path, line, column + len(before), max(width, 1))

    def split(self) -> list[Scalar]:
        """The parts between commas."""
        if "," not in self.text and self.text and self.text == self.text.strip():
            return [self]
        return [Scalar(m[0], self.at(m.start(), len(m[0])), False, None) for m in _ITEM.finditer(self.text)]


class Sequence(NamedTuple):
    items: list[Node]
    place: Place


class Mapping(NamedTuple):
    #: In file order, repeated keys included.
    pairs: list[tuple[Node, Node]]
    place: Place


Node = Scalar | Sequence | Mapping


def is_blank(node: Node) -> bool:
    return isinstance(node, Scalar) and node.plain and node.text in _NULL


def describe(node: Node) -> str:
    if isinstance(node, Scalar):
        # On the screen, nothing tells it from a plain space.
        note = " (with a no-break space, U+00A0)" * ("\u00a0" in node.text[:60])
        return "nothing" if is_blank(node) else f"'{node.text[:60]}'{note}"
    return "a list" if isinstance(node, Sequence) else "a mapping"


def as_text(node: Node, what: str, problems: Problems) -> Scalar | None:
    if isinstance(node, Scalar) and not (node.plain and node.text in _NULL):
        return node
    problems.error(f"{what} must be a string, but is {describe(node)}", node.place)
    return None


def as_bool(node: Node, what: str, problems: Problems) -> bool | None:
    if isinstance(node, Scalar) and node.plain and (node.text in _TRUE or node.text in _FALSE):
        return node.text in _TRUE
    problems.error(f"{what} must be a boolean, but is {describe(node)}", node.place, "write True or False, unquoted")
    return None


def as_list(node: Node, what: str, problems: Problems) -> list[Node]:
    """The items of a list. A blank value is an empty list."""
    if isinstance(node, Sequence):
        return node.items
    if not is_blank(node):
        problems.error(
            f"{what} must be a list, but is {describe(node)}", node.place, "write [a, b], or one '- ' a line"
        )
    return []


class Fields:
    """A mapping with known keys. Reading it reports unknown keys, repeated keys and values of the wrong type."""

    def __init__(self, node: Mapping, known: Collection[str], problems: Problems) -> None:
        self.problems = problems
        self.values: dict[str, Node] = {}
        self.places: dict[str, Place] = {}
        #: Known keys that an unknown one seems to stand for, so that their absence need not be reported too.
        self.misspelt: set[str] = set()
        for key, value in node.pairs:
            if not isinstance(key, Scalar):
                problems.error(f"a field's name must be a string, but is {describe(key)}", key.place)
            elif key.text in self.places:
                first = (self.places[key.text], "first given here")
                problems.error(f"the field '{key.text}' is repeated", key.place, "keep one of the two", first)
            elif key.text in known:
                self.values[key.text], self.places[key.text] = value, key.place
            else:
                fix = nearest(key.text, known, f"the fields are {', '.join(sorted(known))}")
                self.misspelt.update(name for name in known if f"'{name}'" in fix)
                problems.error(f"unknown field {describe(key)}", key.place, fix)

    def get(self, name: str) -> Node | None:
        """The value, or None if it is absent or blank."""
        node = self.values.get(name)
        return None if node is None or is_blank(node) else node

    def text(self, name: str) -> Scalar | None:
        node = self.values.get(name)
        return None if node is None or is_blank(node) else as_text(node, f"'{name}'", self.problems)

    def flag(self, name: str, default: bool = False) -> bool:
        value = as_bool(self.values[name], f"'{name}'", self.problems) if name in self.values else None
        return default if value is None else value

    def texts(self, name: str) -> list[Scalar]:
        """A list of strings."""
        if name not in self.values:
            return []
        items = as_list(self.values[name], f"'{name}'", self.problems)
        return [text for item in items if (text := as_text(item, f"each item of '{name}'", self.problems))]
