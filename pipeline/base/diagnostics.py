"""A user's mistake as a value: what is wrong, where, and how to mend it."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import Any, NamedTuple

from .limits import MAX_ERRORS


class Place(NamedTuple):
    """A stretch of one line in an input. Lines and columns count from 1."""

    path: str
    line: int = 1
    column: int = 1
    width: int = 1


class Code(Enum):
    """Names the kinds of diagnostic that later steps look for, so that no logic reads the text of a message."""

    CHECKING_STOPPED = "checking-stopped"
    UNKNOWN_TAG = "unknown-tag"


class Diagnostic(NamedTuple):
    message: str
    place: Place | None = None
    fix: str = ""
    severity: str = "error"
    #: The other side of a clash, with a few words on what stands there.
    related: tuple[tuple[Place, str], ...] = ()
    code: Code | None = None

    @staticmethod
    def from_json(value: Any) -> Diagnostic:
        message, place, fix, severity, related, *_ = value
        others = tuple((Place(*other), note) for other, note in related)
        return Diagnostic(message, Place(*place) if place else None, fix, severity, others)


class Failure(Exception):
    """The run cannot go on, through no bug of ours. The command prints the diagnostics and exits with `status`."""

    status = 1

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(
            f"{d.place.path}:{d.place.line}:{d.place.column}: {d.message}" if d.place else d.message
            for d in self.diagnostics
        )


class UsageError(Failure):
    """An option or a configuration key is wrong, rather than an input."""

    status = 2


def fail(message: str, place: Place | None = None, fix: str = "") -> Failure:
    return Failure(Diagnostic(message, place, fix))


class Problems(list[Diagnostic]):
    """Collects diagnostics, so that checking goes on after the first."""

    def error(self, message: str, place: Place | None, fix: str = "", other: tuple[Place, str] | None = None) -> None:
        self.append(Diagnostic(message, place, fix, "error", (other,) if other else ()))
        # One entry can hold a million mistakes, and looking for the fix of each takes time.
        if len(self) > 2 * MAX_ERRORS and self.errors > MAX_ERRORS:
            raise Failure(*self)

    def warning(self, message: str, place: Place | None, fix: str = "") -> None:
        self.append(Diagnostic(message, place, fix, "warning"))

    @property
    def errors(self) -> int:
        return sum(diagnostic.severity == "error" for diagnostic in self) if self else 0

    def raise_errors(self) -> None:
        if self.errors:
            raise Failure(*self)


def nearest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """The fix for a misspelt `word`: the closest known name, or `otherwise` if none is close."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in sorted(known)}
    lower = word[:200].lower()
    # Swapped letters score badly in short names such as CDUA.
    shuffled = [name for name in by_lower if len(name) == len(lower) and sorted(name) == sorted(lower)]
    found = get_close_matches(lower, shuffled, 1, 0.5) or get_close_matches(lower, by_lower, 1, 0.6)
    return f"did you mean '{by_lower[found[0]]}'?" if found else otherwise
