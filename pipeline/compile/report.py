"""What a compile did, for the command to print."""

from dataclasses import dataclass, field
from pathlib import Path

from ..base.diagnostics import Diagnostic


@dataclass
class CompileReport:
    """Collects the results of compiling and linking. Each source is in one of the first three lists."""

    library: Path
    #: The Python module that loads the library, which only an overlay has.
    python_module: Path | None = None
    compiled: list[Path] = field(default_factory=list)
    cached: list[Path] = field(default_factory=list)
    up_to_date: list[Path] = field(default_factory=list)
    #: The sources whose objects are still right, though generated headers that they include have changed.
    kept: list[Path] = field(default_factory=list)
    #: "compiled" if any precompiled header was, else "cached", or "" if all were in place or were not needed.
    precompiled_header: str = ""
    #: Notes and warnings.
    diagnostics: list[Diagnostic] = field(default_factory=list)
    #: What the compiler and the linker printed, though they succeeded.
    output: str = ""

    def note(self, message: str) -> None:
        self._add(Diagnostic(message, severity="note"))

    def warn(self, message: str) -> None:
        self._add(Diagnostic(message, severity="warning"))

    def _add(self, diagnostic: Diagnostic) -> None:
        if diagnostic not in self.diagnostics:
            self.diagnostics.append(diagnostic)
