"""The names that the compiler, the C library and torch have taken, so that `check` needs none of them to know.

The lists in names/ are what g++ and clang see in torch's headers on Linux. `tests/slow/names.py --update` writes them.
"""

import os
from enum import Enum
from functools import cache

from .release_files import FOLDER

#: The compilers' intrinsics start with these. They are two thirds of the global names, and are not listed.
INTRINSICS = ("__builtin_", "_mm_", "_mm256_", "_mm512_")


class Taken(Enum):
    """A kind of name. The value is that of its list."""

    #: Macros without parameters, and the compilers' own keywords. Nothing can have such a name.
    MACROS = "macros"
    #: Macros with parameters. No function can have such a name.
    FUNCTION_MACROS = "function_macros"
    #: The functions, variables and types of the global namespace. No namespace there can have such a name.
    GLOBALS = "globals"
    #: The kernels and other functions in `at::native`.
    KERNELS = "kernels"
    #: ATen's structured operators, each of which has a struct in `at::meta`.
    STRUCTURED = "structured"

    def has(self, name: str) -> bool:
        return name in _names(self.value) or (self is Taken.GLOBALS and name.startswith(INTRINSICS))


@cache
def _names(kind: str) -> frozenset[str]:
    with open(os.path.join(FOLDER, "names", f"{kind}.txt"), encoding="ascii") as file:
        return frozenset(file.read().split())
