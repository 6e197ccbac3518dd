"""A user's mistake as a value: what is wrong, where, and how to mend it.

A run with nothing to do imports this module, so it imports nothing heavy.
"""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from .limits import MAX_ERRORS

#: Only this much of a misspelt word is compared with the known names, since comparing takes quadratic time.
_LONGEST_COMPARED = 200


class Place(NamedTuple):
    """A stretch of one line in an input. Lines and columns count from 1."""

    path: str
    line: int = 1
    column: int = 1
    width: int = 1


class Code(Enum):
    """Names the kinds of diagnostic that later steps look for, so that no logic reads the text of a message."""

    UNKNOWN_TAG = "unknown-tag"


class Diagnostic(NamedTuple):
    """One error, warning or note for the user."""

    message: str
    place: Place | None = None
    fix: str = ""
    severity: str = "error"
    #: The other side of a clash, with a few words on what stands there.
    related: tuple[tuple[Place, str], ...] = ()
    code: Code | None = None


class Failure(Exception):
    """The run cannot go on, through no bug of ours. The command prints the diagnostics and exits with `status`."""

    status = 1

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        lines = []
        for diagnostic in self.diagnostics:
            if place := diagnostic.place:
                lines.append(f"{place.path}:{place.line}:{place.column}: {diagnostic.message}")
            else:
                lines.append(diagnostic.message)
        return "\n".join(lines)


class UsageError(Failure):
    """An option or a configuration key is wrong, rather than an input."""

    status = 2


def fail(message: str, place: Place | None = None, fix: str = "") -> Failure:
    """Returns a Failure with one error, for the caller to raise."""
    return Failure(Diagnostic(message, place, fix))


class Problems(list[Diagnostic]):
    """Collects diagnostics, so that checking goes on after the first."""

    def error(
        self,
        message: str,
        place: Place | None,
        fix: str = "",
        other: tuple[Place, str] | None = None,
        *,
        code: Code | None = None,
    ) -> None:
        """Adds an error, and raises Failure once there are too many. `other` is the other side of a clash."""
        related = (other,) if other else ()
        self.append(Diagnostic(message, place, fix, "error", related, code))
        # One entry can hold a million mistakes, and looking for the fix of each takes time.
        if len(self) > 2 * MAX_ERRORS and self.errors > MAX_ERRORS:
            raise Failure(*self)

    def warning(self, message: str, place: Place | None, fix: str = "") -> None:
        self.append(Diagnostic(message, place, fix, "warning"))

    @property
    def errors(self) -> int:
        """The number of errors, not counting warnings and notes."""
        count = 0
        for diagnostic in self:
            if diagnostic.severity == "error":
                count += 1
        return count

    def raise_errors(self) -> None:
        """Raises Failure with all the diagnostics if any of them is an error."""
        if self.errors:
            raise Failure(*self)


def closest(word: str, known: Iterable[str]) -> str | None:
    """Returns the known name that `word` seems to be a misspelling of, or None if no name is close."""
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in sorted(known)}
    word = word[:_LONGEST_COMPARED].lower()
    # Swapped letters score badly in short names such as CDUA, so anagrams go first and need a lower score.
    anagrams = [name for name in by_lower_case if len(name) == len(word) and sorted(name) == sorted(word)]
    matches = get_close_matches(word, anagrams, n=1, cutoff=0.5)
    if not matches:
        matches = get_close_matches(word, by_lower_case, n=1, cutoff=0.6)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(name: str) -> str:
    return f"did you mean '{name}'?"


def nearest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Returns the fix for a misspelt `word`, which suggests the closest known name, or `otherwise` if none is close."""
    name = closest(word, known)
    return otherwise if name is None else did_you_mean(name)
