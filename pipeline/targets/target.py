"""What the build asks of each kind of input."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ..base import digest
from ..base.diagnostics import Problems, fail
from ..base.forms import Emitted
from ..base.limits import MAX_FAMILY_ENTRIES
from ..build import identity
from ..build.inputs import Inputs
from ..model.names import family_of
from ..syntax.entries import Entry

if TYPE_CHECKING:
    from ..model.operator import Family

#: The name of the one source per target that has no operators. It declares the forms.
COMMON = "<common>"


class FamilySource(NamedTuple):
    """The unit of caching: all that one record is rendered from."""

    target: Target
    name: str
    entries: tuple[Entry, ...]
    salt: digest.Digest

    def ingredients(self) -> Iterator[digest.Ingredient]:
        """Everything that the family's text depends on. Both the key and `explain` read this."""
        yield self.name, self.salt
        for entry in self.entries:
            yield entry.name, entry.digest

    @property
    def key(self) -> digest.Digest:
        return digest.of_ingredients(self.ingredients())


class Target(Protocol):
    #: Unique in a build: "ATen", a library's namespace, or a backend's key.
    name: str
    #: What all its families depend on. Their `salt` is the digest of this.
    shared: list[digest.Ingredient]

    def families(self) -> list[FamilySource]:
        """Sorted by name. Must be quick: it runs after every edit."""

    def analyse(self, source: FamilySource, problems: Problems) -> Family | None:
        """The family's model. None if it has an error, or is the common source."""

    def render(self, source: FamilySource, problems: Problems) -> Iterable[Emitted]:
        """Must depend on nothing but `source.ingredients()`. It may run in a forked process."""


def shared_ingredients(name: str, inputs: Inputs, tags: Iterable[str]) -> list[digest.Ingredient]:
    return [
        ("target", name),
        ("generator", identity.identity()),
        ("torch version", inputs.version),
        ("options", digest.of_text(repr(inputs.settings.emit))),
        ("tag names", digest.of_text(" ".join(sorted(tags)))),
        *((f"template {name}", digest.of_bytes(inputs.files[path])) for name, path in inputs.overrides.items()),
    ]


def by_family(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """In file order within each family."""
    families: dict[str, list[Entry]] = {}
    for entry in entries:
        # An entry too broken to have a name is a family of its own.
        members = families.setdefault(family_of(entry.name) or f"<line {entry.line}>", [])
        members.append(entry)
        if len(members) > MAX_FAMILY_ENTRIES:
            raise fail(f"'{entry.name}' has more than the limit of {MAX_FAMILY_ENTRIES:,} variants", entry.place)
    return families
