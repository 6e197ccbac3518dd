"""Entries that a slip has taken out of their family, which then complains that they are missing."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from ..base.diagnostics import Diagnostic
from ..base.diagnostics import Failure
from ..base.diagnostics import Place
from ..base.diagnostics import Problems
from ..read.entry import read_entry
from ..model.names import family_of
from ..syntax.entries import Entry
from ..syntax.entries import NotPlain
from ..syntax.nodes import Mapping
from ..syntax.nodes import Node
from ..syntax.nodes import Scalar
from ..targets.tables import TableTarget
from ..targets.target import FamilySource

#: With more broken families than this, the file has worse than a few typos.
_MOST_FAMILIES = 50
_MOST_GUESSES = 12
#: What stands where an operator's name would, on a line with a schema.
_SCHEMA_LINE = re.compile(r"^[ \t-]*+(?!#)(?:\w{2,6} ?:(?!:)|func\b)?[ '\"]*+(?:\w+::)?([^\s.]{1,200})(.*->.*)", re.M)


def without_knock_on_errors(found: list[Diagnostic], families: Sequence[FamilySource]) -> list[Diagnostic]:
    for target in {source.target for source in families}:
        if isinstance(target, TableTarget):
            try:
                found = _Search(target, [s for s in families if s.target is target and s.entries], found).run()
            except NotPlain:
                continue
    return found


def _base(entry: Entry) -> str:
    return entry.name.rpartition(":")[2].partition(".")[0]


def _spellings(source: FamilySource) -> set[str]:
    """The names that a member of the family may have."""
    usual = {source.name + ending for ending in ("", "_", "_copy", "_functional")}
    return {name for name in usual if family_of(name) == source.name} | {_base(entry) for entry in source.entries}


def _is_near(one: str, other: str) -> bool:
    """Whether one keystroke, or one swap of two, lies between them."""
    if abs(len(one) - len(other)) > 1 or one == other or not (one[:1] == other[:1] or one[-1:] == other[-1:]):
        return False
    same = next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[same:], other[same:]
    return one[1:] in (other, other[1:]) or one == other[1:] or (one[1::-1], one[2:]) == (other[:2], other[2:])


def _is_spelt(word: str, name: str) -> bool:
    """Whether a broken line's `word` is the name, perhaps run together with the first argument's type."""
    return _is_near(word, name) or re.fullmatch(rf"{re.escape(name)}(?:[A-Z]\w*|int|float|bool|str)?", word) is not None


def _distance(entry: Entry, base: str, sources: dict[str, FamilySource]) -> tuple[int, int, str]:
    """In lines, to the family that the entry would join. Variants mostly stand together."""
    others = sources[family_of(base)].entries if family_of(base) in sources else ()
    return min([abs(entry.line - other.line) for other in others], default=0), entry.line, base


def _renamed(entry: Entry, base: str) -> tuple[Entry, Place] | None:
    """The entry under another name, and the place of its present one."""
    node, old = entry.node(), _base(entry)
    pairs: list[tuple[Node, Node]] = list(node.pairs) if isinstance(node, Mapping) else []
    for number, (key, value) in enumerate(pairs):
        if key[0] == "func" and isinstance(value, Scalar):
            at = value.text.partition("(")[0].partition(".")[0].rfind(old)
            pairs[number] = key, Scalar(value.text[:at] + base + value.text[at + len(old) :], value.place, False, None)
            name = base + "".join(entry.name.partition(".")[1:])
            return Entry.of(Mapping(pairs, node.place), name), value.at(at, len(old))
    return None


class _Search:
    def __init__(self, target: TableTarget, sources: list[FamilySource], found: list[Diagnostic]) -> None:
        self.target, self.sources, self.found = target, {source.name: source for source in sources}, found
        self.starts = sorted((entry.path, entry.line, source.name) for source in sources for entry in source.entries)

    def run(self) -> list[Diagnostic]:
        blamed = {self._owner(d.place) for d in self.found if d.place and d.severity == "error"} - {""}
        if len(blamed) > _MOST_FAMILIES:
            return self.found
        broken = [entry for name in blamed for entry in self.sources[name].entries if not self._is_sound(entry)]
        hidden = [name for entry in broken for name in self._names_in(entry)]
        for name in sorted(blamed - {family_of(entry.name) for entry in broken}):
            source = self.sources[name]
            if any(entry in broken for entry in source.entries):
                continue
            errors = [error for error in self._errors(source) if error in self.found]
            spellings = _spellings(source)
            if any(_is_spelt(word, known) for word in hidden for known in spellings):
                self.found = [d for d in self.found if d not in errors]
            elif errors:
                self._try_renaming(source, broken)
        return self.found

    def _owner(self, place: Place) -> str:
        at = bisect_right(self.starts, (place.path, place.line + 1)) - 1
        return self.starts[at][2] if at >= 0 and self.starts[at][0] == place.path else ""

    def _is_sound(self, entry: Entry) -> bool:
        try:
            return read_entry(entry.node(), self.target.rules, Problems()) is not None
        except Failure:
            return False

    def _errors(self, source: FamilySource) -> list[Diagnostic]:
        problems = Problems()
        if source.entries:
            self.target.analyse(source, problems)
        return [problem for problem in problems if problem.severity == "error"]

    def _names_in(self, entry: Entry) -> list[str]:
        """Of operators that a broken entry has swallowed, and its own where that may be what is broken."""
        following = self.starts[bisect_right(self.starts, (entry.path, entry.line + 1)) :][:1]
        end = following[0][1] - 1 if following and following[0][0] == entry.path else entry.line + 100
        text = "\n".join(self._text(entry).split("\n", end)[entry.line - 1 : end])[:50_000]
        lines = list(_SCHEMA_LINE.finditer(text))
        if (
            lines
            and entry.name
            and f"{entry.name}(" in lines[0][0]
            and lines[0][0].count("(") == lines[0][0].count(")")
        ):
            del lines[0]
        return [re.sub(r"\W", "", re.sub(r"\((?=[A-Z)*]|int|float|bool|str).*", "", line[1])) for line in lines]

    def _text(self, entry: Entry) -> str:
        return self.target.inputs.text(entry.path)

    def _guesses(self, source: FamilySource) -> Iterator[tuple[Entry, str]]:
        """Entries that might leave this family or join it, and under which base name."""
        own = _spellings(source)
        for other in self.sources.values():
            if other is not source:
                moves = [(entry, base) for base in _spellings(other) for entry in source.entries]
                moves += [(entry, base) for entry in other.entries for base in own] if len(other.entries) == 1 else []
                for entry, base in moves:
                    if _is_near(old := _base(entry), base):
                        yield entry, base
                    elif old.startswith(base) and "." not in entry.name and re.match("[A-Z]|out$", old[len(base) :]):
                        yield entry, f"{base}.{old[len(base) :]}"
        for entry in source.entries:
            node = entry.node()
            for key, value in node.pairs if isinstance(node, Mapping) else ():
                if key[0] == "autogen" and isinstance(value, Scalar):
                    root = family_of(value.text.partition(",")[0].strip())
                    base = _base(entry).replace(source.name, root, 1)
                    if _is_near(source.name, root) and self._support(entry, base) > 0:
                        yield entry, base

    def _support(self, entry: Entry, base: str) -> int:
        """How much more often the file spells a name the new way, in kernels' names too, than the old."""
        text = self._text(entry)
        new, old = (len(re.findall(rf"{re.escape(family_of(n))}(?![a-z0-9])", text)) for n in (base, entry.name))
        return new - old

    def _try_renaming(self, source: FamilySource, broken: list[Entry]) -> None:
        """If another name for one entry ends all the errors of two families, that name is the one mistake."""
        guesses = sorted(set(self._guesses(source)), key=lambda guess: _distance(guess[0], guess[1], self.sources))
        for entry, base in sorted(guesses[:_MOST_GUESSES], key=lambda guess: self._support(*guess) < 0):
            left = self.sources.get(family_of(entry.name))
            joined = self.sources.get(family_of(base), source._replace(name=family_of(base), entries=()))
            if not left or left is joined or entry in broken or not (moved := _renamed(entry, base)):
                continue
            rest = left._replace(entries=tuple(other for other in left.entries if other is not entry))
            grown = joined._replace(entries=tuple(sorted((*joined.entries, moved[0]), key=lambda e: e.line)))
            errors = [error for side in (left, joined) for error in self._errors(side) if error in self.found]
            if self._errors(rest) or self._errors(grown) or not errors:
                continue
            first = min(errors, key=lambda error: (self._owner(error.place or Place("")) != joined.name, error.place))
            label = entry.name.rpartition(":")[2]
            related = tuple((error.place, error.message) for error in [first] if error.place)
            message = f"the name '{label}' seems misspelt, which parts the operator from its variants"
            self.found = [d for d in self.found if d not in errors]
            self.found.append(Diagnostic(message, moved[1], f"did you mean '{moved[0].name}'?", "error", related))
            return
