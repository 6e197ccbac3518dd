"""The `group` stage: one family's operators become its groups and view groups, with the generated variants added.

This stage reports variants that disagree or are missing.
"""

from typing import NamedTuple

from ..base.diagnostics import Problems, closest
from ..profiles.profile import Profile
from .autogen import generate_variants
from .delegates import check_delegates, report_ungrouped
from .generated_schemas import functional_name, out_name, out_schema
from .groups import as_group, sort_variants
from .operator import Declared, Family, Operator, Variants, other_is_here
from .views import view_groups


class Grouped(NamedTuple):
    """A family whose variants are grouped, and whose kernels are not indexed yet."""

    family: Family
    #: The family's operators with their kernels, the generated ones included.
    declared: list[Declared]


def group_variants(name: str, declared: list[Declared], profile: Profile, problems: Problems) -> Grouped | None:
    """Returns the grouped family, or None if there is an error. `declared` is left as it is.

    Each step runs only if those before it found no error, so that one mistake gets one message.
    """
    before = problems.errors
    written = [item.operator for item in declared]
    _check_names(written, problems)
    if problems.errors > before:
        return None

    check_delegates(written, (), problems)
    computations = sort_variants(written, profile, problems)
    if problems.errors > before:
        return None
    if ungrouped := _outside_structured_groups(written, computations):
        report_ungrouped(ungrouped, written, problems)
        return None

    generated = _add_generated_variants(computations, written, profile, problems)
    operators = written + [item.operator for item in generated]
    if generated:
        _check_names(operators, problems)
    if problems.errors > before:
        return None

    family = _family_with_groups(name, operators, computations, problems)
    if problems.errors > before:
        return None
    if len(family.by_root) > 1 or any(operator.is_view for operator in operators):
        family.views = view_groups(operators, profile, problems)
    if problems.errors > before:
        return None

    _check_loose_mutations(family, profile, problems)
    if problems.errors > before:
        return None
    return Grouped(family, declared + generated)


def check_incomplete_family(operators: list[Operator], unread: list[str], problems: Problems) -> None:
    """Reports the mistakes that are certain although the entries with the `unread` labels have errors.

    With an entry missing, most rules between entries would only report what follows from that.
    """
    _check_names(operators, problems)
    delegates = {operator.delegate for operator in operators}
    for label in unread:
        overload = label.partition(".")[2]
        if "out" in overload and label not in delegates:
            # This unread entry may be the delegate, with the mistake in its name.
            return
    structured = [operator.label for operator in operators if operator.structured]
    checked = []
    for operator in operators:
        if operator.structured or (operator.delegate and closest(operator.delegate, structured)):
            checked.append(operator)
    check_delegates(checked, unread, problems)


def _check_names(operators: list[Operator], problems: Problems) -> None:
    by_cpp_name: dict[str, Operator] = {}
    for operator in operators:
        first = by_cpp_name.setdefault(operator.name.flat, operator)
        if first is operator:
            continue
        if first.label == operator.label:
            message = f"the operator '{operator.label}' is defined twice"
        else:
            message = f"'{operator.label}' and '{first.label}' would have one C++ name, '{first.name.flat}'"
        problems.error(message, operator.place, "give one another overload name", other_is_here(first))


def _outside_structured_groups(operators: list[Operator], computations: list[Variants]) -> list[Operator]:
    """Returns the operators that are structured or that delegate, and yet will be in no structured group."""
    grouped: set[Operator] = set()
    for variants in computations:
        if "functional" in variants and "out" in variants and variants["out"].structured:
            grouped.update(variants.values())
    return [
        operator for operator in operators if (operator.structured or operator.delegate) and operator not in grouped
    ]


def _add_generated_variants(
    computations: list[Variants], written: list[Operator], profile: Profile, problems: Problems
) -> list[Declared]:
    """Adds the generated variants to each of `computations`, and returns them all."""
    operators = list(written)
    generated = []
    for variants in computations:
        for item in generate_variants(variants, operators, profile, problems):
            variants[item.operator.schema.kind] = item.operator
            operators.append(item.operator)
            generated.append(item)
    return generated


def _family_with_groups(
    name: str, operators: list[Operator], computations: list[Variants], problems: Problems
) -> Family:
    groups = []
    loose: list[Operator] = []
    for variants in computations:
        if group := as_group(variants, problems):
            groups.append(group)
        else:
            loose.extend(variants.values())
    variants_of = {operator: variants for variants in computations for operator in variants.values()}
    return Family(name, operators, groups, loose, variants_of, views=[], indices={})


def _check_loose_mutations(family: Family, profile: Profile, problems: Problems) -> None:
    """Reports each operator that mutates, and that functionalization has no way to replace."""
    views = {group.view for group in family.views} | {group.inplace for group in family.views}
    for operator in family.loose:
        if not operator.conventions.needs_functional_variant or operator.implicit or operator in views:
            continue
        if not operator.schema.written or profile.operators.mutable_without_functional.includes(operator.label):
            continue
        message = f"'{operator.label}' mutates an argument, so functionalization needs its functional and out variants"
        problems.error(message, operator.place, _fix_for_missing_variants(operator, family))


def _fix_for_missing_variants(operator: Operator, family: Family) -> str:
    if out_schema(operator.schema) is None:
        return "write them by hand"
    functional = str(functional_name(operator.schema))
    out = out_name(operator.schema)
    if any(other.label == functional for other in family.loose):
        return f"add 'autogen: {out}'"
    return f"add 'autogen: {functional}, {out}'"
