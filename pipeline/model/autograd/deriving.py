"""Decides which kernel each operator of a family gets on each autograd key."""

from collections.abc import Container, Mapping
from dataclasses import replace

from ...base.diagnostics import Problems
from ...profiles.profile import IMPLICIT, IMPLICIT_NESTED, IN_PLACE_OR_VIEW
from ..operator import Family, Operator
from ..schema import Argument
from .derivatives import Derivative, FamilyDerivatives
from .formulas import DEFAULT, is_foreach
from .matching import FamilyEntries, Match, Matching
from .rules import check_formulas
from .scope import AUTOGRAD, Scope
from .tables import Row, Table, tables_naming

#: The key of the kernels that tell autograd of views and of mutations.


def derive(
    family: Family,
    kernel_keys: Mapping[Operator, set[str]],
    entries: FamilyEntries,
    rows: tuple[Row, ...],
    scope: Scope,
    problems: Problems,
) -> FamilyDerivatives:
    """Returns the derivatives of a family, given the keys on which each of its operators has a kernel already.

    `rows` are those of ATen's tables that may name an operator of the family.
    """
    matching = Matching(family, entries, scope, problems)
    deriver = _Deriver(kernel_keys, scope, problems)
    result = FamilyDerivatives(nodes=matching.nodes)
    for operator in family.operators:
        tables = result.tables[operator] = tables_naming(operator, rows)
        matches, has_entry = matching.matches[operator], operator in matching.entries
        if has_entry:
            deriver.check_entry(operator, matches, tables)
        if Table.DIFFERENTIATED_BY_HAND not in tables:
            is_out_of_formulas = _is_out_variant_of(operator, matching.entries, family)
            derivatives = deriver.derivatives(
                operator, matches, tables, has_entry=has_entry, is_out_of_formulas=is_out_of_formulas
            )
            if operator in matching.renamed:
                derivatives = [replace(each, operator=matching.renamed[operator]) for each in derivatives]
            result.derivatives += derivatives
            if deriver.is_view(operator, tables):
                result.views.append(operator)
    return result


def _is_out_variant_of(operator: Operator, functionals: Container[Operator], family: Family) -> bool:
    return any(group.out is operator and group.functional in functionals for group in family.groups)


def viewed_argument(view: Operator) -> Argument:
    """Returns the tensor that an operator's results are views of."""
    inputs = view.schema.inputs
    return next((argument for argument in inputs if argument.alias), inputs[0])


class _Deriver:
    """Knows the kernels that a family's operators have already."""

    def __init__(self, kernel_keys: Mapping[Operator, set[str]], scope: Scope, problems: Problems) -> None:
        self._scope = scope
        self._problems = problems
        self._keys = kernel_keys

    def check_entry(self, operator: Operator, matches: list[Match], tables: frozenset[Table]) -> None:
        error, place = self._problems.error, matches[0].formulas.located.place
        if is_foreach(operator.schema) and operator.name.inplace:
            fix = "give the formulas to the operator that it applies to each item"
            error("an in-place '_foreach_' operator cannot have an entry", place, fix)
            return
        if operator.external:
            error(f"'{operator.label}' belongs to another library, which gives it its gradient", place, "remove this")
            return
        if fault := operator.unconventional:
            error(f"formulas need ATen's conventions, by which {fault.message}", place, fault.fix)
            return
        for formulas, node, _ in matches:
            check_formulas(formulas, node, self._problems, as_torchgen=self._scope.is_aten or self._scope.is_lenient)
        if Table.NEEDS_NO_DERIVATIVE in tables and any(match.node for match in matches):
            fix = f"take it out of {Table.NEEDS_NO_DERIVATIVE} in gen_variable_type.py"
            error(f"'{operator.label}' is listed as needing no derivative, so no formula would be used", place, fix)
        returns_view = any(result.alias and not result.writes for result in operator.schema.returns)
        if returns_view and not self._scope.is_aten and not _is_plain_view(operator):
            fix = "return one Tensor or one Tensor[] that views one Tensor, or return copies"
            error(f"autograd cannot follow the views that '{operator.label}' returns", place, fix)

    def derivatives(
        self,
        operator: Operator,
        matches: list[Match],
        tables: frozenset[Table],
        *,
        has_entry: bool,
        is_out_of_formulas: bool,
    ) -> list[Derivative]:
        by_key: dict[str, Derivative] = {}
        for match in matches:
            formulas = match.formulas
            key = self._scope.default_key if formulas.key == DEFAULT else formulas.key
            obstacle = self._obstacle(operator, key)
            # ATen has entries without formulas for composite operators, and allows no variant to be left out.
            is_needed = match.node is not None if self._scope.is_aten else has_entry
            if obstacle is None and key in by_key:
                obstacle = f"'{DEFAULT}' is the same as '{key}' here", "keep one of the two"
            if obstacle is None:
                by_key[key] = Derivative(operator, key, tables, *match)
            elif is_needed:
                message, fix = obstacle
                self._problems.error(message, formulas.key_place, fix, (operator.place, "the operator is here"))
        key = self._scope.default_key
        # An entry of ATen that has no `Default` leaves the other keys to the operator's composite kernel.
        is_served = bool(by_key) if self._scope.is_aten else key in by_key
        if not is_served and self._needs_kernel_without_formulas(operator, is_out_of_formulas=is_out_of_formulas):
            by_key[key] = Derivative(operator, key, tables)
        return list(by_key.values())

    def _obstacle(self, operator: Operator, key: str) -> tuple[str, str] | None:
        """Returns why formulas would not take effect on a key, and the fix, or None if they would."""
        if key in self._keys[operator]:
            return f"'{operator.label}' has a kernel on {key} already", "remove that kernel, or these formulas"
        if (key == AUTOGRAD or self._scope.is_aten) and self._only_decomposes(operator):
            message = f"'{operator.label}' is differentiated through its {IMPLICIT} kernel, and would ignore formulas"
            return message, "give it a kernel for CompositeExplicitAutograd instead, or remove the formulas"
        return None

    def _only_decomposes(self, operator: Operator) -> bool:
        if self._scope.is_aten:
            return not operator.abstract and not operator.has_ignored_kernels
        keys = self._keys[operator]
        return bool(keys) and keys <= {IMPLICIT, IMPLICIT_NESTED}

    def _needs_kernel_without_formulas(self, operator: Operator, *, is_out_of_formulas: bool) -> bool:
        scope, keys = self._scope, self._keys[operator]
        if self._only_decomposes(operator) or keys & {AUTOGRAD, scope.default_key}:
            return False
        # Where a backend replaces the gradient of one of ATen's operators, it answers for the out variant too.
        if is_out_of_formulas and scope.device_key is not None:
            return True
        if not scope.defines(operator) or not scope.refuses_without_formulas:
            return False
        if scope.device_key is not None and IMPLICIT in keys and scope.device_key not in keys:
            return False
        return scope.is_aten or any(argument.is_tensor for argument in operator.schema.arguments)

    def is_view(self, operator: Operator, tables: frozenset[Table]) -> bool:
        if self._only_decomposes(operator) or not self._scope.defines(operator):
            return False
        if self._scope.is_aten:
            return Table.VIEWS in tables and _returns_tensors(operator) and not operator.schema.written
        has_own_kernel = not self._keys[operator].isdisjoint([IN_PLACE_OR_VIEW, AUTOGRAD, self._scope.default_key])
        return _is_plain_view(operator) and not has_own_kernel


def _returns_tensors(operator: Operator) -> bool:
    types = [result.type.text for result in operator.schema.returns]
    return types in (["Tensor"], ["Tensor[]"]) and bool(operator.schema.inputs)


def _is_plain_view(operator: Operator) -> bool:
    """Whether the operator's one result, or each tensor of its one list, is a view of one Tensor."""
    schema = operator.schema
    aliased = [argument.type.text for argument in schema.arguments if argument.alias]
    return _returns_tensors(operator) and bool(schema.returns[0].alias) and aliased == ["Tensor"] and not schema.written
