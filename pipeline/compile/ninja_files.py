"""Writes the files that drive a build: two for ninja, and the scripts that start the compiler.

`build.ninja` makes every object. `fetch.ninja` has the same commands without the precompiled headers, and is run with a
compiler that always fails, to take from the cache whatever is there.

A command is `ccache compiler arguments`, and ccache starts the compiler through a script in `bin/`. The script adds
what must stay out of ccache's key: the precompiled header, the launcher, and the tuning of g++'s memory.
"""

import os
import shlex
from typing import NamedTuple

from ..base.diagnostics import fail
from ..base.digest import Digest
from .build_folder import BuildFolder
from .job import TranslationUnit
from .precompiled import PrecompiledHeader, precompiled_headers
from .toolchain import Compiler, digest_of_words, run_tool

FETCH_FILE = "fetch.ninja"

#: These environment variables change what the compiler reads.
_COMPILER_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "SOURCE_DATE_EPOCH")
#: Collecting garbage costs g++ a tenth of its time, and saves little: a file needs about 500 MB.
_NO_GARBAGE_COLLECTION = ("--param", "ggc-min-heapsize=786432")
#: clang opens a depfile with the precompiled header's inputs, by absolute path. This command takes them out again, as
#: the header's digest already stands for them.
_TRIM_CLANG_DEPFILE = r""" && sed -Ezi 's,^([^:]*:)(( |\\\n)+/([^ \\\n]|\\[^\n])*)*,\1,' "$DEPFILE" """

# Each build statement sets four variables:
#   $stamp      makes ninja run the command again when something changes that ccache must not have in its key
#   $variables  are exported for ccache
#   $starter    is the script in bin/ that starts the compiler
#   $arguments  are the compiler and its arguments
# Whoever runs ninja sets two more in the environment:
#   $CCACHE      is ccache's path, or empty, so that a build can go on without a cache that has failed
#   $ONLY_FETCH  is empty, or a program that fails, which ccache then starts on a miss in place of the script
# ccache_results.py reads the files $out.counters and $out.log.
_RULES = """\
ninja_required_version = 1.10

rule compile
  command = : $stamp; export $variables DEPFILE=$out.d CCACHE_STATSLOG=$out.counters; $
      if [ -n "$$CCACHE" ]; then export CCACHE_PREFIX=$${ONLY_FETCH:-$starter}; fi; $
      "$${CCACHE:-$starter}" $arguments -MD -MF $out.d -o $out >$out.log 2>&1
  depfile = $out.d
  deps = gcc
  description = $out
"""

#: The script for a command that reads no precompiled header.
_PLAIN_SCRIPT = "opforge-plain"


class _CompileCommand(NamedTuple):
    """One run of the compiler, which makes an object or a precompiled header."""

    source: str
    output: str
    arguments: list[str]
    #: The name of the script in `bin/` that starts the compiler.
    script: str
    environment: dict[str, str]
    #: The address of the remote cache to which the output is uploaded, or "" if it is not.
    upload_url: str = ""


def write_ninja_files(folder: BuildFolder, compiler: Compiler) -> dict[str, PrecompiledHeader]:
    """Writes the files for the folder's whole job. Returns the precompiled headers that they name, by prelude.

    The folder's links must be in place.
    """
    compiler_digest = _compiler_digest(folder, compiler)
    for prelude, text in folder.job.preludes.items():
        folder.write(prelude, text)
    headers = precompiled_headers(folder, compiler, compiler_digest)
    writer = _NinjaWriter(folder, compiler, compiler_digest, headers)
    for name, command in writer.scripts().items():
        folder.write(f"bin/{name}", f"#!/bin/sh\n{command}\n", executable=True)
    folder.write("build.ninja", writer.build_file())
    folder.write(FETCH_FILE, writer.fetch_file())
    return headers


def _compiler_digest(folder: BuildFolder, compiler: Compiler) -> Digest:
    """Returns the digest of what decides the compiler's output, besides its arguments and the files that it reads."""
    variables = [os.environ.get(name, "") for name in _COMPILER_VARIABLES]
    compiler_digest = digest_of_words(compiler.identity, *variables)
    native_flags = [flag for flag in folder.flags() if flag.endswith("=native")]
    if not native_flags:
        return compiler_digest
    # A flag such as -march=native is the same on every machine, and the code is not. The predefined macros differ too.
    macros = run_tool([*compiler.command, *native_flags, "-E", "-dM", "-xc++", "-"]).stdout
    return digest_of_words(compiler_digest, macros)


class _NinjaWriter:
    """Gives the text of the ninja files and of the scripts that they name."""

    def __init__(
        self, folder: BuildFolder, compiler: Compiler, compiler_digest: Digest, headers: dict[str, PrecompiledHeader]
    ) -> None:
        self._folder = folder
        self._job = folder.job
        self._compiler = compiler
        self._compiler_digest = compiler_digest
        self._headers = headers

    def scripts(self) -> dict[str, str]:
        """Returns the shell command of each script, by its name. "$@" is the compiler and its arguments."""
        launcher = self._job.launcher
        tuning = () if self._compiler.is_clang or launcher else _NO_GARBAGE_COLLECTION
        # Descriptors 8 and 9 are ccache's log and the folder's lock, which a launcher's daemon must not inherit.
        scripts = {_PLAIN_SCRIPT: f'{shlex.join(launcher)} "$@" {shlex.join(tuning)} 8>&- 9>&-'.lstrip()}
        for header in self._headers.values():
            if self._compiler.is_clang:
                command = f'"$@" {shlex.join(["-include-pch", header.output])}{_TRIM_CLANG_DEPFILE}'
            else:
                # g++ finds the precompiled header beside the prelude.
                command = f'"$@" {shlex.join([*tuning, "-include", header.prelude])}'
            scripts[_script_for(header)] = command
        return scripts

    def build_file(self) -> str:
        statements = [self._statement(self._header_command(header)) for header in self._headers.values()]
        for translation_unit in self._job.translation_units:
            header = self._headers.get(translation_unit.prelude)
            statements.append(self._statement(self._object_command(translation_unit), after=header))
        return "\n".join([_RULES, *statements])

    def fetch_file(self) -> str:
        commands = [self._object_command(translation_unit) for translation_unit in self._job.translation_units]
        return "\n".join([_RULES, *map(self._statement, commands)])

    def _object_command(self, translation_unit: TranslationUnit) -> _CompileCommand:
        source = self._folder.source_names[translation_unit]
        header = self._headers.get(translation_unit.prelude)
        remote = self._job.remote
        return _CompileCommand(
            source=source,
            output=self._folder.object_names[translation_unit],
            arguments=[*self._folder.flags(translation_unit), "-c", source],
            script=_script_for(header) if header else _PLAIN_SCRIPT,
            environment={"CCACHE_COMPILERCHECK": self._compiler_check(header)},
            upload_url=remote.url if remote and not remote.read_only else "",
        )

    def _header_command(self, header: PrecompiledHeader) -> _CompileCommand:
        arguments = [*self._folder.flags(), "-x", "c++-header", "-c", header.prelude]
        environment = {
            "CCACHE_COMPILERCHECK": self._compiler_check(header),
            "CCACHE_SLOPPINESS": "locale,pch_defines,time_macros",
            # The header is too large to send, and is of use only to the very same build of the compiler.
            "CCACHE_REMOTE_STORAGE": "",
            "CCACHE_SECONDARY_STORAGE": "",
        }
        if self._compiler.is_clang:
            environment["CCACHE"] = ""  # clang's header is not cached: it names its inputs by absolute path and time.
            arguments.append("-fpch-instantiate-templates")
        return _CompileCommand(header.prelude, header.output, arguments, _PLAIN_SCRIPT, environment)

    def _compiler_check(self, header: PrecompiledHeader | None) -> str:
        """Returns what ccache hashes as the compiler's identity, which is how a header's digest enters the key."""
        if header is None:
            return f"string:{self._compiler_digest}"
        return f"string:{digest_of_words(self._compiler_digest, header.inputs_digest)}"

    def _statement(self, command: _CompileCommand, after: PrecompiledHeader | None = None) -> str:
        """Returns ninja's build statement for `command`, which waits for the header `after`."""
        first_line = f"build {command.output}: compile {_escape_path(command.source)}"
        if after is not None:
            first_line += f" || {after.output}"
        variables = {
            "stamp": self._stamp(command),
            "variables": shlex.join(f"{name}={value}" for name, value in command.environment.items()),
            "starter": command.script,
            "arguments": shlex.join([*self._compiler.command, *command.arguments]),
        }
        bindings = "".join(f"  {name} = {_escape(value)}\n" for name, value in variables.items())
        return f"{first_line}\n{bindings}"

    def _stamp(self, command: _CompileCommand) -> Digest:
        """Returns a digest of where the command's links lead, and of the remote cache that is to get its output.

        With the remote in the stamp, objects that were built before it was set are uploaded too.
        """
        links_used = []
        for link, target in self._folder.links.items():
            if any(argument == link or argument.startswith(f"{link}/") for argument in command.arguments):
                links_used.append(f"{link}={target}")
        return digest_of_words(*links_used, command.upload_url)


def _script_for(header: PrecompiledHeader) -> str:
    return f"opforge-{header.prelude.removesuffix('.h')}"


def _escape(text: str) -> str:
    """Returns `text` as the value of a ninja variable."""
    if "\n" in text or "\r" in text:
        raise fail(f"ninja cannot express the line break in {text!r}", fix="rename the file, or change the flag")
    return text.replace("$", "$$")


def _escape_path(path: str) -> str:
    """Returns `path` as a word in the first line of a build statement."""
    return _escape(path).replace(" ", "$ ").replace(":", "$:")
