"""The entries of one family to its operators, groups and backend indices."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ..base.diagnostics import Failure, Problems, nearest
from ..model import autogen
from ..model.delegates import check_delegates, report_strays
from ..model.groups import as_group, complete, sort_variants
from ..model.operator import BackendIndex, Family, Operator
from ..model.ufuncs import check_ufuncs
from ..model.views import has_generated_copy, view_groups
from ..profiles.profile import EXPLICIT, NON_FUNCTIONAL, Profile
from ..syntax.entries import Entry
from .entry import Declared, Rules, read_entry


class Grouped(NamedTuple):
    """A family whose variants are grouped, and whose kernels are not indexed yet."""

    family: Family
    declared: list[Declared]


def read_family(name: str, entries: Iterable[Entry], rules: Rules, problems: Problems) -> Family | None:
    """Parses, groups and indexes one family. Returns None if there is an error."""
    declared = parse_entries(entries, rules, problems)
    if declared is None:
        return None
    grouped = group_variants(name, declared, rules.profile, problems)
    if grouped is None:
        return None
    return index_kernels(grouped, rules.profile, problems)


def parse_entries(entries: Iterable[Entry], rules: Rules, problems: Problems) -> list[Declared] | None:
    """Reads each entry on its own. Returns None if any of them has an error."""
    declared, unread = [], []
    for entry in entries:
        try:
            node = entry.node()
        except Failure as failure:
            problems.extend(failure.diagnostics)
            node = None
        if node is not None and (item := read_entry(node, rules, problems)):
            declared.append(item)
        else:
            unread.append(entry.name.rpartition(":")[2])
    if not unread:
        return declared
    # With an entry missing, most rules between entries would only report what follows from that.
    operators = [item.operator for item in declared]
    _check_names(operators, problems)
    # An unread entry that no delegate names may be the delegate, with the slip in its name.
    named = {operator.delegate for operator in operators}
    if all(label in named or "out" not in label.partition(".")[2] for label in unread):
        check_delegates([o for o in operators if o.structured or _is_near(o.delegate, operators)], unread, problems)
    return None


def _is_near(delegate: str, operators: list[Operator]) -> bool:
    return bool(delegate and nearest(delegate, [o.label for o in operators if o.structured]))


def group_variants(name: str, declared: list[Declared], profile: Profile, problems: Problems) -> Grouped | None:
    """Each step runs only if those before it found no error, so that one mistake gets one message."""
    before = problems.errors
    operators = [item.operator for item in declared]
    _check_names(operators, problems)
    if problems.errors > before:
        return None
    check_delegates(operators, (), problems)
    sorted_variants = sort_variants(operators, profile, problems)
    if problems.errors > before:
        return None
    served = {
        o for v in sorted_variants if "functional" in v and "out" in v and v["out"].structured for o in v.values()
    }
    if strays := [o for o in operators if (o.structured or o.delegate) and o not in served]:
        report_strays(strays, operators, problems)
        return None
    for variants in sorted_variants:
        for operator, kernel in complete(variants, operators, profile, problems):
            declared = [*declared, Declared(operator, {EXPLICIT: kernel})]
            operators.append(operator)
    _check_names(operators, problems)
    if problems.errors > before:
        return None
    family = Family(name, operators, [], [], [], {})
    for variants in sorted_variants:
        if group := as_group(variants, problems):
            family.groups.append(group)
        else:
            family.loose.extend(variants.values())
    if problems.errors == before and (any(o.is_view for o in operators) or len(family.by_root) > 1):
        family.views = view_groups(operators, profile, problems)
    if problems.errors == before:
        _check_mutations(family, profile, problems)
    return Grouped(family, declared) if problems.errors == before else None


def index_kernels(grouped: Grouped, profile: Profile, problems: Problems) -> Family | None:
    """Returns the family with a backend index for each dispatch key, or None if there is an error."""
    before = problems.errors
    family, declared = replace(grouped.family, indices={}), grouped.declared
    for operator, kernels in declared:
        for key, kernel in kernels.items():
            family.indices.setdefault(key, BackendIndex(profile.keys[key])).kernels[operator.label] = kernel
    check_ufuncs(family, problems)
    _mark_generated_copies(family, problems)
    return family if problems.errors == before else None


def _check_names(operators: list[Operator], problems: Problems) -> None:
    seen: dict[str, Operator] = {}
    for operator in operators:
        first = seen.setdefault(operator.name.flat, operator)
        if first is not operator:
            message = f"'{operator.label}' and '{first.label}' would have one C++ name, '{first.name.flat}'"
            if first.label == operator.label:
                message = f"the operator '{operator.label}' is defined twice"
            problems.error(
                message, operator.place, "give one another overload name", (first.place, "the other is here")
            )


def _check_mutations(family: Family, profile: Profile, problems: Problems) -> None:
    viewed = {operator for group in family.views for operator in (group.view, group.inplace)}
    for operator in family.loose:
        decomposed = operator.implicit or not operator.is_aten or operator in viewed
        if (
            not decomposed
            and operator.schema.written
            and not profile.operators.mutable_without_functional.includes(operator.label)
        ):
            schema = operator.schema
            names = [str(autogen.out_name(schema))]
            if not any(o.label == str(autogen.functional_name(schema)) for o in family.loose):
                names.insert(0, str(autogen.functional_name(schema)))
            fix = f"add 'autogen: {', '.join(names)}'" if autogen.out_schema(schema) else "write them by hand"
            message = (
                f"'{operator.label}' mutates an argument, so functionalization needs its functional and out variants"
            )
            problems.error(message, operator.place, fix)


def _mark_generated_copies(family: Family, problems: Problems) -> None:
    for group in filter(has_generated_copy, family.views):
        assert group.copy is not None
        if kernel := family.kernel(group.copy, NON_FUNCTIONAL):
            family.indices[NON_FUNCTIONAL].kernels[group.copy.label] = kernel._replace(generated=True)
        else:
            name = group.copy.name.flat + "_symint" * group.copy.schema.has_symint
            message = f"'{group.copy.label}' needs a name for its generated kernel"
            problems.error(message, group.copy.place, f"add 'dispatch: {{{NON_FUNCTIONAL}: {name}}}'")
