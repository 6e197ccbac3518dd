"""A list of operators, split into entries without parsing it.

Parsing torch's YAML takes 200 ms, and splitting it at `- ` in column 0 takes 4. An entry is parsed only when its family
misses in the cache. That is sound while each part is exactly one entry on its own. A file for which this holds is
*plain*, and any other file is parsed whole.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import islice

from ..base.diagnostics import Failure, Place, fail
from ..base.digest import Digest, of_text
from ..base.limits import MAX_ENTRIES, MAX_ENTRY_CHARACTERS, MAX_ERRORS, MAX_SCHEMA_CHARACTERS
from .nodes import UNPRINTABLE, Mapping, Node, Scalar, Sequence, describe, is_blank, scalar_text
from .text import decode, has_hidden_line_breaks, line_at

_ENTRY_START = "\n- "
#: Matches the comments, blank lines and `---` before the first entry.
_PREAMBLE = re.compile(r"(?:(?:---(?=\s))? *+(?:#.*+)?\n)*+")
#: Matches a document marker, a directive, or an item whose dash has no space after it.
_LINE_THAT_IS_NOT_PLAIN = re.compile(r"\n(?:---|\.\.\.|%|-[\t\n])")
_ALIAS = re.compile(r"\*(?<=[ \[,{]\*)[\w-]")
_ANCHOR = re.compile(r"&(?<=[ \[,{]&)[\w-]")
_COMMENTS_AND_BLANK_LINES = re.compile(r"(?:\n(?:#.*+)?)*+")
_USUAL_NAME = r": ([\w:.]{1,400})\("
# The patterns below serve only unusual entries, so they are compiled on first use.
_NEXT_LINE_OF_CONTENT = r"(?:\s++|#.*+)*+(.++)"
_NAME_WITH_SPACES = r"(?a)\s*+(?P<name>[\w:.\s]{1,400}+)(?P<parenthesis>\(?)"
_NAME_BEFORE_PARENTHESIS = r"(?a)([\w:.]{1,400}+)\("


class NotPlain(Exception):
    """Splitting was wrong for this file. The caller starts again, and the same `EntryFile` then parses it whole."""


class Entry:
    """One item of the list, with a digest that changes whenever its meaning may."""

    __slots__ = ("column", "digest", "line", "name", "path")

    path: str
    line: int
    column: int
    #: The operator's `[namespace::]base[.overload]` as far as it can be told, and otherwise ''.
    name: str
    digest: Digest

    @staticmethod
    def of(node: Node, name: str) -> Entry:
        """Returns the entry for a parsed value. Its digest covers relative places, since cached warnings hold them."""
        digest = of_text("".join(_flattened(node, node.place.line)))
        return _ParsedEntry(node.place, name, digest, node)

    @property
    def place(self) -> Place:
        return Place(self.path, self.line, self.column)

    @property
    def namespace(self) -> str:
        """The namespace in the name, or '' if it has none."""
        return self.name.rpartition("::")[0]

    @property
    def label(self) -> str:
        """The name without its namespace."""
        return self.name.rpartition("::")[2]

    def node(self) -> Node:
        """Returns the entry's YAML value. Raises Failure for broken YAML, and NotPlain."""
        raise NotImplementedError

    def may_mention(self, word: str) -> bool:
        """Returns False only if the word is nowhere in the entry. It parses nothing."""
        return True


class _ParsedEntry(Entry):
    """An entry that has been through the parser, which gave a value or an error."""

    __slots__ = ("_outcome",)

    def __init__(self, place: Place, name: str, digest: Digest, outcome: Node | Failure) -> None:
        self.path, self.line, self.column, _ = place
        self.name = name
        self.digest = digest
        self._outcome = outcome

    def node(self) -> Node:
        if isinstance(self._outcome, Failure):
            raise self._outcome
        return self._outcome


class _UnparsedEntry(Entry):
    """A part of a plain file, which is parsed when its value is asked for."""

    __slots__ = ("_file", "_text")

    def __init__(self, file: EntryFile, line: int, name: str, text: str) -> None:
        self.path = file.path
        self.line = line
        self.column = 1
        self.name = name
        self.digest = of_text(text)
        self._file = file
        self._text = text

    def node(self) -> Node:
        return self._file.parse_part(self._text, self.line)

    def may_mention(self, word: str) -> bool:
        return word in self._text


class EntryFile:
    """A YAML file that lists operators. It remembers whether it had to be parsed whole."""

    def __init__(
        self, path: str, data: bytes, schema_field: str = "func", unwrap: Callable[[Node], Node] | None = None
    ) -> None:
        """`schema_field` is the field of an entry that holds its operator's schema.

        `unwrap` finds the list in a file whose top level is something else. It may raise Failure.
        """
        self.path = path
        self._unwrap = unwrap
        self._schema_field = schema_field
        self._usual_start = re.compile(schema_field + _USUAL_NAME, re.A)
        self.text = decode(path, data)
        self._whole: Node | None = None
        self._syntax_error: Failure | None = None

    def entries(self) -> list[Entry]:
        """Returns the entries in file order. Raises Failure if the file cannot be divided into entries."""
        preamble = _PREAMBLE.match(self.text)
        start = preamble.end() if preamble else 0
        if self._whole is None and self._looks_plain(start):
            try:
                return self._split(start)
            except NotPlain:
                pass
        try:
            root = self.whole()
        except Failure as failure:
            return self._split_after_broken_entry(start, failure)
        if is_blank(root):
            return []
        if self._unwrap and not isinstance(root, Sequence):
            root = self._unwrap(root)
        if not isinstance(root, Sequence):
            fix = f"start each entry with '- {self._schema_field}: name(arguments) -> returns'"
            raise fail(f"the top level must be a list of operators, but is {describe(root)}", root.place, fix)
        self._check_count(len(root.items))
        return [Entry.of(item, _name_in(item, self._schema_field)) for item in root.items]

    def whole(self) -> Node:
        """Returns the value of the whole file, which is parsed at most once. Raises Failure for broken YAML."""
        from .yaml_loader import load

        if self._syntax_error is not None:
            raise self._syntax_error
        if self._whole is None:
            try:
                self._whole = load(self.path, self.text)
            except Failure as failure:
                self._syntax_error = failure
                raise
        return self._whole

    def parse_part(self, text: str, line: int) -> Node:
        """Returns the value of the entry whose text follows the `- ` on `line`. Raises Failure, and NotPlain."""
        from .yaml_loader import HasAlias, load

        try:
            node = load(self.path, f"- {text}\n", line, is_part=True)
            if isinstance(node, Sequence) and len(node.items) == 1:
                return node.items[0]
            self.whole()
        except HasAlias:
            self.whole()
        except Failure:
            # Where the whole file is broken too, each part reports its own mistake, so that one run shows them all.
            if not self._parses_whole():
                raise
        raise NotPlain

    def _parses_whole(self) -> bool:
        try:
            self.whole()
        except Failure:
            return False
        return True

    def _looks_plain(self, start: int) -> bool:
        """Returns whether splitting from `start` is worth trying. Parsing a part may still show that it was wrong."""
        text = self.text
        if not text.startswith("- ", start):
            return False
        if _LINE_THAT_IS_NOT_PLAIN.search(text, start) or UNPRINTABLE.search(text, 0, start):
            return False
        if has_hidden_line_breaks(text):
            return False
        # The rest is only a short cut: a part with an alias is not parsed alone, which comes to the same. Without an
        # anchor, a `*` is C++ in a formula.
        if not _ANCHOR.search(text):
            return True
        for alias in islice(_ALIAS.finditer(text), 1000):
            line_so_far = text[max(alias.start() - 200, 0) : alias.start()].rpartition("\n")[2]
            if "#" not in line_so_far:
                return False
        return True

    def _split(self, start: int) -> list[Entry]:
        """Returns the entries from the `- ` at `start` to the end."""
        # The bound keeps a file of nothing but dashes from filling the memory before it is refused.
        parts = self.text[start + len("- ") :].split(_ENTRY_START, MAX_ENTRIES + 1)
        self._check_count(len(parts) - 1)
        entries: list[Entry] = []
        line = line_at(self.text, start)
        nameless = 0
        for part in parts:
            text = part.rstrip("\n")
            if "#" in text:
                text = _without_trailing_comments(text)
            if len(text) > MAX_ENTRY_CHARACTERS:
                self._check_size(text, line)
            usual_start = self._usual_start.match(text)
            name = usual_start[1] if usual_start else self._name_in_unusual_part(text, line)
            entries.append(_UnparsedEntry(self, line, name, text))
            line += part.count("\n") + 1
            if not name:
                # Each nameless entry is an error, and checking would stop before it came to the rest.
                nameless += 1
                if nameless > MAX_ERRORS:
                    break
        return entries

    def _split_after_broken_entry(self, start: int, failure: Failure) -> list[Entry]:
        """Keeps a syntax error in the first entry from hiding the errors in the others. Raises any other error."""
        first_end = self.text.find(_ENTRY_START, start)
        place = failure.diagnostics[0].place
        if first_end < 0 or place is None:
            raise failure
        second = first_end + 1
        if place.line > line_at(self.text, second) or not self._looks_plain(second):
            raise failure
        first = _ParsedEntry(Place(self.path, line_at(self.text, start)), "", of_text(self.text[:second]), failure)
        return [first, *self._split(second)]

    def _name_in_unusual_part(self, text: str, line: int) -> str:
        try:
            return _name_in(self.parse_part(text, line), self._schema_field)
        except Failure:
            match = re.search(_NAME_BEFORE_PARENTHESIS, text[:1000])
            return match[1] if match else ""

    def _check_count(self, count: int) -> None:
        if count > MAX_ENTRIES:
            raise fail(f"the file holds more than the limit of {MAX_ENTRIES:,} entries", Place(self.path))

    def _check_size(self, text: str, line: int) -> None:
        """Raises Failure if an entry is too long even without its comments and indentation."""
        next_line = re.compile(_NEXT_LINE_OF_CONTENT)
        size = 0
        index = 0
        while content := next_line.match(text, index):
            size += len(content[1])
            index = content.end()
            if size > MAX_ENTRY_CHARACTERS:
                limits = f"{MAX_ENTRY_CHARACTERS:,} characters, of which a schema may have {MAX_SCHEMA_CHARACTERS:,}"
                raise fail(f"this entry is longer than the limit of {limits}", Place(self.path, line))


def _without_trailing_comments(text: str) -> str:
    """Drops the comments and blank lines between two entries, so that editing them renders nothing."""
    start = text.find("\n#")
    if start >= 0 and _COMMENTS_AND_BLANK_LINES.fullmatch(text, start) and not UNPRINTABLE.search(text, start):
        return text[:start].rstrip("\n")
    return text


def _name_in(node: Node, schema_field: str) -> str:
    """Returns the operator's name in an entry, or '' if there is none.

    A broken entry still joins its family if at all possible, or the others there would miss it and complain. So if
    `schema_field` gives no name, any string that starts like a schema does.
    """
    pairs = node.pairs if isinstance(node, Mapping) else [(node, node)]
    for field, value in pairs:
        match = re.match(_NAME_WITH_SPACES, scalar_text(value))
        if match and scalar_text(field) == schema_field:
            return "".join(match["name"].split())
    for _, value in pairs:
        match = re.match(_NAME_WITH_SPACES, scalar_text(value))
        if match and match["parenthesis"]:
            return "".join(match["name"].split())
    return ""


def _flattened(node: Node, first_line: int) -> Iterator[str]:
    """Yields pieces of text that together tell a value, with its places, from every other."""
    yield f"({type(node).__name__} {node.place.line - first_line} {node.place.column} {node.place.width}"
    if isinstance(node, Scalar):
        yield repr((node.text, node.plain, node.written))
    elif isinstance(node, Sequence):
        for item in node.items:
            yield from _flattened(item, first_line)
    else:
        for field, value in node.pairs:
            yield from _flattened(field, first_line)
            yield from _flattened(value, first_line)
    yield ")"
