"""The compiler's command for each translation unit. It is the plain one: no cache or precompiled header shows in it.

A command enters ccache's key, and the names of files enter objects through `__FILE__`. So that checkouts can share
objects, the files under the working folder go by relative names. The headers of torch, Python and CUDA may be installed
anywhere, and are reached through a symbolic link each, which exists while a build runs.
"""

import json
import os
import re
import shutil
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ..base import digest
from ..base.digest import Digest
from ..system.environment import COMPILER_VARIABLES
from ..system.files import write_if_changed
from . import cuda, user_flags
from .job import CompileJob, Headers, TranslationUnit
from .toolchain import Compiler, Torch, digest_of_words, run_tool

#: A flag that names a folder of headers, or the path that follows such a flag as a word of its own.
_ABSOLUTE_INCLUDE_PATH = re.compile(r"(-I|-isystem|-iquote|-idirafter|)(/.*)")
#: A file's name where a compiler's message gives its place.
_FILE_IN_MESSAGE = re.compile(r"^((?:In file included| +) from )?([^\s:/][^:(\n]*)(?=[:(])", re.MULTILINE)
#: This leaves room for suffixes within a file system's limit of 255 bytes.
_LONGEST_NAME = 150


class Driver(NamedTuple):
    """A compiler with its flags."""

    arguments: tuple[str, ...]
    #: The digest of what else decides the compiler's output: its identity, and the environment.
    digest: Digest
    #: The user's flags, with those in their `@file`s.
    user_flags: tuple[str, ...]

    def with_flags(self, *flags: str) -> "Driver":
        return self._replace(arguments=(*self.arguments, *flags))


class Command(NamedTuple):
    """One run of a compiler. The names are the compiler's: relative to the working folder, or absolute."""

    driver: Driver
    source: str
    output: str

    @property
    def depfile(self) -> str:
        return f"{self.output}.d"

    @property
    def arguments(self) -> list[str]:
        depfile_flags = ("-MD", "-MT", "output", "-MF", self.depfile)
        return [*self.driver.arguments, "-c", self.source, "-o", self.output, *depfile_flags]


class Commands:
    """Gives the commands of a job. Making one writes nothing."""

    def __init__(self, job: CompileJob, torch: Torch, compiler: Compiler) -> None:
        self._job = job
        self._compiler = compiler
        has_cuda = torch.has_library("torch_cuda") or any(cuda.is_cuda_source(u.source) for u in job.translation_units)
        self._headers = {"torch": torch.headers, "python": Path(sysconfig.get_path("include"))}
        if has_cuda:
            self._headers |= cuda.header_folders(torch)
        self._links = job.folder / "headers"
        self._out = Path(os.path.relpath(job.out, job.working_folder))
        self._cpp_drivers = cache(self._cpp_driver)

    def of(self, unit: TranslationUnit) -> Command:
        source = unit.substitute or unit.source
        driver = self._cuda_driver if cuda.is_cuda_source(source) else self._cpp_drivers(unit.headers)
        name = self.name(source)
        # Two sources in different folders may have one name.
        stem = re.sub(r"[^A-Za-z0-9_.]", "-", source.name)[-_LONGEST_NAME:]
        output = self._job.folder / "objects" / f"{stem}-{digest.of_text(name)[:12]}.o"
        return Command(driver, name, self.name(output))

    def name(self, path: Path) -> str:
        """Returns the compiler's name for an absolute path."""
        if path.is_relative_to(self._job.out):
            name = str(self._out / path.relative_to(self._job.out))
        elif path.is_relative_to(self._job.working_folder):
            name = str(path.relative_to(self._job.working_folder))
        else:
            name = str(path)
        return f"./{name}" if name.startswith(("-", "@")) else name

    @contextmanager
    def links_in_place(self) -> Iterator[None]:
        """Makes the links to the installed headers. They do not stay, or a copy of the folder would follow them."""
        shutil.rmtree(self._links, ignore_errors=True)  # A build that was killed leaves its links behind.
        try:
            self._links.mkdir()
            for name, folder in self._headers.items():
                (self._links / name).symlink_to(folder)
            yield
        finally:
            shutil.rmtree(self._links, ignore_errors=True)

    def with_real_paths(self, messages: str) -> str:
        """Returns a compiler's messages with absolute paths, which hold in any folder and after the build."""

        def made_absolute(match: re.Match[str]) -> str:
            path = self._job.working_folder / match[2]
            return f"{match[1] or ''}{os.path.realpath(path)}" if os.path.isfile(path) else match[0]

        return _FILE_IN_MESSAGE.sub(made_absolute, messages)

    def write_for_editors(self) -> None:
        """Writes compile_commands.json. Editors run its commands when the links have gone."""
        links = {self.name(self._links / name): str(folder) for name, folder in self._headers.items()}
        entries = []
        for unit in self._job.translation_units:
            command = self.of(unit)
            flags = [word for word in command.driver.arguments if "-fdebug-prefix-map=" not in word]
            for link, folder in links.items():
                flags = [folder + word.removeprefix(link) if word.startswith(link) else word for word in flags]
            for source in map(str, unit.reported_sources):
                arguments = [*flags, "-c", source, "-o", command.output]
                place = {"directory": str(self._job.working_folder), "file": source, "output": command.output}
                entries.append(place | {"arguments": arguments})
        write_if_changed(self._job.folder.parent / "compile_commands.json", json.dumps(entries).encode() + b"\n")

    def _cpp_driver(self, headers: Headers) -> Driver:
        compiler = self._compiler
        # -MMD would win over our -MD, and leave the system headers out of the depfile.
        flags = self._relative_flags(flag for flag in user_flags.flags_from_environment("CXXFLAGS") if flag != "-MMD")
        arguments = [*compiler.command, *self._job.flags, *self._include_flags(headers)]
        for name, folder in self._headers.items():
            link = self.name(self._links / name)
            # Python's headers have names such as `object.h`, which must not hide any other.
            arguments += ["-idirafter" if name == "python" else "-isystem", link, f"-fdebug-prefix-map={link}={folder}"]
        if not compiler.is_clang:
            # g++ would name a system header by its real path, and so hide the symbolic links that lead to it.
            arguments.append("-fno-canonical-system-headers")
        return self._driver([*arguments, *flags], compiler.identity, [*compiler.command[1:], *flags])

    @cached_property
    def _cuda_driver(self) -> Driver:
        nvcc = cuda.find_nvcc()
        flags = self._relative_flags(user_flags.flags_from_environment("CUDAFLAGS"))
        arguments = [
            nvcc.program,
            *cuda.nvcc_flags(self._compiler, self._job.flags),
            *self._include_flags(Headers.GENERATED),
        ]
        for name in self._headers:
            arguments += ["-isystem", self.name(self._links / name)]
        return self._driver([*arguments, *flags], digest_of_words(nvcc.identity, self._compiler.identity), flags)

    def _include_flags(self, headers: Headers) -> Iterator[str]:
        if headers is Headers.STOCK_TENSOR:
            yield from ("-I", self.name(self._job.stock_tensor_folder))
        yield from ("-idirafter" if headers is Headers.STOCK else "-I", self.name(self._job.out))
        for folder in self._job.include_folders:
            yield from ("-I", self.name(folder))
        for folder in self._job.header_folders:
            yield from ("-iquote", self.name(folder))
        yield from ("-isystem", self.name(self._links / "torch" / "torch/csrc/api/include"))

    def _relative_flags(self, flags: Iterable[str]) -> list[str]:
        """Returns the flags with the include paths under the working folder made relative, as in `-I$PWD/include`."""
        relative = []
        for flag in flags:
            match = _ABSOLUTE_INCLUDE_PATH.fullmatch(flag)
            relative.append(match[1] + self.name(Path(match[2])) if match else flag)
        return relative

    def _driver(self, arguments: list[str], identity: Digest, flags: list[str]) -> Driver:
        all_flags = tuple(user_flags.with_response_files(flags))
        variables = [os.environ.get(name, "") for name in COMPILER_VARIABLES]
        # ccache leaves the values of some flags out of its key, so all of the user's go into this digest.
        ingredients = [identity, *variables, *all_flags, *user_flags.files_named_by(all_flags)]
        native_flags = [flag for flag in all_flags if re.fullmatch(r"-m\w+=native", flag)]
        if native_flags:
            # Such a flag is the same on every machine, and the code is not. The predefined macros differ too.
            ingredients.append(run_tool([*self._compiler.command, *native_flags, "-E", "-dM", "-xc++", "-"]).stdout)
        return Driver(tuple(arguments), digest_of_words(*ingredients), all_flags)
