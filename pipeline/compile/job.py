"""What to compile and how, as values. Nothing here knows how the sources were made."""

from dataclasses import dataclass
from pathlib import Path

from .remote import RemoteCache

#: The name of the usual prelude. prelude.py says what a prelude is.
PRELUDE = "prelude.h"


@dataclass(frozen=True)
class TranslationUnit:
    """One C++ source, with what is particular to compiling it. It gives one object."""

    source: Path
    #: The name of the prelude that may be put before the source's first line, or "" if none may.
    prelude: str = PRELUDE
    #: Compiler flags that follow the job's and the user's.
    flags: tuple[str, ...] = ()
    #: Whether torch's own headers win over the generated ones, so that no edit of the YAML recompiles the source.
    stock_headers: bool = False
    #: A file in the build folder that the compiler reads in place of `source`. Reports still name `source`.
    substitute: Path | None = None


@dataclass(frozen=True)
class CompileJob:
    """All the translation units of one library, with the settings that they share."""

    #: The output folder, which holds the generated files.
    out: Path
    cache: Path
    translation_units: tuple[TranslationUnit, ...]
    #: The text of each prelude, by name. Those that some translation unit takes are precompiled.
    preludes: dict[str, str]
    flags: tuple[str, ...] = ()
    #: The number of compilers that may run at once.
    processes: int = 1
    remote: RemoteCache | None = None
    #: A command, such as distcc, that is put before the compiler's.
    launcher: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return build_folder_of(self.out)


def build_folder_of(out: Path) -> Path:
    """Returns the folder that holds the ninja files and the objects of the output folder `out`."""
    return out / ".opforge" / "compile"
