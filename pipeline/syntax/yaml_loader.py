"""YAML text to located nodes.

Nodes are built from parser events, not by PyYAML's composer: that lets a repeated key win silently, overflows the C
stack on deep nesting, and puts no bound on what aliases expand to.
"""

from __future__ import annotations

import re
from typing import Any

import yaml
from yaml import events

from ..base.diagnostics import Diagnostic, Failure, Place, fail, nearest
from ..base.limits import MAX_ALIAS_CHARACTERS, MAX_ALIAS_NODES, MAX_DEPTH, MAX_NODES
from .nodes import UNPRINTABLE, Mapping, Node, Scalar, Sequence, is_blank
from .yaml_hints import find_slip

_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_SCALAR, _ENDS = events.ScalarEvent, (events.SequenceEndEvent, events.MappingEndEvent)
#: Makes a NamedTuple in a third of the time that its own constructor takes.
_new: Any = tuple.__new__
_ODD_BREAK = re.compile("[\x85\u2028\u2029]")
_CONFLICT = re.compile(r"^(<{7}|={7}|>{7})( |$)", re.M)


class HasAlias(Exception):
    """A part of a file has an alias. Its anchor may be elsewhere, and the limits on aliases hold for a whole file."""


def load(path: str, text: str, first_line: int = 1, is_part: bool = False) -> Node:
    """The one document in `text`, or a blank scalar if there is none."""
    return _Loader(path, text, first_line, is_part).document()


class _Loader:
    def __init__(self, path: str, text: str, first_line: int, is_part: bool) -> None:
        self.path, self.text, self.first_line, self.is_part = path, text, first_line, is_part
        self.anchors: dict[str, Node] = {}
        self.nodes = self.alias_nodes = self.alias_characters = 0
        # YAML ends a line at three more characters than editors do. With those, its line numbers mislead.
        self.recount = not text.isascii() and _ODD_BREAK.search(text) is not None
        self.may_merge = "<<" in text
        self.counted = (0, 0, 0)

    def document(self) -> Node:
        if odd := UNPRINTABLE.search(self.text):
            message = f"the control character U+{ord(odd[0]):04X} cannot stand in YAML"
            raise fail(message, self.place_of(odd.start()), "remove it")
        self.next = _Parser(self.text).get_event
        found: Node = Scalar("", Place(self.path, self.first_line))
        try:
            self.next()
            while isinstance(start := self.next(), events.DocumentStartEvent):
                node = self.node(self.next(), 0)
                self.next()
                if is_blank(found):
                    found = node
                elif not is_blank(node):
                    fix = "remove this '---' to join the two"
                    raise fail("a second YAML document starts here", self.place(start.start_mark, 3), fix)
        except yaml.MarkedYAMLError as error:
            raise self.syntax_error(error) from None
        return found

    def place_of(self, index: int, width: int = 1) -> Place:
        # Places are mostly asked for in order, so counting goes on from the last.
        at, line, start = self.counted if self.counted[0] <= index else (0, 0, 0)
        line, start = line + self.text.count("\n", at, index), self.text.rfind("\n", at, index) + 1 or start
        self.counted = index, line, start
        return Place(self.path, self.first_line + line, index - start + 1, width)

    def place(self, mark: Any, width: int = 1) -> Place:
        if self.recount:
            return self.place_of(mark.index, width)
        return Place(self.path, self.first_line + mark.line, mark.column + 1, width)

    def syntax_error(self, error: yaml.MarkedYAMLError) -> Failure:
        if conflict := _CONFLICT.search(self.text):
            return fail("a merge conflict is not resolved", self.place_of(conflict.start(), 7))
        mark, problem = error.problem_mark, error.problem or ""
        if error.context_mark and (not mark or "end of stream" in problem or "expected ':'" in problem):
            mark = error.context_mark
        index = min(mark.index if mark else 0, max(len(self.text.rstrip()) - 1, 0))
        noticed = self.place_of(index)
        if "nesting depth" in problem:
            return fail(f"nesting is deeper than the limit of {MAX_DEPTH} levels", noticed)
        said = f"{problem} {error.context or ''}".rstrip()
        if not (slip := find_slip(self.text, index, problem)):
            return fail(f"invalid YAML: {said}", noticed, "close the quotes" if "quoted" in said else "")
        place = self.place_of(slip.start, slip.width)
        related = ((noticed, said),) if noticed.line != place.line else ()
        return Failure(Diagnostic(f"invalid YAML: {slip.cause}", place, slip.fix, related=related))

    def node(self, event: Any, depth: int) -> Node:
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise fail(f"the file holds more than the limit of {MAX_NODES:,} values", self.place(event.start_mark))
        kind, start = type(event), event.start_mark
        node: Node
        if kind is _SCALAR:
            text, written = event.value, self.text[start.index : event.end_mark.index]
            if self.recount:
                place = self.place(start, len(written) or 1)
            else:
                place = _new(Place, (self.path, self.first_line + start.line, start.column + 1, len(written) or 1))
            node = _new(Scalar, (text, place, not event.style and not event.tag, "" if written == text else written))
        elif kind is events.AliasEvent:
            place = self.place(start, len(event.anchor) + 1)
            if self.is_part:
                raise HasAlias
            if event.anchor not in self.anchors:
                fix = nearest(event.anchor, self.anchors)
                raise fail(f"no finished anchor '&{event.anchor}' precedes this alias", place, fix)
            return self.copy(self.anchors[event.anchor], place, depth)
        else:
            place = self.place(start)
            if depth >= MAX_DEPTH:
                raise fail(f"nesting is deeper than the limit of {MAX_DEPTH} levels", place)
            items = []
            while type(child := self.next()) not in _ENDS:
                items.append(self.node(child, depth + 1))
            node = Sequence(items, place) if kind is events.SequenceStartEvent else self.mapping(items, place)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def mapping(self, items: list[Node], place: Place) -> Mapping:
        pairs = list(zip(items[::2], items[1::2], strict=True))
        if self.may_merge and (merges := [pair for pair in pairs if pair[0][0] == "<<"]):
            pairs = [pair for pair in pairs if pair[0][0] != "<<"]
            taken = {key.text for key, _ in pairs if isinstance(key, Scalar)}
            for _, value in merges:
                for other in value.items if isinstance(value, Sequence) else [value]:
                    if not isinstance(other, Mapping):
                        raise fail("'<<' merges a mapping, or a list of mappings", other.place)
                    pairs += [p for p in other.pairs if not (isinstance(p[0], Scalar) and p[0].text in taken)]
                    taken.update(key.text for key, _ in other.pairs if isinstance(key, Scalar))
        return Mapping(pairs, place)

    def copy(self, node: Node, place: Place, depth: int) -> Node:
        """An alias's value, placed at the alias: every place then lies inside the entry that it is about."""
        self.alias_nodes += 1
        if self.alias_nodes > MAX_ALIAS_NODES or self.alias_characters > MAX_ALIAS_CHARACTERS:
            limit = f"{MAX_ALIAS_NODES:,} values or {MAX_ALIAS_CHARACTERS:,} characters"
            raise fail(f"aliases expand to more than the limit of {limit}", place)
        if isinstance(node, Scalar):
            self.alias_characters += len(node.text)
            return Scalar(node.text, place, node.plain, None)
        if depth >= MAX_DEPTH:
            raise fail(f"nesting is deeper than the limit of {MAX_DEPTH} levels", place)
        if isinstance(node, Sequence):
            return Sequence([self.copy(item, place, depth + 1) for item in node.items], place)
        return Mapping([(self.copy(k, place, depth + 1), self.copy(v, place, depth + 1)) for k, v in node.pairs], place)
