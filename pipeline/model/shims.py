"""The operators that AOTInductor calls through C functions. Options hold these values, so this module stays light."""

from typing import NamedTuple


class ShimVersion(NamedTuple):
    """One C function for an operator. A new argument makes a new version, since the old functions must stay."""

    number: int
    #: The arguments that earlier versions lack.
    added: tuple[str, ...]
    #: The macro of the release that brought it, if the declaration is guarded by one.
    since: str


class Shim(NamedTuple):
    """An operator that AOTInductor calls through a C function."""

    #: `namespace.name.overload`, where no overload is `default`.
    operator: str
    #: Its one shim enters the dispatcher. Otherwise each device has a shim that calls its own kernel.
    dispatched: bool
    #: The newest version comes first.
    versions: tuple[ShimVersion, ...]
