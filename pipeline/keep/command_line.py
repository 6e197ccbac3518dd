"""Reads the command that a build gives the launcher."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ..system.depfiles import escaped
from ..system.paths import CPP_SUFFIXES
from .flags import WITH_VALUE, flag_against_keeping

#: These may stand before the compiler.
_OTHER_LAUNCHERS = ("ccache", "sccache", "buildcache", "distcc", "icecc")
_COMPILERS = ("g++", "c++", "clang++", "gcc", "cc", "clang")
_OUTPUT_FLAGS = ("-o", "-MF", "-MT", "-MQ")
_SWITCHES = ("-c", "-MD", "-MMD", "-MP")


class NotUnderstood(Exception):
    """The command does more than compile one C++ source with g++ or clang++, or has a flag against keeping."""


class CompileCommand(NamedTuple):
    """A command that compiles one source."""

    #: The compiler with the flags that bear on preprocessing.
    compiler: list[str]
    source: str
    output: str
    #: The path of the depfile, or "" if none is asked for.
    depfile: str
    #: What the depfile's rule makes, as it is to be written there.
    target: str
    #: Whether the depfile has an empty rule for each header.
    has_phony_rules: bool


def parse(arguments: Sequence[str]) -> CompileCommand:
    """Raises NotUnderstood."""
    words = iter(arguments)
    program = next((word for word in words if os.path.basename(word) not in _OTHER_LAUNCHERS), "")
    # As in `x86_64-linux-gnu-g++-12`.
    if not set(os.path.basename(program).split("-")).intersection(_COMPILERS):
        raise NotUnderstood(f"'{program}' is neither g++ nor clang++")
    flags: list[str] = []
    sources: list[str] = []
    given: dict[str, str] = {}
    for word in words:
        if word in _OUTPUT_FLAGS and word not in given:
            given[word] = next(words, "")
        elif word in _SWITCHES:
            given[word] = word
        elif word in WITH_VALUE:
            flags += [word, next(words, "")]
        elif word.endswith(CPP_SUFFIXES) and not word.startswith(("-", "@")):
            sources.append(word)
        else:
            flags.append(word)
    if flag := flag_against_keeping(flags):
        raise NotUnderstood(f"the command has {flag}")
    has_depfile = "-MD" in given or "-MMD" in given
    if len(sources) != 1 or "-c" not in given or "-o" not in given or ("-MT" in given and "-MQ" in given):
        raise NotUnderstood("the command does not compile one C++ source to a named object")
    output = given["-o"]
    depfile = given.get("-MF", f"{os.path.splitext(output)[0]}.d") if has_depfile else ""
    target = given.get("-MT") or escaped(given.get("-MQ", output))
    return CompileCommand([program, *flags], sources[0], output, depfile, target, "-MP" in given)
