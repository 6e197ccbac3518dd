"""What to compile and how, as values. Nothing here knows how the sources were made."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from ..system.paths import BOOKKEEPING
from .remote import RemoteCache


class Headers(Enum):
    """Which header a source gets, where both the output folder and the wheel have one of that name."""

    GENERATED = auto()
    #: The generated ones, except for the class Tensor, so that no new method recompiles the source.
    STOCK_TENSOR = auto()
    #: The wheel's, so that no edit of the YAML recompiles the source.
    STOCK = auto()


@dataclass(frozen=True)
class TranslationUnit:
    """One source, with what is particular to compiling it. It gives one object."""

    #: An absolute path, in which no symbolic link of the user's is resolved.
    source: Path
    headers: Headers = Headers.GENERATED
    #: A file in the build folder that the compiler reads in place of `source`. Reports still name `source`.
    substitute: Path | None = None
    #: The generated sources that `source` includes. Reports name these instead of it.
    parts: tuple[Path, ...] = ()

    @property
    def reported_sources(self) -> tuple[Path, ...]:
        return self.parts or (self.source,)


@dataclass(frozen=True)
class CompileJob:
    """All the translation units of one library, with the settings that they share."""

    #: The output folder, which holds the generated files.
    out: Path
    cache: Path
    #: The folder in which the compiler runs.
    working_folder: Path
    translation_units: tuple[TranslationUnit, ...]
    flags: tuple[str, ...] = ()
    include_folders: tuple[Path, ...] = ()
    #: The folders of the user's `--headers`, which serve only an `#include` with quotes and so hide no system header.
    header_folders: tuple[Path, ...] = ()
    #: The number of compilers that may run at once.
    processes: int = 1
    remote: RemoteCache | None = None
    #: A command, such as distcc, that is put before the compiler's.
    launcher: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return build_folder_of(self.out)

    @property
    def stock_tensor_folder(self) -> Path:
        """The folder for copies of the wheel's headers that define the class Tensor."""
        return self.folder / "stock"


def build_folder_of(out: Path) -> Path:
    """Returns the folder that holds the objects of the output folder `out`."""
    return out / BOOKKEEPING / "compile"
