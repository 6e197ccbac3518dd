"""The names in paths that several layers know, and paths as other programs and people want them, on any system."""

import os

#: The folder, in an output folder, for all that is no output.
BOOKKEEPING = ".opforge"
CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")


def with_slashes(path: str) -> str:
    """Returns the path with `/` between its parts, which CMake, Make and ninja read on every system."""
    return path.replace(os.sep, "/")


def relative_if_possible(path: str | os.PathLike[str], start: str | os.PathLike[str] = os.curdir) -> str:
    """No relative path leads to another drive."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)
