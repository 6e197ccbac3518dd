"""The identity of the generator itself. It is in every digest, so there is no version number to bump by hand."""

import os
import sys
from functools import cache
from typing import NamedTuple

from ..base import digest
from ..system.observations import CONTENT, LISTING, PACKAGE, Observation, content_of, listing_of, package_folder
from ..system.packages import code_folder, templates_folder

#: The layers whose code shapes generated text or a record. An edit to any other layer renders nothing.
_TEXT_LAYERS = ("base", "syntax", "profiles", "model", "read", "cpp", "products", "targets", "link")
#: The folders of templates that no product uses: the starters of `opforge init`, and the headers of `opforge compile`.
_OTHER_TEMPLATES = ("init", "compile")
#: The libraries whose version may change the text.
_LIBRARIES = ("yaml", "jinja2")


class Generator(NamedTuple):
    """The files that shape generated text."""

    identity: digest.Digest
    #: How they were found, and what they held.
    observations: list[Observation]

    @property
    def paths(self) -> list[str]:
        return [path for kind, path, _ in self.observations if kind == CONTENT]


@cache
def generator() -> Generator:
    """The files are read once, so that a long-running process keeps the identity of the code that it has loaded."""
    ingredients = [("python", f"{sys.version_info.major}.{sys.version_info.minor}")]
    observations: list[Observation] = []

    def add_file(name: str, path: str) -> None:
        """`name` is the same in every install, so that they can all share a cache."""
        content = content_of(path)
        ingredients.append((name, content))
        observations.append((CONTENT, path, content))

    def add_folder(name: str, folder: str, without: tuple[str, ...] = ()) -> None:
        items = sorted(os.scandir(folder), key=lambda item: item.name)
        observations.append((LISTING, folder, listing_of([item.name for item in items])))
        for item in items:
            if item.name.startswith(".") or item.name == "__pycache__" or item.name in without:
                continue
            add = add_folder if item.is_dir() else add_file
            add(f"{name}/{item.name}", item.path)

    for layer in _TEXT_LAYERS:
        add_folder(layer, os.path.join(code_folder(), layer))
    add_folder("templates", templates_folder(), without=_OTHER_TEMPLATES)
    for library in _LIBRARIES:
        folder = package_folder(library)
        observations.append((PACKAGE, library, folder))
        # A library's `__init__.py` holds its version, and reading that file is far quicker than importing it.
        add_file(library, os.path.join(folder, "__init__.py"))
    return Generator(digest.of_ingredients(ingredients), observations)
