"""Functional, in-place, mutable and out variants, gathered into groups."""

from __future__ import annotations

from ..base.diagnostics import Problems
from ..profiles.profile import Profile
from . import autogen
from .delegates import difference
from .operator import Group, Kernel, Operator
from .schema import Kind
from .schema_rules import check_schema

Variants = dict[Kind, Operator]
Signature = tuple[str, bool, tuple[str, ...], tuple[str, ...], tuple[str, ...]]


def signature(operator: Operator, profile: Profile) -> Signature:
    """What all variants of one computation share: root, inputs and result types, without annotations or options."""
    schema = operator.schema
    positional = [a.bare for a in schema.positional]
    if assumed := profile.assumed_defaults.get(operator.label):
        positional = [
            f"{a.type} {a.name}={assumed[a.name]}" if a.name in assumed else a.bare for a in schema.positional
        ]
    keywords = [a.bare for a in schema.keywords if a not in schema.options]
    results = [a.type.text for a in (*schema.returns, *schema.hidden_results())]
    return schema.name.root, schema.name.dunder, tuple(positional), tuple(keywords), tuple(results)


def sort_variants(operators: list[Operator], profile: Profile, problems: Problems) -> list[Variants]:
    found: dict[Signature, Variants] = {}
    for operator in operators:
        variants = found.setdefault(signature(operator, profile), {})
        first = variants.setdefault(operator.schema.kind, operator)
        if first is not operator:
            message = f"'{operator.label}' and '{first.label}' are both {operator.schema.kind}, with the same signature"
            problems.error(
                message, operator.place, "remove one, or change its arguments", (first.place, "the other is here")
            )
    return list(found.values())


def complete(
    variants: Variants, family: list[Operator], profile: Profile, problems: Problems
) -> list[tuple[Operator, Kernel]]:
    """Adds the variants that `autogen` asks for, and returns them."""
    given = list(variants.values())
    origin = variants.get("mutable") or variants.get("inplace") or variants.get("out") or given[0]
    asked = [name for operator in given for name in operator.autogen]
    if origin.is_aten and not {"functional", "out"} <= variants.keys() and _gets_nothing(given, profile):
        # ATen has `autogen` lines on such operators, which generate nothing.
        return []
    if list(variants) == ["out"]:
        if origin.is_aten:
            _report_alone(origin, family, problems)
        return []
    made = []
    if "out" not in variants and any("out" in name.text for name in (origin.autogen if origin.is_aten else asked)):
        if schema := autogen.out_schema(origin.schema):
            made.append(autogen.generated_operator(schema, origin))
        else:
            message = f"no out variant can be generated for '{origin.label}': it must return only new tensors"
            problems.error(message, asked[0].place, "write the out variant by hand, or remove 'autogen'")
            return []
    if "functional" not in variants and ((made or "out" in variants) if origin.is_aten else asked):
        made.append(autogen.generated_operator(autogen.functional_schema(origin.schema), origin))
    for operator, _ in made:
        check_schema(operator.written, profile, problems)
        variants[operator.schema.kind] = operator
    names = sorted(operator.label for operator, _ in made)
    if names != sorted({name.text for name in asked}) and ("out" in variants or not origin.is_aten):
        wrong = next((name for name in asked if name.text not in names), None)
        fix = f"write 'autogen: {', '.join(names)}'" if names else "remove it"
        if wrong:
            message = f"'autogen' names '{wrong.text}', which is not what would be generated"
            problems.error(message, wrong.place, fix, (origin.place, "its name follows from this one"))
        else:
            message = f"'autogen' must list every variant that is generated for '{origin.label}'"
            problems.error(message, origin.place_of("autogen"), fix)
    return made


def _report_alone(out: Operator, family: list[Operator], problems: Problems) -> None:
    message = f"the out operator '{out.label}' has no other variant"
    own = {argument.bare for argument in out.schema.inputs}
    rivals = [o for o in family if not o.schema.outs and o.name.root == out.name.root]
    unlike = {o: len(own ^ {argument.bare for argument in o.schema.inputs}) for o in rivals}
    closest = min(rivals, key=lambda o: (unlike[o], abs(o.place.line - out.place.line)), default=None)
    if closest and unlike[closest] <= 2 and (found := difference(out, closest)):
        problems.error(f"{message} with the same arguments", found[0], found[1], (found[2], "the closest is here"))
    else:
        problems.error(message, out.place, "add a functional variant with the same arguments and defaults")


def _gets_nothing(given: list[Operator], profile: Profile) -> bool:
    return (
        all(o.manual_binding for o in given)
        or any(o.is_view and not profile.operators.views_with_variants.includes(o.label) for o in given)
        or (all(o.implicit for o in given) and not any("core" in o.tags for o in given))
        or any(profile.operators.ungrouped.includes(o.label) for o in given)
    )


def as_group(variants: Variants, problems: Problems) -> Group | None:
    given = list(variants.values())
    for operator in given[1:]:
        if operator.namespace != given[0].namespace:
            message = f"'{operator.label}' is a variant of '{given[0].label}', and must share its namespace"
            problems.error(message, operator.place, "", (given[0].place, f"this is in '{given[0].namespace}'"))
    if "functional" not in variants:
        if len(given) > 1 and given[0].is_aten:
            message = f"'{given[0].label}' and '{given[1].label}' need a functional variant"
            problems.error(message, given[1].place, f"add '{autogen.functional_name(given[0].schema)}'")
        return None
    if "out" not in variants:
        return None
    group = Group(variants["functional"], variants["out"], variants.get("inplace"), variants.get("mutable"))
    if group.mutable and group.out.is_aten and not group.functional.name.base.endswith("_functional"):
        message = f"the functional variant of the mutable '{group.mutable.label}' must be named *_functional"
        problems.error(message, group.functional.place, f"call it '{group.functional.name.root}_functional'")
    if group.structured and group.mutable:
        problems.error("a structured group cannot have a variant with mutable arguments", group.mutable.place)
    elif group.structured:
        for operator in given:
            if operator is not group.out and operator.delegate != group.out.label:
                message = (
                    f"'{operator.label}' is a variant of the structured '{group.out.label}', and must delegate to it"
                )
                fix = f"write 'structured_delegate: {group.out.label}'"
                problems.error(message, operator.place_of("structured_delegate"), fix)
    return group
