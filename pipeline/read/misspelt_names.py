"""Finds entries that a typing mistake has taken out of their family, which then complains that they are missing.

Families are checked one by one, so such a mistake shows as errors in sound entries. There are two cases. A broken entry
has an error of its own, and the errors that follow from its absence are dropped. An entry with a misspelt name is sound
in itself, and the errors of the two families give way to one about the name. Only a failed run imports this module.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, Failure, Place, Problems, did_you_mean
from ..model.names import family_of, likely_base, likely_label
from ..syntax import nodes
from ..syntax.entries import Entry, NotPlain
from ..syntax.nodes import Scalar, scalar_text
from .entry import Rules, read_entry

#: With more broken families than this, the file has worse than a few typos.
_MOST_FAMILIES = 50
_MOST_GUESSES = 12
#: How much of a broken entry is searched for schemas: the lines of a file's last entry, and the characters of any.
_MOST_LINES = 100
_MOST_CHARACTERS = 50_000
#: Matches a line with a schema, however its start is mistyped. `name` is what stands where the operator's name would.
_SCHEMA_LINE = re.compile(
    r"^[ \t-]*+(?!#)(?:\w{2,6} ?:(?!:)|func\b)?[ '\"]*+(?:\w+::)?(?P<name>[^\s.]{1,200}).*->.*", re.M
)
_ARGUMENTS = re.compile(r"\((?=[A-Z)*]|int|float|bool|str).*")
_TYPE_NAME = re.compile(r"[A-Z]\w*|int|float|bool|str")
_OVERLOAD_NAME = re.compile(r"[A-Z]|out$")


def without_knock_on_errors(
    diagnostics: list[Diagnostic],
    families: Mapping[str, Sequence[Entry]],
    rules: Rules,
    errors_of: Callable[[str, Sequence[Entry]], list[Diagnostic]],
    text_of: Callable[[str], str],
) -> list[Diagnostic]:
    """Returns the diagnostics with one error for each entry that has lost its family, in place of the family's.

    `families` are one target's, by name. `errors_of(name, entries)` analyses a trial family, which is never empty, and
    may return warnings too. `text_of(path)` gives a file's text. The arguments are left as they are.
    """
    try:
        return _Search(diagnostics, families, rules, errors_of, text_of).run()
    except NotPlain:
        return diagnostics


class _Guess(NamedTuple):
    """An entry, and what may have been meant where its base name stands."""

    entry: Entry
    base: str


class _Start(NamedTuple):
    """The first line of an entry."""

    path: str
    line: int
    family: str


class _Search:
    """Revises the diagnostics of one target, family by family."""

    def __init__(
        self,
        diagnostics: list[Diagnostic],
        families: Mapping[str, Sequence[Entry]],
        rules: Rules,
        errors_of: Callable[[str, Sequence[Entry]], list[Diagnostic]],
        text_of: Callable[[str], str],
    ) -> None:
        self.diagnostics = list(diagnostics)
        self.families = {name: entries for name, entries in families.items() if entries}
        self.rules = rules
        self.errors_of = errors_of
        self.text_of = text_of
        self.starts: list[_Start] = []
        for name, entries in self.families.items():
            self.starts += [_Start(entry.path, entry.line, name) for entry in entries]
        self.starts.sort()

    def run(self) -> list[Diagnostic]:
        blamed = {self._family_at(error.place) for error in self.diagnostics if error.severity == "error"} - {""}
        if len(blamed) > _MOST_FAMILIES:
            return self.diagnostics
        broken: list[Entry] = []
        for name in blamed:
            broken += [entry for entry in self.families[name] if not self._is_sound(entry)]
        hidden_names = [name for entry in broken for name in self._names_hidden_in(entry)]
        for name in sorted(blamed - {family_of(entry.name) for entry in broken}):
            if any(entry in broken for entry in self.families[name]):
                continue
            errors = self._reported_errors(name)
            if self._has_hidden_member(name, hidden_names):
                self._drop(errors)
            elif errors:
                self._try_renaming(name, broken)
        return self.diagnostics

    def _drop(self, errors: list[Diagnostic]) -> None:
        self.diagnostics = [diagnostic for diagnostic in self.diagnostics if diagnostic not in errors]

    def _starts_up_to(self, path: str, line: int) -> int:
        """Returns how many entries start on this line or before it, those of earlier files included."""
        return bisect_right(self.starts, (path, line), key=lambda start: (start.path, start.line))

    def _family_at(self, place: Place | None) -> str:
        """Returns the family of the entry that holds a place, or '' if none does."""
        if place is None:
            return ""
        count = self._starts_up_to(place.path, place.line)
        if count == 0 or self.starts[count - 1].path != place.path:
            return ""
        return self.starts[count - 1].family

    def _is_sound(self, entry: Entry) -> bool:
        try:
            return read_entry(entry.node(), self.rules, Problems()) is not None
        except Failure:
            return False

    def _errors(self, name: str, entries: Sequence[Entry]) -> list[Diagnostic]:
        if not entries:
            return []
        return [diagnostic for diagnostic in self.errors_of(name, entries) if diagnostic.severity == "error"]

    def _reported_errors(self, name: str) -> list[Diagnostic]:
        """Returns those errors of a family that are still among the diagnostics."""
        return [error for error in self._errors(name, self.families.get(name, ())) if error in self.diagnostics]

    def _member_names(self, family: str) -> set[str]:
        """Returns the base names that a member of the family has, or may have."""
        usual = {family + ending for ending in ("", "_", "_copy", "_functional")}
        present = {likely_base(entry.name) for entry in self.families[family]}
        return {name for name in usual if family_of(name) == family} | present

    def _has_hidden_member(self, family: str, hidden_names: list[str]) -> bool:
        members = self._member_names(family)
        return any(_may_spell(hidden, member) for hidden in hidden_names for member in members)

    def _names_hidden_in(self, entry: Entry) -> list[str]:
        """Returns the names of the operators that a broken entry has swallowed, and its own if that may be broken."""
        lines = list(_SCHEMA_LINE.finditer(self._entry_text(entry)))
        if lines and entry.name:
            first_line = lines[0].group()
            if f"{entry.name}(" in first_line and first_line.count("(") == first_line.count(")"):
                del lines[0]
        return [re.sub(r"\W", "", _ARGUMENTS.sub("", line["name"])) for line in lines]

    def _entry_text(self, entry: Entry) -> str:
        last_line = entry.line + _MOST_LINES
        following = self._starts_up_to(entry.path, entry.line)
        if following < len(self.starts) and self.starts[following].path == entry.path:
            last_line = self.starts[following].line - 1
        lines = self.text_of(entry.path).split("\n", last_line)[entry.line - 1 : last_line]
        return "\n".join(lines)[:_MOST_CHARACTERS]

    def _try_renaming(self, family: str, broken: list[Entry]) -> None:
        """If another name for one entry ends all the errors of two families, that name is the one mistake."""
        guesses = {*self._guesses_from_other_families(family), *self._guesses_from_autogen(family)}
        nearest_first = sorted(guesses, key=self._nearness)
        # A guess that would replace the file's usual spelling with a rarer one is tried last.
        for guess in sorted(nearest_first[:_MOST_GUESSES], key=lambda guess: self._support(guess) < 0):
            if guess.entry not in broken and self._try_guess(guess):
                return

    def _guesses_from_other_families(self, family: str) -> Iterator[_Guess]:
        """Yields the entries that might leave this family, and the lone entries that might join it."""
        member_names = self._member_names(family)
        for other, other_entries in self.families.items():
            if other == family:
                continue
            yield from _near_misses(self.families[family], self._member_names(other))
            if len(other_entries) == 1:
                yield from _near_misses(other_entries, member_names)

    def _guesses_from_autogen(self, family: str) -> Iterator[_Guess]:
        """Yields the entries whose `autogen` spells their name another way, which the file uses more."""
        for entry in self.families[family]:
            node = entry.node()
            if not isinstance(node, nodes.Mapping):
                continue
            for field, value in node.pairs:
                if scalar_text(field) == "autogen" and isinstance(value, Scalar):
                    meant = family_of(value.text.partition(",")[0].strip())
                    guess = _Guess(entry, likely_base(entry.name).replace(family, meant, 1))
                    if _is_one_typo_apart(family, meant) and self._support(guess) > 0:
                        yield guess

    def _nearness(self, guess: _Guess) -> tuple[int, int, str, Place]:
        """Orders the guesses. The place settles a tie, which would otherwise fall differently from run to run."""
        return self._distance(guess), guess.entry.line, guess.base, guess.entry.place

    def _distance(self, guess: _Guess) -> int:
        """Returns the lines from the entry to the family that it would join. Variants mostly stand together."""
        others = self.families.get(family_of(guess.base), ())
        return min((abs(guess.entry.line - other.line) for other in others), default=0)

    def _support(self, guess: _Guess) -> int:
        """Returns how much more often the file spells the name the new way than the old, in kernels' names too."""
        text = self.text_of(guess.entry.path)
        return _count_word(family_of(guess.base), text) - _count_word(family_of(guess.entry.name), text)

    def _try_guess(self, guess: _Guess) -> bool:
        """Returns whether the guess mends both families. If it does, one error replaces theirs."""
        old_family, new_family = family_of(guess.entry.name), family_of(guess.base)
        if old_family not in self.families or old_family == new_family:
            return False
        renaming = _renamed(guess)
        if renaming is None:
            return False
        renamed, name_place = renaming
        errors = self._reported_errors(old_family) + self._reported_errors(new_family)
        remaining = [entry for entry in self.families[old_family] if entry is not guess.entry]
        joined = sorted([*self.families.get(new_family, ()), renamed], key=lambda entry: entry.line)
        if not errors or self._errors(old_family, remaining) or self._errors(new_family, joined):
            return False

        # The complaint of the family that misses the entry explains the most.
        symptom = min(errors, key=lambda error: (self._family_at(error.place) != new_family, error.place))
        related = ((symptom.place, symptom.message),) if symptom.place else ()
        label = likely_label(guess.entry.name)
        message = f"the name '{label}' seems misspelt, which parts the operator from its variants"
        self._drop(errors)
        self.diagnostics.append(Diagnostic(message, name_place, did_you_mean(renamed.name), related=related))
        return True


def _near_misses(entries: Sequence[Entry], bases: set[str]) -> Iterator[_Guess]:
    """Yields a guess for each entry whose name is one of `bases` with a typo, or with the dot after it left out."""
    for entry in entries:
        written = likely_base(entry.name)
        for base in bases:
            if _is_one_typo_apart(written, base):
                yield _Guess(entry, base)
            elif written.startswith(base) and "." not in entry.name:
                overload = written.removeprefix(base)
                if _OVERLOAD_NAME.match(overload):
                    yield _Guess(entry, f"{base}.{overload}")


def _is_one_typo_apart(first: str, second: str) -> bool:
    """Returns whether one keystroke, or one swap of two, lies between two words that start or end alike."""
    if abs(len(first) - len(second)) > 1 or first == second:
        return False
    if first[:1] != second[:1] and first[-1:] != second[-1:]:
        return False
    while first[:1] == second[:1]:
        first, second = first[1:], second[1:]
    is_replaced = first[1:] == second[1:]
    is_inserted = first[1:] == second or first == second[1:]
    is_swapped = first[:2] == second[:2][::-1] and first[2:] == second[2:]
    return is_replaced or is_inserted or is_swapped


def _may_spell(word: str, name: str) -> bool:
    """Returns whether a broken line's word is the name, perhaps with a typo or run together with a type."""
    if word == name or _is_one_typo_apart(word, name):
        return True
    return word.startswith(name) and _TYPE_NAME.fullmatch(word, len(name)) is not None


def _count_word(word: str, text: str) -> int:
    return len(re.findall(rf"{re.escape(word)}(?![a-z0-9])", text))


def _renamed(guess: _Guess) -> tuple[Entry, Place] | None:
    """Returns the entry under the guessed name, and the place of its present one, or None if it has no schema."""
    node = guess.entry.node()
    if not isinstance(node, nodes.Mapping):
        return None
    written = likely_base(guess.entry.name)
    _, dot, overload = guess.entry.name.partition(".")
    for position, (field, value) in enumerate(node.pairs):
        if scalar_text(field) == "func" and isinstance(value, Scalar):
            start = value.text.partition("(")[0].partition(".")[0].rfind(written)
            schema = value.text[:start] + guess.base + value.text[start + len(written) :]
            pairs = list(node.pairs)
            pairs[position] = (field, Scalar.derived(schema, value.place))
            entry = Entry.of(nodes.Mapping(pairs, node.place), guess.base + dot + overload)
            return entry, value.at(start, len(written))
    return None
