"""Writes the files that drive a build: two for ninja, the scripts that start the compiler, and compile_commands.json.

`build.ninja` makes every object. `fetch.ninja` has the same commands without the precompiled headers, and is run with a
compiler that always fails, to take from the cache whatever is there.
"""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from ..base.diagnostics import fail
from . import prelude
from .layout import Layout, write_if_changed
from .plan import Unit
from .toolchain import Compiler, ask, digest

#: Environment variables that change what the compiler reads.
_AMBIENT = ("CPATH", "CPLUS_INCLUDE_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "SOURCE_DATE_EPOCH")
#: Collecting garbage costs g++ a tenth of its time, and saves little: a file needs about 500 MB.
_NO_COLLECTION = ("--param", "ggc-min-heapsize=786432")
#: clang opens a depfile with the precompiled header's inputs, by absolute path. The checksum already stands for them.
_TIDY = r""" && sed -Ezi 's,^([^:]*:)(( |\\\n)+/([^ \\\n]|\\[^\n])*)*,\1,' "$DEPFILE" """

# $CCACHE is set by whoever runs ninja, so that a build can go on without a cache that has failed. `: $stamp` makes
# ninja run the command again when something changes that ccache must not have in its key.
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


class Step(NamedTuple):
    source: str
    output: str
    arguments: list[str]
    #: The script in `bin/` that starts the compiler.
    starter: str
    variables: dict[str, str]


class Recipe:
    def __init__(self, layout: Layout, compiler: Compiler) -> None:
        self.layout, self.compiler, self.plan = layout, compiler, layout.plan
        self.context = digest(compiler.identity, *(os.environ.get(name, "") for name in _AMBIENT))
        if tuned := [flag for flag in layout.flags() if flag.endswith("=native")]:
            # The flag is the same on every machine, and the code is not.
            self.context = digest(self.context, ask([*compiler.command, *tuned, "-E", "-dM", "-xc++", "-"]).stdout)
        for name, text in self.plan.preludes.items():
            write_if_changed(layout.folder / name, text)
        # A launcher's other machines cannot use a precompiled header.
        wanted = () if self.plan.launcher else sorted({unit.prelude for unit in self.plan.units} - {""})
        #: By the name of each prelude that is precompiled.
        self.checksums = {
            name: found for name in wanted if (found := prelude.checksum(name, layout, compiler, self.context))
        }
        #: The precompiled headers, by the same names.
        self.headers = {name: f"{name}.{'pch' if compiler.is_clang else 'gch'}" for name in self.checksums}

    def write(self) -> None:
        folder = self.layout.folder
        # Descriptors 8 and 9 are ccache's log and the folder's lock, which a launcher's daemon must not inherit.
        tuning = () if self.compiler.is_clang or self.plan.launcher else _NO_COLLECTION
        scripts = {_starter(""): f'{shlex.join(self.plan.launcher)} "$@" {shlex.join(tuning)} 8>&- 9>&-'.lstrip()}
        for name, header in self.headers.items():
            include = ("-include-pch", header) if self.compiler.is_clang else ("-include", name)
            scripts[_starter(name)] = f'"$@" {shlex.join((*tuning, *include))}{_TIDY if self.compiler.is_clang else ""}'
        for name, command in scripts.items():
            write_if_changed(folder / "bin" / name, f"#!/bin/sh\n{command}\n", 0o777)
        write_if_changed(folder / "build.ninja", "\n".join(self._lines(with_header=True)))
        write_if_changed(folder / "fetch.ninja", "\n".join(self._lines(with_header=False)))
        write_if_changed(folder.parent / "compile_commands.json", json.dumps(list(self._commands()), indent=1) + "\n")

    def _lines(self, with_header: bool) -> Iterator[str]:
        yield _RULES
        for name in self.headers if with_header else ():
            yield self._edge(self._header_step(name))
        for unit in self.plan.units:
            yield self._edge(self._step(unit), self.headers.get(unit.prelude, "") if with_header else "")

    def _step(self, unit: Unit) -> Step:
        source, checksum = self.layout.sources[unit], self.checksums.get(unit.prelude)
        return Step(
            source,
            self.layout.objects[unit],
            [*self.layout.flags(unit), "-c", source],
            _starter(unit.prelude if checksum else ""),
            {"CCACHE_COMPILERCHECK": f"string:{digest(self.context, checksum) if checksum else self.context}"},
        )

    def _header_step(self, name: str) -> Step:
        variables = {
            "CCACHE_COMPILERCHECK": f"string:{digest(self.context, self.checksums[name])}",
            "CCACHE_SLOPPINESS": "locale,pch_defines,time_macros",
            # It is too large to send, and is of use only to the very same build of the compiler.
            "CCACHE_REMOTE_STORAGE": "",
            "CCACHE_SECONDARY_STORAGE": "",
        }
        arguments = [*self.layout.flags(), "-x", "c++-header", "-c", name]
        if self.compiler.is_clang:
            variables["CCACHE"] = ""  # clang's header names its inputs by absolute path and time.
            arguments.append("-fpch-instantiate-templates")
        return Step(name, self.headers[name], arguments, _starter(""), variables)

    def _edge(self, step: Step, after: str = "") -> str:
        # Where a link leads is a part of the command. So is the remote, which should hear of objects built before it.
        links = [f"{link}={target}" for link, target in self.layout.links.items() if self._reads(step, link)]
        remote = self.plan.remote if step.output not in self.headers.values() else None
        values = {
            "stamp": digest(*links, remote.url if remote and not remote.read_only else ""),
            "variables": shlex.join(f"{name}={value}" for name, value in step.variables.items()),
            "starter": step.starter,
            "arguments": shlex.join([*self.compiler.command, *step.arguments]),
        }
        source = _escape(step.source).replace(" ", "$ ").replace(":", "$:")
        lines = [f"build {step.output}: compile {source}{f' || {after}' if after else ''}"]
        return "\n".join([*lines, *(f"  {name} = {_escape(value)}" for name, value in values.items()), ""])

    @staticmethod
    def _reads(step: Step, link: str) -> bool:
        return any(word == link or word.startswith(f"{link}/") for word in step.arguments)

    def _commands(self) -> Iterator[dict[str, object]]:
        """For editors, and so with real paths and without the prelude."""
        for unit in self.plan.units:
            flags = [self.layout.real(flag) for flag in self.layout.flags(unit) if "-prefix-map=links/" not in flag]
            output = self.layout.objects[unit]
            yield {
                "directory": str(self.layout.folder),
                "file": str(unit.source),
                "output": output,
                "arguments": [*self.compiler.command, *flags, "-c", str(unit.source), "-o", output],
            }


def _starter(prelude: str) -> str:
    return f"opforge-{prelude.removesuffix('.h') or 'plain'}"


def _escape(text: str) -> str:
    if "\n" in text or "\r" in text:
        raise fail(f"ninja cannot express the line break in {text!r}", fix="rename the file, or change the flag")
    return text.replace("$", "$$")
