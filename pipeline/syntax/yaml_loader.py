"""Parses YAML text into located nodes.

Nodes are built from parser events, not by PyYAML's composer: that lets a repeated field win silently, overflows the C
stack on deep nesting, and puts no bound on what aliases expand to.
"""

import re
from typing import Any

import yaml
from yaml import events

from ..base.diagnostics import Diagnostic, Failure, Place, fail, nearest
from ..base.limits import MAX_ALIAS_CHARACTERS, MAX_ALIAS_NODES, MAX_DEPTH, MAX_NODES
from .nodes import UNPRINTABLE, Mapping, Node, Scalar, Sequence, is_blank, scalar_text
from .text import has_hidden_line_breaks

#: PyYAML has its fast parser only where it was built with libyaml.
_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_END_EVENTS = (events.SequenceEndEvent, events.MappingEndEvent)
_MERGE = "<<"
_CONFLICT_MARKER = r"(?m)^(<{7}|={7}|>{7})( |$)"


class HasAlias(Exception):
    """A part of a file has an alias. Its anchor may be elsewhere, and the limits on aliases hold for a whole file."""


def load(path: str, text: str, first_line: int = 1, *, is_part: bool = False) -> Node:
    """Returns the one document in `text`, or a blank scalar if there is none. Raises Failure for broken YAML.

    With `is_part`, the text is the part of the file that starts on `first_line`, and an alias raises HasAlias.
    """
    places = _Places(path, text, first_line)
    if unprintable := UNPRINTABLE.search(text):
        message = f"the control character U+{ord(unprintable[0]):04X} cannot stand in YAML"
        raise fail(message, places.of_index(unprintable.start()), "remove it")
    try:
        return _Builder(text, places, is_part=is_part).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, places) from None


class _Places:
    """Turns positions in the parsed text into places in the user's file."""

    def __init__(self, path: str, text: str, first_line: int) -> None:
        self.path = path
        self.first_line = first_line
        self._text = text
        self._marks_mislead = has_hidden_line_breaks(text)
        #: The last index that was asked for, the line breaks before it, and the start of its line.
        self._counted = (0, 0, 0)

    def of_mark(self, mark: Any, width: int = 1) -> Place:
        if self._marks_mislead:
            return self.of_index(mark.index, width)
        return Place(self.path, self.first_line + mark.line, mark.column + 1, width)

    def of_index(self, index: int, width: int = 1) -> Place:
        # Places are mostly asked for in order, so counting goes on from the last one.
        counted, line_breaks, line_start = self._counted
        if index < counted:
            counted, line_breaks, line_start = 0, 0, 0
        last_break = self._text.rfind("\n", counted, index)
        if last_break >= 0:
            line_breaks += self._text.count("\n", counted, index)
            line_start = last_break + 1
        self._counted = (index, line_breaks, line_start)
        return Place(self.path, self.first_line + line_breaks, index - line_start + 1, width)


class _Builder:
    """Builds the nodes of one text from the parser's events, within the limits on size and depth."""

    def __init__(self, text: str, places: _Places, *, is_part: bool) -> None:
        self._text = text
        self._places = places
        self._is_part = is_part
        self._may_merge = _MERGE in text
        self._next_event = _Parser(text).get_event
        self._anchors: dict[str, Node] = {}
        self._nodes = 0
        self._alias_nodes = 0
        self._alias_characters = 0

    def document(self) -> Node:
        """Returns the one document that is not blank."""
        document: Node = Scalar("", Place(self._places.path, self._places.first_line))
        self._next_event()  # The stream starts.
        while isinstance(start := self._next_event(), events.DocumentStartEvent):
            node = self._node(self._next_event(), depth=0)
            self._next_event()  # The document ends.
            if is_blank(document):
                document = node
            elif not is_blank(node):
                place = self._places.of_mark(start.start_mark, len("---"))
                raise fail("a second YAML document starts here", place, "remove this '---' to join the two")
        return document

    def _node(self, event: Any, depth: int) -> Node:
        """Returns the value that starts with `event`."""
        self._nodes += 1
        if self._nodes > MAX_NODES:
            message = f"the file holds more than the limit of {MAX_NODES:,} values"
            raise fail(message, self._places.of_mark(event.start_mark))
        node: Node
        if isinstance(event, events.ScalarEvent):
            node = self._scalar(event)
        elif isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        else:
            node = self._collection(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, event: Any) -> Scalar:
        text, start = event.value, event.start_mark
        written = self._text[start.index : event.end_mark.index]
        place = self._places.of_mark(start, len(written) or 1)
        plain = not event.style and not event.tag
        return Scalar(text, place, plain, "" if written == text else written)

    def _collection(self, start: Any, depth: int) -> Sequence | Mapping:
        place = self._places.of_mark(start.start_mark)
        if depth >= MAX_DEPTH:
            raise _too_deep(place)
        children = []
        while type(event := self._next_event()) not in _END_EVENTS:
            children.append(self._node(event, depth + 1))
        if isinstance(start, events.SequenceStartEvent):
            return Sequence(children, place)
        pairs = list(zip(children[::2], children[1::2], strict=True))
        if self._may_merge:
            pairs = _merged(pairs)
        return Mapping(pairs, place)

    def _alias(self, event: Any, depth: int) -> Node:
        if self._is_part:
            raise HasAlias
        place = self._places.of_mark(event.start_mark, len(f"*{event.anchor}"))
        if event.anchor not in self._anchors:
            fix = nearest(event.anchor, self._anchors)
            raise fail(f"no finished anchor '&{event.anchor}' precedes this alias", place, fix)
        return self._copy(self._anchors[event.anchor], place, depth)

    def _copy(self, node: Node, place: Place, depth: int) -> Node:
        """Returns an alias's value, placed at the alias: every place then lies inside the entry that it is about."""
        self._alias_nodes += 1
        if self._alias_nodes > MAX_ALIAS_NODES or self._alias_characters > MAX_ALIAS_CHARACTERS:
            limit = f"{MAX_ALIAS_NODES:,} values or {MAX_ALIAS_CHARACTERS:,} characters"
            raise fail(f"aliases expand to more than the limit of {limit}", place)
        if isinstance(node, Scalar):
            self._alias_characters += len(node.text)
            return Scalar(node.text, place, node.plain, written=None)
        if depth >= MAX_DEPTH:
            raise _too_deep(place)
        if isinstance(node, Sequence):
            return Sequence([self._copy(item, place, depth + 1) for item in node.items], place)
        pairs = []
        for name, value in node.pairs:
            pairs.append((self._copy(name, place, depth + 1), self._copy(value, place, depth + 1)))
        return Mapping(pairs, place)


def _merged(pairs: list[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
    """Replaces each `<<` with the pairs that it brings in. The mapping's own pairs win, and then the earlier merge."""
    others: list[Node] = []
    merged = []
    for name, value in pairs:
        if scalar_text(name) != _MERGE:
            merged.append((name, value))
        elif isinstance(value, Sequence):
            others += value.items
        else:
            others.append(value)
    taken = {name.text for name, _ in merged if isinstance(name, Scalar)}
    for other in others:
        if not isinstance(other, Mapping):
            raise fail("'<<' merges a mapping, or a list of mappings", other.place)
        for name, value in other.pairs:
            if not isinstance(name, Scalar) or name.text not in taken:
                merged.append((name, value))
        taken.update(name.text for name, _ in other.pairs if isinstance(name, Scalar))
    return merged


def _too_deep(place: Place) -> Failure:
    return fail(f"nesting is deeper than the limit of {MAX_DEPTH} levels", place)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, places: _Places) -> Failure:
    """Returns the parser's error in the user's terms. PyYAML tells its errors apart only by their words."""
    from .yaml_hints import find_hint

    if conflict := re.search(_CONFLICT_MARKER, text):
        return fail("a merge conflict is not resolved", places.of_index(conflict.start(), len(conflict[1])))
    problem = error.problem or ""
    index = _index_of(error, text)
    noticed = places.of_index(index)
    if "nesting depth" in problem:
        return _too_deep(noticed)
    parser_says = f"{problem} {error.context or ''}".rstrip()
    hint = find_hint(text, index, problem)
    if hint is None:
        fix = "close the quotes" if "quoted" in parser_says else ""
        return fail(f"invalid YAML: {parser_says}", noticed, fix)
    place = places.of_index(hint.start, hint.width)
    related = ((noticed, parser_says),) if noticed.line != place.line else ()
    return Failure(Diagnostic(f"invalid YAML: {hint.cause}", place, hint.fix, related=related))


def _index_of(error: yaml.MarkedYAMLError, text: str) -> int:
    """Returns where an error is best shown: for something that never ends, that is where it starts."""
    problem = error.problem or ""
    mark = error.problem_mark
    never_ends = "end of stream" in problem or "expected ':'" in problem
    if error.context_mark and (never_ends or not mark):
        mark = error.context_mark
    if not mark:
        return 0
    last_visible = max(len(text.rstrip()) - 1, 0)
    return min(mark.index, last_visible)
