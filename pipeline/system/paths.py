"""Paths as other programs and people want them, on any system."""

import os


def with_slashes(path: str) -> str:
    """Returns the path with `/` between its parts, which CMake, Make and ninja read on every system."""
    return path.replace(os.sep, "/")


def relative_if_possible(path: str | os.PathLike[str], start: str | os.PathLike[str] = os.curdir) -> str:
    """No relative path leads to another drive."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)
