"""The compiler flags with which an object holds nothing of a declaration that is not used."""

import os
from collections.abc import Iterable

#: The flags whose value may be the next word.
WITH_VALUE = (
    "-I",
    "-D",
    "-U",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "--sysroot",
    "--param",
    "-target",
    "-x",
)
_HARMLESS = (*WITH_VALUE, "-O", "-W", "-w", "-std=", "-stdlib=", "-m", "-f", "-g0", "-pthread", "-pipe", "-pedantic")
#: These write other files, read files that the preprocessor does not name, or change what it prints.
_HARMFUL = (
    "-fkeep",
    "-fdump",
    "-fprofile",
    "-ftest-coverage",
    "-fcoverage",
    "-fplugin",
    "-fmodule",
    "-fpch",
    "-include-pch",
    "-fauto-profile",
    "-fdirectives-only",
    "-fpreprocessed",
    "-fsyntax-only",
    "-ftime-trace",
    "-fstack-usage",
    "-Wp,",
    "-fuse-line-directives",
    "-frewrite",
    "-fcallgraph",
    "-femit-all-decls",
    "-fopt-info",
    "-fsave",
)
#: These put the number of every line into the object.
_WITH_LINE_NUMBERS = ("-g", "-fsanitize", "-flto")


def flag_against_keeping(flags: Iterable[str]) -> str:
    """Returns the first flag with which an object is never kept, or "". That includes any flag that is not known."""
    words = iter(flags)
    for flag in words:
        if flag.startswith(_WITH_LINE_NUMBERS) and flag != "-g0":
            if os.environ.get("OPFORGE_KEEP_DEBUG") != "1" or flag.startswith("-gsplit") or "list=" in flag:
                return flag
        elif flag.startswith(_HARMFUL) or not flag.startswith((*_HARMLESS, "--target=")):
            return flag
        value = next(words, "") if flag in WITH_VALUE else ""
        if flag.startswith("-x") and flag + value != "-xc++":
            return flag + value
    return ""


def is_verifying() -> bool:
    """Whether an object that could be kept is to be compiled anyway, and compared."""
    return os.environ.get("OPFORGE_VERIFY") == "1"
