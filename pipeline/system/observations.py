"""The four ways in which a run looks at the world. Each gives a short text that changes when the answer does.

A run with nothing to do imports this module and little else, so it has no classes.
"""

import os
from collections.abc import Callable

from ..base import digest
from .packages import installed_package

#: The kind of look, the path or the package's name that it was at, and what it saw.
Observation = tuple[str, str, str]

CONTENT = "content"
PRESENCE = "presence"
LISTING = "listing"
PACKAGE = "package"


def content_of(path: str) -> digest.Digest:
    """Raises OSError."""
    with open(path, "rb", buffering=0) as file:
        return digest.of_bytes(file.read())


def presence_of(path: str) -> str:
    if os.path.isdir(path):
        return "folder"
    return "file" if os.path.exists(path) else "nothing"


def listing_of(names: list[str]) -> digest.Digest:
    return digest.of_text("/".join(sorted(names)))


def package_folder(name: str) -> str:
    return installed_package(name) or ""


#: For each kind of look, the function that takes it again. It may raise OSError.
LOOK_AGAIN: dict[str, Callable[[str], str]] = {
    CONTENT: content_of,
    PRESENCE: presence_of,
    LISTING: lambda folder: listing_of(os.listdir(folder)),
    PACKAGE: package_folder,
}
