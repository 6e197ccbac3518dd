"""A list of operators, split into entries without parsing it.

Parsing torch's YAML takes 200 ms, and splitting it at `- ` in column 0 takes 4. An entry is parsed only when its family
misses in the cache. That is sound while each part is exactly one entry on its own; any other file is parsed whole.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from ..base import digest
from ..base.diagnostics import Failure, Place, fail
from ..base.limits import MAX_ENTRIES, MAX_ENTRY_CHARACTERS, MAX_ERRORS, MAX_SCHEMA_CHARACTERS
from .nodes import UNPRINTABLE, Mapping, Node, Scalar, Sequence, describe, is_blank
from .text import decode

_PREAMBLE = re.compile(r"(?:(?:---(?=\s))? *+(?:#.*+)?\n)*+")
_NOT_PLAIN = re.compile(r"\n(?:---|\.\.\.|%|-[\t\n])")
_ALIAS = re.compile(r"\*(?<=[ \[,{]\*)[\w-]")
_TRAILER = re.compile(r"(?:\n(?:#.*+)?)*+")
_CONTENT = re.compile(r"(?:\s++|#.*+)*+(.++)")
_PLAIN_NAME = re.compile(r"func: ([\w:.]{1,400})\(", re.A)
_ANY_NAME = re.compile(r"\s*+([\w:.\s]{1,400}+)(\(?)", re.A)
_NAME_IN_TEXT = re.compile(r"([\w:.]{1,400}+)\(", re.A)


class NotPlain(Exception):
    """Splitting was wrong for this file. Start again: its `EntryFile` now parses it whole."""


class Entry:
    """One item of the list. `name` is its operator's, as far as it can be told, and '' otherwise."""

    __slots__ = ("_file", "_node", "_text", "column", "digest", "line", "name", "path")

    def __init__(self, path: str, line: int, column: int, name: str, content: digest.Digest) -> None:
        self.path, self.line, self.column, self.name, self.digest = path, line, column, name, content
        self._file: EntryFile | None = None
        self._node: Node | Failure | None = None
        self._text = ""

    @staticmethod
    def of(node: Node, name: str) -> Entry:
        """An entry from a parsed value. Its digest holds relative places, since cached warnings do."""
        path, line, column, _ = node.place
        entry = Entry(path, line, column, name, digest.of_text("".join(_flatten(node, line))))
        entry._node = node
        return entry

    @property
    def place(self) -> Place:
        return Place(self.path, self.line, self.column)

    def node(self) -> Node:
        """Raises Failure for broken YAML, and NotPlain."""
        if isinstance(self._node, Failure):
            raise self._node
        if self._node is not None:
            return self._node
        assert self._file is not None
        return self._file.parse_part(self._text, self.line)


def _flatten(node: Node, origin: int) -> Iterator[str]:
    yield f"({type(node).__name__} {node.place.line - origin} {node.place.column} {node.place.width}"
    if isinstance(node, Scalar):
        yield repr((node.text, node.plain, node.written))
    else:
        for child in node.items if isinstance(node, Sequence) else (part for pair in node.pairs for part in pair):
            yield from _flatten(child, origin)
    yield ")"


def _name_in(node: Node) -> str:
    """A broken entry still joins its family if at all possible, or the others there would miss it and complain."""
    pairs = node.pairs if isinstance(node, Mapping) else [(node, node)]
    for key, value in sorted(pairs, key=lambda pair: pair[0][0] != "func"):
        if isinstance(value, Scalar) and (found := _ANY_NAME.match(value.text)) and (found[2] or key[0] == "func"):
            return "".join(found[1].split())
    return ""


def _is_trailer(text: str, start: int) -> bool:
    return _TRAILER.fullmatch(text, start) is not None and not UNPRINTABLE.search(text, start)


class EntryFile:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.text = decode(path, data)
        self._whole: Node | Failure | None = None

    def entries(self) -> list[Entry]:
        preamble = _PREAMBLE.match(self.text)
        start = preamble.end() if preamble else 0
        if (self._whole is None or isinstance(self._whole, Failure)) and self._is_plain(start):
            try:
                return self._split(start)
            except NotPlain:
                pass
        try:
            root = self.whole()
        except Failure as failure:
            return self._after_broken_start(start, failure)
        if isinstance(root, Sequence):
            self._check_count(len(root.items))
            return [Entry.of(item, _name_in(item)) for item in root.items]
        if is_blank(root):
            return []
        fix = "start each entry with '- func: name(arguments) -> returns'"
        raise fail(f"the top level must be a list of operators, but is {describe(root)}", root.place, fix)

    def _after_broken_start(self, start: int, failure: Failure) -> list[Entry]:
        """A slip in the first entry should not hide those in the others."""
        second, place = self.text.find("\n- ", start) + 1, failure.diagnostics[0].place
        if not place or not second or place.line > self.text.count("\n", 0, second) + 1 or not self._is_plain(second):
            raise failure
        first = Entry(self.path, self.text.count("\n", 0, start) + 1, 1, "", digest.of_text(self.text[:second]))
        first._node = failure
        return [first, *self._split(second)]

    def whole(self) -> Node:
        from .yaml_loader import load

        if self._whole is None:
            try:
                self._whole = load(self.path, self.text)
            except Failure as failure:
                self._whole = failure
        if isinstance(self._whole, Failure):
            raise self._whole
        return self._whole

    def _is_plain(self, start: int) -> bool:
        text = self.text
        if not text.startswith("- ", start) or _NOT_PLAIN.search(text, start) or UNPRINTABLE.search(text, 0, start):
            return False
        if not text.isascii() and any(odd in text for odd in "\x85\u2028\u2029"):
            return False
        # Only a short cut: a part with an alias is not parsed alone, which comes to the same.
        stars = [found.start() for found in islice(_ALIAS.finditer(text), 1000)]
        return all("#" in text[max(at - 200, 0) : at].rpartition("\n")[2] for at in stars)

    def _check_count(self, count: int) -> None:
        if count > MAX_ENTRIES:
            raise fail(f"the file holds more than the limit of {MAX_ENTRIES:,} entries", Place(self.path))

    def _split(self, start: int) -> list[Entry]:
        self._check_count(self.text.count("\n- "))
        entries, line = [], self.text.count("\n", 0, start) + 1
        nameless = 0
        for part in self.text[start + 2 :].split("\n- "):
            # Comments and blank lines between entries belong to neither, so editing them renders nothing.
            text = part.rstrip("\n")
            if (comment := text.find("\n#")) >= 0 and _is_trailer(text, comment):
                text = text[:comment].rstrip("\n")
            if len(text) > MAX_ENTRY_CHARACTERS:
                self._check_size(text, line)
            found = _PLAIN_NAME.match(text)
            entry = Entry(self.path, line, 1, found[1] if found else self._name(text, line), digest.of_text(text))
            entry._file, entry._text = self, text
            entries.append(entry)
            line += part.count("\n") + 1
            # Each of these is an error, and checking would stop before it came to the rest.
            if not entry.name and (nameless := nameless + 1) > MAX_ERRORS:
                break
        return entries

    def _check_size(self, text: str, line: int) -> None:
        size = at = 0
        while size <= MAX_ENTRY_CHARACTERS and (content := _CONTENT.match(text, at)):
            size, at = size + len(content[1]), content.end()
        if size > MAX_ENTRY_CHARACTERS:
            limits = f"{MAX_ENTRY_CHARACTERS:,} characters, of which a schema may have {MAX_SCHEMA_CHARACTERS:,}"
            raise fail(f"this entry is longer than the limit of {limits}", Place(self.path, line))

    def _name(self, text: str, line: int) -> str:
        try:
            return _name_in(self.parse_part(text, line))
        except Failure:
            found = _NAME_IN_TEXT.search(text[:1000])
            return found[1] if found else ""

    def parse_part(self, text: str, line: int) -> Node:
        from .yaml_loader import HasAlias, load

        try:
            node = load(self.path, f"- {text}\n", line, is_part=True)
            if isinstance(node, Sequence) and len(node.items) == 1:
                return node.items[0]
            self.whole()
        except HasAlias:
            self.whole()
        except Failure as own:
            # Where the whole file is broken too, each part reports its own mistake, so that one run shows them all.
            try:
                self.whole()
            except Failure:
                raise own from None
        raise NotPlain
