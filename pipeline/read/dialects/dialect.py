"""The value that describes a dialect."""

from collections.abc import Callable
from typing import NamedTuple

from ...base.diagnostics import Problems
from ...model.backend import Quirks
from ...syntax.nodes import Mapping, Node


class Translation(NamedTuple):
    """A project's files, as the one plain file that would mean the same."""

    root: Mapping
    quirks: Quirks = Quirks()


class Dialect(NamedTuple):
    """How the files of one project differ from a plain backend's file, because its own generator reads them so."""

    #: What its files write under `backend:`.
    backend_name: str
    #: The dispatch key that this name stands for.
    key: str
    #: The fields that its files use without declaring them under `extra_keys`.
    extra_keys: tuple[str, ...] = ()
    #: The fields of the top level that mark a file as a supplement, which adds to the backend of another file.
    supplement_fields: tuple[str, ...] = ()
    #: Takes the backend's file, its supplement if it has one, and the release of torch.
    translate: Callable[[Mapping, Mapping | None, str, Problems], Translation] = lambda root, *_: Translation(root)
    #: Returns the list of entries in one of its derivatives files for a release, or None for any other file.
    formulas: Callable[[Mapping, str, Problems], Node | None] = lambda *_: None
