"""The kernels that torch builds ahead of time. Options hold these values, so this module stays light."""

from typing import NamedTuple


class AotHook(NamedTuple):
    """A native-AOT declaration: a kernel built elsewhere may take a call before the key's own."""

    #: `name.overload`. For a structured group the overload may be left out.
    operator: str
    key: str
    structured: bool
    #: The user's switch for native-AOT kernels does not turn it off.
    unconditional: bool
