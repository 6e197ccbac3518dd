"""Which of the wanted C++ functions some source files do not define."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..base.diagnostics import Place
from .cpp_definitions import definitions

# A type made of other words may be an alias, and so may be the wanted one.
_KNOWN_WORDS = frozenset(
    """Device Generator ITensorListRef IntArrayRef Layout MemoryFormat OptionalIntArrayRef OptionalSymIntArrayRef Scalar
    ScalarType Storage SymInt SymIntArrayRef Tensor TensorList bool double int64_t optional string_view < >""".split()  # noqa: SIM905
)
_DECORATION = re.compile(r"(?:\w+ )?:: |\bconst\b|&")

Types = tuple[tuple[str, ...], ...]


class Missing(NamedTuple):
    #: Its place among the wanted ones.
    position: int
    #: A definition of the same name that is no wanted function's.
    near: Place | None


def _types(parameters: Iterable[Sequence[str]]) -> Types:
    """Without namespaces, `const`, `&` and the parameters' names."""
    split = [_DECORATION.sub("", " ".join(t for t in tokens if t != "const")).split() for tokens in parameters]
    return tuple(tuple(words[:-1] if len(words) > 1 and words[-1].isidentifier() else words) for words in split)


def _may_be(found: Types, wanted: Types) -> bool:
    pairs = zip(found, wanted, strict=False)
    return len(found) == len(wanted) and all(one == other or not _KNOWN_WORDS.issuperset(one) for one, other in pairs)


def missing(wanted: Sequence[tuple[str, str]], files: Iterable[tuple[str, str]]) -> list[Missing]:
    """Each wanted function is a qualified name with its parameters in C++, and each file a path with its text."""
    spare: dict[tuple[str, ...], list[tuple[Types, Place]]] = defaultdict(list)
    for path, text in files:
        line, counted = 1, 0
        for found in definitions(text):
            line, counted = line + text.count("\n", counted, found.offset), found.offset
            place = Place(path, line, found.offset - text.rfind("\n", 0, found.offset), len(found.path[-1]))
            spare[found.path[-2:]].append((_types(found.parameters), place))
    left = {}
    for position, (name, parameters) in enumerate(wanted):
        parsed = next(definitions(f"f({parameters}) {{}}"))
        left[position] = tuple(name.split("::")[-2:]), _types(parsed.parameters)
    # Exact matches go first, so that an alias in one overload does not stand in for another.
    for fits in (tuple.__eq__, _may_be):
        for position, (name_parts, types) in list(left.items()):
            if match := next((one for one in spare[name_parts] if fits(one[0], types)), None):
                spare[name_parts].remove(match)
                del left[position]
    return [Missing(position, spare[name][0][1] if spare[name] else None) for position, (name, _) in left.items()]
