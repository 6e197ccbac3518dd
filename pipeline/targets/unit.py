"""The unit of rendering and of caching."""

from collections.abc import Mapping
from enum import Enum
from typing import Any, cast

from ..base import digest
from ..products.reads import Read, Value
from ..syntax.entries import Entry


class Kind(Enum):
    """What a unit is for."""

    #: It renders one family of operators.
    FAMILY = "family"
    #: It declares the forms of its target.
    FORMS = "forms"
    #: It checks several families together, and renders nothing.
    CHECK = "check"


class Unit:
    """Everything that one record is rendered from. Its digest names that record in the cache."""

    __slots__ = ("digest", "kind", "name", "salt", "target", "values")

    def __init__(
        self, target: str, kind: Kind, name: str, salt: digest.Digest, values: Mapping[Read[Any], object]
    ) -> None:
        #: The name of its target.
        self.target = target
        self.kind = kind
        #: Unique within the target. A family's unit has the family's name, and the fragments of an output are in
        #: the order of these names.
        self.name = name
        #: The digest of what all units of the target depend on.
        self.salt = salt
        #: The value of each declared read.
        self.values = values
        self.digest = digest.of_ingredients(self.ingredients())

    def read(self, read: Read[Value]) -> Value:
        return cast(Value, self.values[read])

    def ingredients(self) -> list[digest.Ingredient]:
        """Returns everything that the record depends on. Both the digest and `explain` read this."""
        ingredients = [(self.name, self.salt)]
        for read, value in self.values.items():
            if value is not read.default:
                # The heading keeps an entry that moves from one read to another from leaving the digest unchanged.
                ingredients.append((read.name, ""))
                ingredients += read.ingredients(value)
        return ingredients

    @property
    def entries(self) -> list[Entry]:
        """The YAML entries of all its reads."""
        return [entry for read, value in self.values.items() for entry in read.entries(value)]
