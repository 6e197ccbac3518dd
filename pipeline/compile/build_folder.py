"""The build folder, and the names by which the compiler knows each file.

A compiler's arguments enter ccache's keys, and `__FILE__` enters objects. So the compiler runs in the build folder and
reaches everything else by a relative name: the output folder as `../..`, and torch, each of the user's sources and
each `-I` folder through a symbolic link. The links exist only while a build runs, as they may lead to a folder above.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..system.files import write_if_changed
from ..system.lock import FileLock
from .job import CompileJob, TranslationUnit
from .toolchain import Torch

#: The output folder, as seen from the build folder.
_OUT = "../.."
#: A flag that takes a path, and that path unless it is the next word.
_PATH_FLAG = re.compile(r"(-I|-isystem|-iquote|-idirafter|-include|-imacros|--sysroot=|@)(.*)", re.DOTALL)
_DEBUG_FLAG = re.compile(r"-g(?!0).*")
#: This leaves room for suffixes within a file system's limit of 255 bytes.
_LONGEST_NAME = 150


def lock_build_folder(path: Path) -> FileLock:
    """Waits until no other build uses the folder, and returns its lock. The folder is made if it is missing."""
    return FileLock(path / "lock")


class BuildFolder:
    """Gives each file of a job its name relative to the build folder. Making one writes nothing."""

    def __init__(self, job: CompileJob, torch: Torch, user_flags: Sequence[str]) -> None:
        self.job = job
        self.path = job.folder
        #: The real folder behind each symbolic link, by the link's name.
        self.links: dict[str, Path] = {}
        #: The name of the file that the compiler reads, for each translation unit.
        self.source_names: dict[TranslationUnit, str] = {}
        #: The name of the file that the compiler writes, for each translation unit.
        self.object_names: dict[TranslationUnit, str] = {}

        self._torch_flags = self._torch_include_flags(torch)
        self._user_flags = self._relocate_flags(user_flags)
        for translation_unit in job.translation_units:
            self._name_files(translation_unit)

    def flags(self, translation_unit: TranslationUnit | None = None) -> list[str]:
        """Returns the compiler flags of a translation unit, or those of a prelude if none is given."""
        stock_headers = translation_unit is not None and translation_unit.stock_headers
        generated_headers = ["-idirafter" if stock_headers else "-I", _OUT]
        flags = [*self.job.flags, *generated_headers, *self._torch_flags, *self._user_flags]
        if translation_unit is not None:
            flags += translation_unit.flags
        if any(_DEBUG_FLAG.fullmatch(flag) for flag in flags):
            # A debugger looks for the sources after the links have gone.
            flags += [f"-fdebug-prefix-map={link}/={target}/" for link, target in self.links.items()]
        return flags

    def with_real_paths(self, text: str) -> str:
        """Returns `text` with the compiler's names for files replaced by their real paths."""
        real_paths = {**self.links, _OUT: self.job.out}
        any_name = "|".join(re.escape(name) for name in real_paths)
        # A name counts only at the start of a path, and not as the start of a longer name.
        pattern = rf"(?<![\w./-])(?:\./)?({any_name})(?![\w.-])"
        return re.sub(pattern, lambda match: str(real_paths[match[1]]), text)

    def write(self, name: str, text: str, *, executable: bool = False) -> None:
        """Writes a file of the build folder. One that has this text already keeps its time, which ninja reads."""
        write_if_changed(self.path / name, os.fsencode(text), mode=0o777 if executable else 0o666)

    @contextmanager
    def links_in_place(self) -> Iterator[None]:
        """Makes the symbolic links, and removes them when the block ends."""
        links_folder = self.path / "links"
        shutil.rmtree(links_folder, ignore_errors=True)  # A build that was killed leaves its links behind.
        try:
            links_folder.mkdir()
            for link, target in self.links.items():
                (self.path / link).symlink_to(target)
            yield
        finally:
            shutil.rmtree(links_folder, ignore_errors=True)

    def _add_link(self, name: str, target: Path) -> Path:
        """Returns the relative name of a new link to the folder `target`."""
        link = _unique_name(f"links/{_safe_file_name(name)}", self.links)
        self.links[link] = target
        return Path(link)

    def _torch_include_flags(self, torch: Torch) -> list[str]:
        root = torch.include_folders[0]
        link = self._add_link("torch", root)
        flags = []
        for folder in torch.include_folders:
            flags += ["-isystem", str(link / folder.relative_to(root))]
        return flags

    def _relocate_flags(self, user_flags: Sequence[str]) -> list[str]:
        """Rewrites flags whose paths are relative to the current folder, so that they hold in the build folder."""
        relocated = []
        words = iter(user_flags)
        for word in words:
            match = _PATH_FLAG.fullmatch(word)
            if match is None:
                relocated.append(word)
                continue
            flag, path = match.groups()
            if not path:
                path = next(words, "")
            relocated += self._relocate_flag(flag, Path(path).absolute())
        return relocated

    def _relocate_flag(self, flag: str, path: Path) -> list[str]:
        if flag in ("--sysroot=", "@"):
            return [f"{flag}{path}"]
        if flag not in ("-include", "-imacros"):
            return [flag, str(self._add_link("include", path))]
        if path.exists():
            return [flag, str(self._add_link("include", path.parent) / path.name)]
        # The compiler is to find this header on the include path.
        return [flag, os.path.relpath(path)]

    def _name_files(self, translation_unit: TranslationUnit) -> None:
        source, out = translation_unit.source, self.job.out
        if source.is_relative_to(out):
            compiled_file = translation_unit.substitute or source
            self.source_names[translation_unit] = f"{_OUT}/{compiled_file.relative_to(out)}"
            short_name = str(source.relative_to(out))
        else:
            link = self._add_link(source.name, source.parent)
            self.source_names[translation_unit] = str(link / source.name)
            short_name = source.name
        stems_taken = [name.removesuffix(".o") for name in self.object_names.values()]
        stem = _unique_name(f"objects/{_safe_file_name(short_name)}", stems_taken)
        self.object_names[translation_unit] = f"{stem}.o"


def _safe_file_name(name: str) -> str:
    """Returns a form of `name` that needs no quoting in ninja or the shell, and is not hidden."""
    return re.sub(r"[^A-Za-z0-9_.]", "-", name).lstrip(".")[-_LONGEST_NAME:]


def _unique_name(name: str, taken: Collection[str]) -> str:
    """Returns the first of `name`, `name-1`, `name-2` and so on that is not taken."""
    candidate = name
    number = 0
    while candidate in taken:
        number += 1
        candidate = f"{name}-{number}"
    return candidate
