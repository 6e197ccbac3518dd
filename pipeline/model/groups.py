"""Finds the functional, in-place, mutable and out variants of each computation, and makes a group of them."""

from typing import NamedTuple

from ..base.diagnostics import Problems
from ..profiles.profile import Profile
from .generated_schemas import functional_name
from .operator import Group, Operator, Variants, other_is_here


class VariantSignature(NamedTuple):
    """What all the variants of one computation share. It has no alias annotations and no tensor options."""

    root: str
    dunder: bool
    positional: tuple[str, ...]
    keywords: tuple[str, ...]
    result_types: tuple[str, ...]


def signature(operator: Operator, profile: Profile) -> VariantSignature:
    schema = operator.schema
    positional = [argument.bare for argument in schema.positional]
    assumed_defaults = profile.assumed_defaults.get(operator.label)
    if assumed_defaults and operator.conventions.special_treatment:
        for position, argument in enumerate(schema.positional):
            if argument.name in assumed_defaults:
                positional[position] = f"{argument.type} {argument.name}={assumed_defaults[argument.name]}"
    keywords = [argument.bare for argument in schema.keywords if argument not in schema.options]
    result_types = [result.type.text for result in (*schema.returns, *schema.hidden_results())]
    name = schema.name
    return VariantSignature(name.root, name.dunder, tuple(positional), tuple(keywords), tuple(result_types))


def sort_variants(operators: list[Operator], profile: Profile, problems: Problems) -> list[Variants]:
    """Returns the variants of each computation, and reports two of ATen's that are of one kind."""
    by_signature: dict[VariantSignature, Variants] = {}
    alone: list[Variants] = []
    for operator in operators:
        if operator.unconventional:
            alone.append({operator.schema.kind: operator})
            continue
        variants = by_signature.setdefault(signature(operator, profile), {})
        first = variants.setdefault(operator.schema.kind, operator)
        if first is operator:
            continue
        needs_variants = operator.autogen or operator.structured or operator.delegate
        if operator.conventions.takes_any_schema and not needs_variants:
            alone.append({operator.schema.kind: operator})
        else:
            message = f"'{operator.label}' and '{first.label}' are both {operator.schema.kind}, with the same signature"
            problems.error(message, operator.place, "remove one, or change its arguments", other_is_here(first))
    return [*by_signature.values(), *alone]


def as_group(variants: Variants, problems: Problems) -> Group | None:
    """Checks that the variants agree. Returns their group, or None if they lack a functional or an out variant."""
    first, *others = variants.values()
    for operator in others:
        if operator.namespace != first.namespace:
            message = f"'{operator.label}' is a variant of '{first.label}', and must share its namespace"
            problems.error(message, operator.place, other=(first.place, f"this is in '{first.namespace}'"))
    if "functional" not in variants:
        if others and first.conventions.needs_functional_variant:
            message = f"'{first.label}' and '{others[0].label}' need a functional variant"
            problems.error(message, others[0].place, f"add '{functional_name(first.schema)}'")
        return None
    if "out" not in variants:
        return None
    group = Group(variants["functional"], variants["out"], variants.get("inplace"), variants.get("mutable"))
    if group.mutable:
        _check_mutable(group, group.mutable, problems)
    elif group.structured:
        _check_all_delegate(variants, group.out, problems)
    return group


def _check_mutable(group: Group, mutable: Operator, problems: Problems) -> None:
    functional = group.functional
    if group.out.conventions.needs_functional_variant and not functional.name.base.endswith("_functional"):
        message = f"the functional variant of the mutable '{mutable.label}' must be named *_functional"
        problems.error(message, functional.place, f"call it '{functional.name.root}_functional'")
    if group.structured:
        problems.error("a structured group cannot have a variant with mutable arguments", mutable.place)


def _check_all_delegate(variants: Variants, out: Operator, problems: Problems) -> None:
    for operator in variants.values():
        if operator is not out and operator.delegate != out.label:
            message = f"'{operator.label}' is a variant of the structured '{out.label}', and must delegate to it"
            fix = f"write 'structured_delegate: {out.label}'"
            problems.error(message, operator.place_of("structured_delegate"), fix)
