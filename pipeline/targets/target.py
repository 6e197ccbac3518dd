"""What the build asks of each kind of input: ATen, a library's namespace, or a backend."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from ..base import digest
from ..base.diagnostics import Place, Problems
from ..base.forms import Emitted, Form
from ..model.operator import Operator
from ..model.registration import IndexedFamily
from ..products.context import Context
from ..products.product import Product
from ..products.reads import FORMS, OPERATORS, Project, Read
from ..products.templates import Templates
from ..read.entry import Rules
from ..syntax.entries import Entry
from .impl import CHECKED_FAMILIES, IMPL_FILES, check_definitions, check_unit
from .unit import Kind, Unit
from .user_functions import UserFunction

if TYPE_CHECKING:
    from ..model.autograd.matching import FamilyEntries
    from ..model.backend import Backend
    from .derivatives import Differentiation

Parsed = TypeVar("Parsed")
Grouped = TypeVar("Grouped")


class Setup(NamedTuple):
    """What all the targets of one run share."""

    #: The project without any families. Each target adds those of its own.
    project: Project
    templates: Templates
    #: The generator's identity.
    salt: Sequence[digest.Ingredient]

    def salt_ingredients(self, target: str, products: Iterable[Product]) -> list[digest.Ingredient]:
        """Returns what every unit of a target depends on. `explain` prints the labels."""
        options = self.project.options
        ingredients = [
            ("target", target),
            *self.salt,
            ("torch version", self.project.profile.version),
            ("options", digest.of_text(repr(options._replace(selected=None)))),
            ("selected operators", digest.of_text(repr(options.selected))),
            ("tag names", digest.of_text(" ".join(self.project.tags))),
            ("products", " ".join(product.name for product in products)),
        ]
        for name, override in self.project.files.overrides.items():
            ingredients.append((f"template {name}", digest.of_bytes(override.data)))
        return ingredients


class Target(ABC, Generic[Parsed, Grouped]):
    """A target divides its input into units, and takes a unit through the four stages on request.

    A stage may depend only on the unit and on `salt_ingredients`, and may run in another process. It adds the
    mistakes that it finds to `problems`, and returns None if they leave the next stage nothing to work on.
    """

    #: The settings in a backend's file. Only a backend's target has them, and only if its file asks for something.
    backend: Backend | None = None

    def __init__(
        self,
        name: str,
        project: Project,
        rules: Rules,
        context: Context,
        products: Sequence[Product],
        salt_ingredients: list[digest.Ingredient],
        stage_reads: Sequence[Read[Any]] = (),
        differentiation: Differentiation | None = None,
    ) -> None:
        """`stage_reads` are what the stages read besides `OPERATORS`. Raises Failure if a read finds a mistake."""
        #: Unique in a run: "ATen", a library's namespace followed by "::", or a backend's dispatch key.
        self.name = name
        #: The entries that define operators, by family. For a backend they are ATen's.
        self.families: Mapping[str, Sequence[Entry]] = project.families
        self.rules = rules
        self.context = context
        self.products = products
        #: What all its units depend on. Their salt is the digest of this.
        self.salt_ingredients = salt_ingredients
        #: Every unit of the target. They are made after every edit, so making them must be quick.
        self.units: list[Unit] = []
        self._salt = digest.of_ingredients(salt_ingredients)
        self._impl_files = project.files.impl
        self._differentiation = differentiation
        reads = [OPERATORS, *stage_reads, *(differentiation.reads if differentiation else ())]
        for product in products:
            reads.extend(product.reads)
        self._selections = {read: read.select(project) for read in dict.fromkeys(reads)}

    def family_unit(self, name: str, entries: Sequence[Entry] | None = None) -> Unit:
        """Returns the unit of any family, whether or not it is among `units`. `entries` replace its `OPERATORS`."""
        values = self._values(name)
        if entries is not None:
            values[OPERATORS] = entries
        return Unit(self.name, Kind.FAMILY, name, self._salt, values)

    def with_every_key(self) -> Self:
        """Returns a target whose stages also keep the kernels of keys that lack their flag, such as `--mps`."""
        target = copy(self)
        target.rules = self.rules._replace(ignored_keys=frozenset())
        return target

    def place_of(self, operator: Operator, family: IndexedFamily) -> Place:
        """Returns where this target's input names the operator."""
        return operator.place

    def _values(self, unit_name: str) -> dict[Read[Any], object]:
        return {read: selection.get(unit_name, read.default) for read, selection in self._selections.items()}

    def _add_forms_unit(self) -> None:
        self.units.append(Unit(self.name, Kind.FORMS, FORMS, self._salt, self._values(FORMS)))

    def _add_family_units(self, names: Iterable[str]) -> None:
        with_formulas = self._differentiation.families if self._differentiation else set()
        self.units.extend(self.family_unit(name) for name in sorted(with_formulas.union(names)))

    def _add_check_unit(self) -> None:
        """Adds the unit that checks the families so far against the `--impl` files, if there are any of both."""
        families = [unit for unit in self.units if unit.kind is Kind.FAMILY]
        if self._impl_files and families:
            self.units.append(check_unit(self.name, self._salt, families, self._impl_files))

    def _parse_formulas(self, unit: Unit, problems: Problems) -> FamilyEntries | None:
        """Returns None if the run has no formulas, or if the family's have an error."""
        return self._differentiation.parse(unit, problems) if self._differentiation else None

    def _with_derivatives(
        self, unit: Unit, family: IndexedFamily, formulas: FamilyEntries | None, problems: Problems
    ) -> IndexedFamily | None:
        """Ends the index stage, given what `_parse_formulas` returned."""
        if self._differentiation is None:
            return family
        return None if formulas is None else self._differentiation.index(unit, family, formulas, problems)

    @abstractmethod
    def parse(self, unit: Unit, problems: Problems) -> Parsed | None:
        """Reads each entry of a family's unit on its own, with its schema."""

    @abstractmethod
    def group(self, parsed: Parsed, problems: Problems) -> Grouped | None:
        """Gathers the operators into groups of variants, and adds those that `autogen` asks for."""

    @abstractmethod
    def index(self, grouped: Grouped, problems: Problems) -> IndexedFamily | None:
        """Builds the backend index of each dispatch key, and the registrations that follow from them."""

    @abstractmethod
    def user_functions(self, family: IndexedFamily) -> list[UserFunction]:
        """Returns the functions that the family's wrappers call, and that these products do not define."""

    @abstractmethod
    def _required_functions(self, functions: list[UserFunction]) -> list[UserFunction]:
        """Returns those of all families' `user_functions` that `--impl` looks for."""

    def check(self, unit: Unit, problems: Problems) -> None:
        """Runs a unit of the kind `CHECK`."""
        functions = []
        for family_unit in unit.read(CHECKED_FAMILIES):
            # The family's own unit reports its mistakes.
            family = self.analyse(family_unit, Problems())
            if family is not None:
                functions.extend(self.user_functions(family))
        check_definitions(self._required_functions(functions), unit.read(IMPL_FILES), problems)

    def emit(self, families: Mapping[Unit, IndexedFamily]) -> dict[Unit, list[Emitted]]:
        """Returns what each family gives to the outputs. One product goes through all of them before the next does."""
        contexts = {unit: self.context.with_values(unit.values) for unit in families}
        emitted: dict[Unit, list[Emitted]] = {unit: [] for unit in families}
        for product in self.products:
            for unit, family in families.items():
                emitted[unit] += product.emit(family, contexts[unit])
        return emitted

    def analyse(self, unit: Unit, problems: Problems) -> IndexedFamily | None:
        """Takes a family's unit through parse, group and index."""
        parsed = self.parse(unit, problems)
        if parsed is None:
            return None
        grouped = self.group(parsed, problems)
        if grouped is None:
            return None
        return self.index(grouped, problems)

    @cached_property
    def forms(self) -> dict[str, Form]:
        """The forms that the products declare, by name. They depend only on the unit of the kind `FORMS`."""
        unit = next((unit for unit in self.units if unit.kind is Kind.FORMS), None)
        if unit is None:
            return {}
        context = self.context.with_values(unit.values)
        return {form.name: form for product in self.products for form in product.forms(context)}


AnyTarget = Target[Any, Any]
