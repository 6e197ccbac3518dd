"""What the environment tells the compiler: the user's flags, and the variables that compilers read by themselves."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..base.diagnostics import Diagnostic, UsageError
from ..system.environment import COMPILER_VARIABLES

#: The part of a flag before the name of a file, as in `@flags` or `-specs=hardened.specs`.
_BEFORE_FILE = re.compile(r"^@|^-[^=]*=")


def split_words(text: str, description: str) -> list[str]:
    """Splits `text` as a shell would. `description` names the text in the error for an unclosed quote."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageError(Diagnostic(f"cannot split {description} into words: {str(error).lower()}")) from None


def flags_from_environment(variable: str) -> list[str]:
    return split_words(os.environ.get(variable, ""), variable)


def may_name_relative_paths() -> bool:
    """Whether the environment has anything for the compiler whose meaning could depend on the current folder."""
    has_variable = any(os.environ.get(name) for name in ("CXXFLAGS", "CUDAFLAGS", *COMPILER_VARIABLES))
    return has_variable or len(flags_from_environment("CXX")) > 1


def with_response_files(flags: Iterable[str], enclosing: tuple[str, ...] = ()) -> Iterator[str]:
    """Yields each flag, and after an `@file` the flags in that file."""
    for flag in flags:
        yield flag
        if flag.startswith("@") and flag not in enclosing:
            # The compiler gets the `@file` itself, and says what is wrong with it.
            with suppress(OSError, ValueError):
                words = shlex.split(os.fsdecode(Path(flag[1:]).read_bytes()))
                yield from with_response_files(words, (*enclosing, flag))


def files_named_by(flags: Iterable[str]) -> list[str]:
    """Returns the files that the flags name. A compiler may read them, and leaves them out of its depfile."""
    names = [_BEFORE_FILE.sub("", flag) for flag in flags]
    return [name for name in names if os.path.isfile(name)]
