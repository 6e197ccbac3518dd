"""The target of a library: the custom operators of one namespace."""

from collections.abc import Iterable, Mapping, Sequence

from ..base.diagnostics import Problems
from ..base.forms import Emitted
from ..model import reserved_names
from ..model.dispatch_arguments import warn_of_unreachable_kernels
from ..model.operator import Operator
from ..model.registration import IndexedFamily
from ..products.api.kernels import KERNEL_DECLARATIONS
from ..products.context import Context
from ..products.functionalize.library import LIBRARY_FUNCTIONALIZATION
from ..products.layout import library_layout
from ..products.python.fake_kernels import FAKE_KERNELS
from ..products.python.functions import PYTHON_FUNCTIONS
from ..products.stable import STABLE_REGISTRATIONS
from ..products.unity import UNITY, source_includes
from ..read.dispatch_table import WITHOUT_HEADERS
from ..read.entry import Rules
from ..syntax.entries import Entry
from .dispatch_tables import COMMON_PRODUCTS, DispatchTableTarget, GroupedFamily, ParsedFamily
from .families import by_family
from .stable_rules import check_stable_entry, check_stable_family
from .target import Setup
from .torch_namesakes import check_namesakes
from .unit import Unit

_PRODUCTS = (*COMMON_PRODUCTS, LIBRARY_FUNCTIONALIZATION, PYTHON_FUNCTIONS, UNITY)
_STABLE_PRODUCTS = (KERNEL_DECLARATIONS, STABLE_REGISTRATIONS, PYTHON_FUNCTIONS, FAKE_KERNELS, UNITY)

#: A library's files go to a folder named after it, and its functions to that C++ namespace.
_RESERVED_NAMESPACES = frozenset(["aten", "at", "ATen", "c10", "std", "torch", "prim", "opforge"])


class LibraryTarget(DispatchTableTarget):
    """Generates the API, the schemas and the registrations of one namespace, whose entries may be in several files."""

    def __init__(self, namespace: str, entries: Iterable[Entry], formulas: Sequence[Entry], setup: Setup) -> None:
        name = f"{namespace}::"
        project = setup.project._replace(families=by_family(entries), formulas=formulas)
        rules = Rules(project.profile, frozenset(project.tags), namespace=namespace)
        rules = rules._replace(against_existing=None if project.options.header_names else WITHOUT_HEADERS)
        context = Context(project.profile, project.options, library_layout(namespace, project.options), setup.templates)
        products, differentiation = list(_STABLE_PRODUCTS if project.options.stable_abi else _PRODUCTS), None
        if project.files.derivatives:
            from ..products.autograd.custom import LIBRARY_DERIVATIVES
            from .derivatives import Differentiation, dispatch_table_scope

            products.append(LIBRARY_DERIVATIVES)
            differentiation = Differentiation(
                formulas, dispatch_table_scope(project.profile, self._labels, is_aten=False)
            )
        salt_ingredients = setup.salt_ingredients(name, products)
        super().__init__(name, project, rules, context, products, salt_ingredients, differentiation=differentiation)
        self._mistake_in_name = _mistake_in(namespace)
        # A misnamed library has no files. Its families only report the mistake.
        if self._mistake_in_name is None:
            self._add_forms_unit()
        self._add_family_units(self.families)
        self._add_check_unit()

    def parse(self, unit: Unit, problems: Problems) -> ParsedFamily | None:
        parsed = super().parse(unit, problems)
        if parsed is None:
            return None
        operators = [declared.operator for declared in parsed.declared]
        if self._mistake_in_name:
            for operator in operators:
                self._refuse_namespace(operator, problems)
            return None
        for operator in operators:
            if operator.is_method:
                message = "a custom operator cannot be a method of Tensor, so it gets only a function"
                problems.warning(message, operator.place_of("variants"), "remove 'variants'")
        errors_before = problems.errors
        if self.context.options.stable_abi:
            for declared in parsed.declared:
                check_stable_entry(declared, self.rules.profile, problems)
        return parsed if problems.errors == errors_before else None

    def index(self, grouped: GroupedFamily, problems: Problems) -> IndexedFamily | None:
        errors_before = problems.errors
        family = super().index(grouped, problems)
        if family is not None:
            check_namesakes(family, problems)
            if self.context.options.stable_abi:
                check_stable_family(family, problems)
            warn_of_unreachable_kernels(family.operators, family, problems)
        return family if problems.errors == errors_before else None

    def emit(self, families: Mapping[Unit, IndexedFamily]) -> dict[Unit, list[Emitted]]:
        emitted = super().emit(families)
        return {unit: [*items, *source_includes(items, self.context)] for unit, items in emitted.items()}

    def _refuse_namespace(self, operator: Operator, problems: Problems) -> None:
        fix = f"write my_library::{operator.label}, or use --aten for ATen's own operators"
        problems.error(f"a custom operator is named namespace::name, and {self._mistake_in_name}", operator.place, fix)


def _mistake_in(namespace: str) -> str | None:
    if not namespace:
        return "this one has no namespace"
    reason = "is reserved" if namespace in _RESERVED_NAMESPACES else reserved_names.against_namespace(namespace)
    return f"the namespace '{namespace}' {reason}" if reason else None
