"""Finds which of the wanted C++ functions some source files do not define."""

import operator
import re
from collections import ChainMap, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..base.diagnostics import Place
from .cpp_definitions import Parameters, aliases, definitions
from .text import column_at

#: A type that is made of other words than these may be an alias, and so may be the wanted type.
_KNOWN_WORDS = frozenset(
    """Device Generator ITensorListRef IntArrayRef Layout MemoryFormat OptionalIntArrayRef OptionalSymIntArrayRef Scalar
    ScalarType Storage SymInt SymIntArrayRef Tensor TensorList bool double int64_t optional string_view < >""".split()  # noqa: SIM905
)
_NAMESPACE_OR_REFERENCE = re.compile(r"(?:\w+ )?:: |&")

#: A function's name and the class or namespace around it. Outer ones may come from a macro or a `using`.
_ShortName = tuple[str, ...]
#: The words of each parameter's type.
_Types = list[list[str]]


class Missing(NamedTuple):
    """A wanted function that has no definition."""

    #: Its index among the wanted functions.
    position: int
    #: The place of a definition that has the same name, and that belongs to no wanted function.
    near: Place | None


class _Candidate(NamedTuple):
    """A definition that no wanted function has claimed yet."""

    types: _Types
    place: Place


def missing(wanted: Sequence[tuple[str, str]], files: Iterable[tuple[str, str]]) -> list[Missing]:
    """Returns the wanted functions that no file defines.

    Each wanted function is a qualified name with its parameters in C++, and each file is a path with its text.
    """
    names = [tuple(name.split("::")[-2:]) for name, _ in wanted]
    candidates = _candidates(list(files), scopes={name[0] for name in names})
    types = [_types_in(parameters) for _, parameters in wanted]
    unmatched = list(range(len(wanted)))
    # Exact matches go first, so that an alias in one overload does not stand in for another.
    for fits in (operator.eq, _may_be):
        still_unmatched = []
        for position in unmatched:
            if not _claim(candidates[names[position]], types[position], fits):
                still_unmatched.append(position)
        unmatched = still_unmatched
    undefined = []
    for position in unmatched:
        namesakes = candidates[names[position]]
        undefined.append(Missing(position, namesakes[0].place if namesakes else None))
    return undefined


def _candidates(files: Sequence[tuple[str, str]], scopes: Container[str]) -> defaultdict[_ShortName, list[_Candidate]]:
    """`scopes` are the classes and namespaces that directly hold the wanted functions."""
    candidates = defaultdict(list)
    aliases_by_file = [aliases(text) for _, text in files]
    for (path, text), own_aliases in zip(files, aliases_by_file, strict=True):
        # Another of the files may be a header that this one includes.
        known_aliases = ChainMap(own_aliases, *aliases_by_file)
        # Lines are counted from one definition to the next, so that a long file is read once.
        line = 1
        counted = 0
        for name, parameters, offset, _ in definitions(text):
            line += text.count("\n", counted, offset)
            counted = offset
            place = Place(path, line, column_at(text, offset), len(name[-1]))
            scope = [_resolved(qualifier, known_aliases, scopes) for qualifier in name[-2:-1]]
            candidates[(*scope, name[-1])].append(_Candidate(_types_of(parameters), place))
    return candidates


def _resolved(name: str, known_aliases: Mapping[str, str], scopes: Container[str]) -> str:
    """Follows aliases from a name until it comes to one of the scopes, or can go no further."""
    seen = set()
    while name not in scopes and name in known_aliases and name not in seen:
        seen.add(name)
        name = known_aliases[name]
    return name


def _claim(candidates: list[_Candidate], wanted: _Types, fits: Callable[[_Types, _Types], bool]) -> bool:
    """Removes the first candidate that fits, and returns whether there was one."""
    for candidate in candidates:
        if fits(candidate.types, wanted):
            candidates.remove(candidate)
            return True
    return False


def _types_in(parameter_list: str) -> _Types:
    definition = next(definitions(f"f({parameter_list}) {{}}"))
    return _types_of(definition.parameters)


def _types_of(parameters: Parameters) -> _Types:
    """Returns the parameters without their namespaces, `const`, `&` and names."""
    types = []
    for tokens in parameters:
        spaced = " ".join(token for token in tokens if token != "const")
        words = _NAMESPACE_OR_REFERENCE.sub("", spaced).split()
        if len(words) > 1 and words[-1].isidentifier():
            words.pop()
        types.append(words)
    return types


def _may_be(defined: _Types, wanted: _Types) -> bool:
    """Returns whether the types could be the same, if every unknown word is an alias."""
    if len(defined) != len(wanted):
        return False
    for defined_type, wanted_type in zip(defined, wanted, strict=True):
        if defined_type != wanted_type and _KNOWN_WORDS.issuperset(defined_type):
            return False
    return True
