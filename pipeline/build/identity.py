"""The identity of the generator itself. It enters every key, so there is no version number to bump by hand."""

from __future__ import annotations

import os
import sys
from functools import cache
from importlib import import_module

from ..base import digest


def package_folders() -> tuple[str, str]:
    """Where the code and the templates are. In an editable install they are not nested."""
    return os.path.dirname(os.path.dirname(__file__)), import_module("opforge.templates").__path__[0]


def _of_file(path: str) -> digest.Digest:
    """Without a file object, which costs as much as the reading: every run comes here 200 times."""
    file, data = os.open(path, os.O_RDONLY), b""
    try:
        while part := os.read(file, 65536):
            data += part
    finally:
        os.close(file)
    return digest.of_bytes(data)


def _files(folder: str, prefix: str, skip: str) -> list[digest.Ingredient]:
    found = []
    for item in sorted(os.scandir(folder), key=lambda item: item.name):
        if item.name == "__pycache__" or item.name.startswith(".") or item.path == skip:
            continue
        if item.is_dir():
            found += _files(item.path, f"{prefix}{item.name}/", skip)
        else:
            found.append((prefix + item.name, _of_file(item.path)))
    return found


def _library(name: str) -> digest.Digest:
    """Its `__init__.py` holds its version, and reading that is far quicker than importing it."""
    for finder in sys.meta_path:
        if (spec := finder.find_spec(name, None)) and spec.origin:
            return _of_file(spec.origin)
    return ""


@cache
def identity() -> digest.Digest:
    """Computed once, so that a long-running process keeps the identity of the code that it has loaded."""
    code, ours = package_folders()
    versions = [("python", "{}.{}".format(*sys.version_info)), *((name, _library(name)) for name in ("yaml", "jinja2"))]
    return digest.of_ingredients([*_files(code, "", ours), *_files(ours, "templates/", ""), *versions])
