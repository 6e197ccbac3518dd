"""Declared reads: the only way for an input to reach a record.

A target and its products declare what they read. Before anything is rendered, each read selects its value for every
family from the whole project. A unit then holds those values, and its digest is made from the same values. So a record
may depend on another file or on another family, and the cache can never overlook that.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Generic, NamedTuple, TypeVar

from ..base import digest
from ..model.names import family_of
from ..profiles.profile import Profile
from ..syntax.entries import Entry
from .input_files import InputFiles
from .options import EmitOptions

Value = TypeVar("Value")

#: The name of the unit that declares a target's forms. A read gives it the value that it selects under this name.
FORMS = "<forms>"


class Project(NamedTuple):
    """Everything that the reads of one target may select from."""

    profile: Profile
    options: EmitOptions
    files: InputFiles
    #: The entries that define operators, by family and in file order. For a backend they are ATen's.
    families: Mapping[str, Sequence[Entry]]
    #: The names that `tags:` may use, sorted.
    tags: tuple[str, ...]
    #: The items of each list in a backend's file, by the list's name. Any other target has no lists.
    backend_lists: Mapping[str, Sequence[Entry]] = MappingProxyType({})
    #: The entries of the derivatives files that are for this target, in file order.
    formulas: Sequence[Entry] = ()


class Read(Generic[Value]):
    """One named input of a unit, whose `repr` says all that matters about it.

    `select` returns the value for each unit that has one, by the unit's name; any other unit gets `default`. It runs
    after every edit, so it must be quick. It may raise Failure for a mistake in a file that it reads.
    """

    def __init__(self, name: str, select: Callable[[Project], Mapping[str, Value]], default: Value) -> None:
        self.name = name
        self.select = select
        self.default = default

    def ingredients(self, value: Value) -> Iterable[digest.Ingredient]:
        """Returns what the value adds to a unit's digest."""
        return [(self.name, digest.of_text(repr(value)))]

    def entries(self, value: Value) -> Sequence[Entry]:
        """Returns the entries in the value. A cached warning's place is kept relative to one of them."""
        return ()


class EntriesRead(Read[Sequence[Entry]]):
    """A read of YAML entries, which may be those of the unit's own family or of any other."""

    def __init__(self, name: str, select: Callable[[Project], Mapping[str, Sequence[Entry]]], noun: str = "{}") -> None:
        """`noun` is what `explain` calls an entry, with `{}` for its name."""
        super().__init__(name, select, ())
        self.noun = noun

    def ingredients(self, value: Sequence[Entry]) -> Iterable[digest.Ingredient]:
        return [(entry.name, entry.digest) for entry in value]

    def entries(self, value: Sequence[Entry]) -> Sequence[Entry]:
        return value


#: The entries that define the operators of the unit's own family.
OPERATORS = EntriesRead("operators", lambda project: project.families)


def family_of_entry(entry: Entry) -> str:
    """Returns the family whose unit reads an entry. One that is too broken to have a name is a family of its own."""
    return family_of(entry.name) or f"<line {entry.line}>"
