"""The two values that a verdict compares: what has changed, and what a source names."""

from collections.abc import Callable
from typing import NamedTuple

#: Returns the bytes of a header, or None if there is none. `explain` gives those that the next run would write.
Read = Callable[[str], bytes | None]


class Difference(NamedTuple):
    """How today's generated headers differ from an object's. Headers are named by their real paths."""

    #: Why the difference is not one of declarations alone, or "" if it is.
    obstacle: str
    #: The owner and the name of each declaration that is new, gone or changed.
    names: set[tuple[str, str]]
    #: The identifiers in those declarations.
    mentions: set[str]
    #: A word from `kernel_word` for each kernel's declaration that is new or changed.
    new_kernels: list[str]
    #: In each header, the first line from which the skeleton has moved up or down.
    first_moved_lines: dict[str, int]
    #: The headers that are newly included.
    added: list[str]
    gone: list[str]
    #: The version of each of today's headers that was looked at, or "" if it has gone.
    consulted: dict[str, str]


class Usage(NamedTuple):
    """What a source may refer to. A set of words is one string with a space round each, which loads at no cost."""

    #: Why the source must always be compiled, or "" if it need not.
    obstacle: str
    names: str
    #: For a class whose members can be named only in a part of the source, the names in that part.
    names_by_owner: dict[str, str]
    macros: str
    #: A word from `kernel_word` for each kernel that its generated headers declare, or have declared.
    kernels: str
    #: In each generated header, the last line whose number is in the code, as that of a `TORCH_CHECK` is.
    last_numbered_lines: dict[str, int]

    def after(self, difference: Difference) -> "Usage":
        """Returns the usage of a source whose object is kept."""
        return self._replace(kernels=self.kernels + "".join(f"{word} " for word in difference.new_kernels))


def kernel_word(name: str, form: str, header: str) -> str:
    return f"{name}|{form[:12]}|{header.rpartition('/')[2]}"
