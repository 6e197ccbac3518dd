"""Decides which out and functional variants are generated, makes them, and checks that `autogen` lists them."""

from ..base.diagnostics import Problems
from ..profiles.profile import EXPLICIT, Profile
from ..syntax.nodes import Scalar
from .differences import first_difference
from .generated_schemas import functional_schema, out_schema
from .located_schema import LocatedSchema
from .names import cpp_namespace_of
from .operator import DEFAULT_KERNEL_NAMESPACE, Declared, Kernel, Operator, Variants
from .schema import Schema
from .schema_rules import check_schema

_INHERITED_TAGS = frozenset(["nondeterministic_seeded", "view_copy", "pt2_compliant_tag"])
#: An operator whose inputs differ from an out operator's in more than this is not taken for its intended variant.
_MOST_DIFFERING_INPUTS = 2


def generate_variants(
    variants: Variants, family: list[Operator], profile: Profile, problems: Problems
) -> list[Declared]:
    """Returns the variants to add to the written ones. `family` serves to find the cause of an error."""
    origin = _origin(variants)
    inferred = origin.conventions.infers_generated_variants
    requested = [label for operator in variants.values() for label in operator.autogen]
    if "functional" in variants and not requested:
        return []
    is_complete = "functional" in variants and "out" in variants
    if inferred and not is_complete and _is_exempt(list(variants.values()), profile):
        # ATen has `autogen` lines on such operators, which generate nothing.
        return []
    if list(variants) == ["out"]:
        if origin.conventions.needs_functional_variant:
            _report_lone_out(origin, family, problems)
        elif requested:
            message = f"no variant can be generated from the out operator '{origin.label}' alone"
            problems.error(message, requested[0].place, "write the functional variant, or remove 'autogen'")
        return []

    schemas = _schemas_to_generate(variants, origin, requested, problems)
    if schemas is None:
        return []
    generated = [_generated_operator(schema, origin, profile) for schema in schemas]
    for operator, _ in generated:
        check_schema(operator.located, operator.conventions, profile, problems)
    has_out = "out" in variants or any(schema.kind == "out" for schema in schemas)
    if has_out or not inferred:
        _check_requested(requested, sorted(str(schema.name) for schema in schemas), origin, problems)
    return generated


def _origin(variants: Variants) -> Operator:
    """Returns the variant that the generated ones follow from."""
    for kind in ("mutable", "inplace", "out"):
        if kind in variants:
            return variants[kind]
    return variants["functional"]


def _is_exempt(operators: list[Operator], profile: Profile) -> bool:
    """Returns whether ATen generates no variant for these operators, whatever they lack."""
    special = profile.operators
    if all(operator.manual_binding for operator in operators):
        return True
    for operator in operators:
        if operator.is_view and not special.views_with_variants.includes(operator.label):
            return True
        if special.ungrouped.includes(operator.label):
            return True
    is_core = any("core" in operator.tags for operator in operators)
    return all(operator.implicit for operator in operators) and not is_core


def _schemas_to_generate(
    variants: Variants, origin: Operator, requested: list[Scalar], problems: Problems
) -> list[Schema] | None:
    """Returns None after an error."""
    if origin.conventions.infers_generated_variants:
        # ATen's `autogen` lines are written for torchgen, to which "out" anywhere in a name asks for an out variant.
        wants_out = any("out" in label.text for label in origin.autogen)
        wants_functional = wants_out or "out" in variants
    else:
        wants_out = any(_names_out_variant(label.text) for label in requested)
        wants_functional = bool(requested)
    schemas = []
    if wants_out and "out" not in variants:
        schema = out_schema(origin.schema)
        if schema is None:
            message = f"no out variant can be generated for '{origin.label}': it must return only new tensors"
            problems.error(message, requested[0].place, "write the out variant by hand, or remove 'autogen'")
            return None
        if taken := [each for each in origin.schema.inputs if each.name in {out.name for out in schema.outs}]:
            message = f"the generated out variant needs the name '{taken[0].name}' for its result"
            problems.error(message, origin.located.at(taken[0], "name"), "rename this argument")
            return None
        schemas.append(schema)
    if wants_functional and "functional" not in variants:
        schemas.append(functional_schema(origin.schema))
    return schemas


def _names_out_variant(label: str) -> bool:
    _, _, overload = label.partition(".")
    return overload == "out" or overload.endswith("_out")


def _generated_operator(schema: Schema, origin: Operator, profile: Profile) -> Declared:
    place = origin.place_of("autogen")
    tags = (origin.tags & _INHERITED_TAGS) | {"generated"}
    if schema.outs and "out" in profile.tags:
        tags |= {"out"}
    operator = Operator(
        origin.namespace,
        LocatedSchema.generated(origin.namespace, schema, place),
        tags=tags,
        composites=frozenset([EXPLICIT]),
        abstract=origin.abstract,
        has_ignored_kernels=origin.has_ignored_kernels,
        generated=True,
        device_guard=False,
        device_check=False,
        const_mutable_tensors=origin.const_mutable_tensors,
    )
    name = schema.name.flat if schema.outs else schema.name.function
    if schema.has_symint:
        name += "_symint"
    in_at_native = origin.conventions.generates_into_at_native
    namespace = DEFAULT_KERNEL_NAMESPACE if in_at_native else f"{cpp_namespace_of(origin.namespace)}::native"
    return Declared(operator, {EXPLICIT: Kernel(name, namespace, place, generated=True)})


def _check_requested(requested: list[Scalar], generated: list[str], origin: Operator, problems: Problems) -> None:
    """Reports an `autogen` that does not list exactly the generated labels, which are sorted."""
    if generated == sorted({label.text for label in requested}):
        return
    fix = f"write 'autogen: {', '.join(generated)}'" if generated else "remove it"
    for label in requested:
        if label.text not in generated:
            message = f"'autogen' names '{label.text}', which is not what would be generated"
            problems.error(message, label.place, fix, (origin.place, "its name follows from this one"))
            return
    message = f"'autogen' must list every variant that is generated for '{origin.label}'"
    problems.error(message, origin.place_of("autogen"), fix)


def _report_lone_out(out: Operator, family: list[Operator], problems: Problems) -> None:
    message = f"the out operator '{out.label}' has no other variant"
    intended = _intended_variant(out, family)
    difference = first_difference(out, intended) if intended else None
    if difference:
        other = (difference.other_place, "the closest is here")
        problems.error(f"{message} with the same arguments", difference.place, difference.fix, other)
    else:
        problems.error(message, out.place, "add a functional variant with the same arguments and defaults")


def _intended_variant(out: Operator, family: list[Operator]) -> Operator | None:
    """Returns the operator that has nearly the inputs of `out`, the nearest in the file if there are several."""
    out_inputs = {argument.bare for argument in out.schema.inputs}
    distances = {}
    for operator in family:
        if operator.schema.outs or operator.name.root != out.name.root:
            continue
        differing = len(out_inputs ^ {argument.bare for argument in operator.schema.inputs})
        if differing <= _MOST_DIFFERING_INPUTS:
            distances[operator] = (differing, abs(operator.place.line - out.place.line))
    return min(distances, key=lambda operator: distances[operator], default=None)
