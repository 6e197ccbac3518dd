"""What to compile and how, as values. Nothing here knows how the sources were made."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ..base.diagnostics import Diagnostic
from .remote import Remote

#: The name of the usual prelude.
PRELUDE = "prelude.h"


@dataclass(frozen=True)
class Unit:
    """One source file."""

    source: Path
    #: The name of the prelude that may be put before its first line, if any, which saves it those includes.
    prelude: str = PRELUDE
    flags: tuple[str, ...] = ()
    #: Whether torch's own headers win over the generated ones, so that no edit of the YAML recompiles it.
    stock_headers: bool = False
    #: A file in the build folder that the compiler gets instead.
    stand_in: Path | None = None


@dataclass(frozen=True)
class Plan:
    out: Path
    cache: Path
    units: tuple[Unit, ...]
    #: The text of each prelude, by name. Those that some unit takes are precompiled.
    preludes: dict[str, str]
    flags: tuple[str, ...] = ()
    jobs: int = 1
    remote: Remote | None = None
    launcher: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return build_folder(self.out)


def build_folder(out: Path) -> Path:
    return out / ".opforge" / "compile"


@dataclass
class Report:
    """What a build did. The three lists of sources do not overlap."""

    library: Path
    compiled: list[Path] = field(default_factory=list)
    cached: list[Path] = field(default_factory=list)
    up_to_date: list[Path] = field(default_factory=list)
    #: "compiled" if any precompiled header was, else "cached", or "" if all were in place or were not needed.
    precompiled_header: str = ""
    #: Notes and warnings.
    diagnostics: list[Diagnostic] = field(default_factory=list)
    #: What the compiler and the linker printed, though they succeeded.
    output: str = ""

    def note(self, message: str, fix: str = "", severity: str = "note") -> None:
        self.diagnostics.append(Diagnostic(message, fix=fix, severity=severity))
