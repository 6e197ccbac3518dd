"""What ATen and libraries share: their entries define the operators, and name the kernels in `dispatch:` tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..base.diagnostics import Problems
from ..cpp.clashes import check_overloads
from ..model.operator import Family
from ..model.registration import IndexedFamily
from ..products.api.functions import FUNCTIONS
from ..products.api.kernels import KERNEL_DECLARATIONS, Declaration, declarations
from ..products.api.operators import OPERATOR_STRUCTS
from ..products.backend_select import BACKEND_SELECT
from ..products.composites import GENERATED_KERNELS
from ..products.reads import OPERATORS
from ..products.register.key_files import REGISTER_FILES
from ..products.schemas import SCHEMAS
from ..read.family import Declared, Grouped, group_variants, index_kernels, parse_entries
from .table_registrations import table_registrations
from .target import Target
from .unit import Unit
from .user_functions import UserFunction, meta_function

if TYPE_CHECKING:
    from ..model.autograd.matching import FamilyEntries

#: The products that both ATen and libraries choose.
COMMON_PRODUCTS = (
    OPERATOR_STRUCTS,
    FUNCTIONS,
    KERNEL_DECLARATIONS,
    REGISTER_FILES,
    SCHEMAS,
    BACKEND_SELECT,
    GENERATED_KERNELS,
)


class ParsedFamily(NamedTuple):
    """What the parse stage hands to the group stage."""

    unit: Unit
    declared: list[Declared]
    formulas: FamilyEntries | None


class GroupedFamily(NamedTuple):
    """What the group stage hands to the index stage."""

    unit: Unit
    grouped: Grouped
    formulas: FamilyEntries | None


class DispatchTableTarget(Target[ParsedFamily, GroupedFamily]):
    """The stages of ATen and of a library. Each returns None if it has found an error."""

    def parse(self, unit: Unit, problems: Problems) -> ParsedFamily | None:
        declared = parse_entries(unit.read(OPERATORS), self.rules, problems)
        formulas = self._parse_formulas(unit, problems)
        if declared is None:
            return None
        return ParsedFamily(unit, declared, formulas)

    def group(self, parsed: ParsedFamily, problems: Problems) -> GroupedFamily | None:
        errors_before = problems.errors
        grouped = group_variants(parsed.unit.name, parsed.declared, self.rules.profile, problems)
        if grouped is None:
            return None
        check_overloads(grouped.family, self.rules.profile, problems)
        if problems.errors > errors_before:
            return None
        return GroupedFamily(parsed.unit, grouped, parsed.formulas)

    def index(self, grouped: GroupedFamily, problems: Problems) -> IndexedFamily | None:
        family = index_kernels(grouped.grouped, self.rules.profile, problems)
        if family is None:
            return None
        indexed = IndexedFamily.of(family, table_registrations(family, self.rules.profile))
        return self._with_derivatives(grouped.unit, indexed, grouped.formulas, problems)

    def _labels(self) -> list[str]:
        return [entry.label for entries in self.families.values() for entry in entries]

    def user_functions(self, family: Family) -> list[UserFunction]:
        functions = []
        for key, index in family.indices.items():
            for declaration in declarations(family, index, self.context):
                functions.append(_kernel_function(declaration, key))
        for group in family.groups:
            if group.structured:
                functions.append(meta_function(group, self.rules.profile))
        return functions

    def _required_functions(self, functions: list[UserFunction]) -> list[UserFunction]:
        kernels = {}
        for function in functions:
            if not function.is_meta and not function.is_generated:
                kernels[function.name, function.signature.types] = function
        return list(kernels.values())


def _kernel_function(declaration: Declaration, key: str) -> UserFunction:
    return UserFunction(
        symbol=declaration.symbol,
        name=declaration.symbol,
        signature=declaration.signature,
        place=declaration.kernel.place,
        operator=declaration.operator,
        callers=declaration.group.operators if declaration.group else [declaration.operator],
        key=key,
        kernel=declaration.kernel,
        is_generated=declaration.kernel.generated,
    )
