"""The value that describes a dialect."""

from typing import NamedTuple


class Dialect(NamedTuple):
    """How the files of one project differ from a plain backend's file, because its own generator reads them so."""

    #: What its files write under `backend:`.
    backend_name: str
    #: The dispatch key that this name stands for.
    key: str
    #: The value of `device_guard` where a file with this name gives none.
    device_guard: bool = False
    #: The fields that its files use without declaring them under `extra_keys`.
    extra_keys: tuple[str, ...] = ()
