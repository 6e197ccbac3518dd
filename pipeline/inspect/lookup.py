"""Finds operators by name, and gathers all that `opforge show` says about each."""

from typing import NamedTuple

from ..base.diagnostics import Problems, fail, nearest
from ..build.run import Run
from ..cpp.signatures import api_of
from ..model.groups import signature
from ..model.names import family_of
from ..model.operator import Family, Operator
from ..model.registration import IndexedFamily
from ..products.api.functions import FUNCTIONS
from ..profiles.profile import Profile
from ..targets.target import AnyTarget
from .generated_lines import GeneratedLines, Location
from .kernels import KeyKernel, kernels_of


class AskedName(NamedTuple):
    """An operator's name, as the user gave it."""

    #: Empty if none was given.
    namespace: str
    #: `base.overload`, or only the base.
    label: str


class Variant(NamedTuple):
    """An operator that does the same computation, or the operator itself."""

    #: Such as "functional", "out" or "view".
    kind: str
    operator: Operator


class Description(NamedTuple):
    """All that is known about one operator in one target."""

    operator: Operator
    #: The declarations of its public C++ functions and methods.
    functions: list[str]
    variants: list[Variant]
    kernels: list[KeyKernel]
    #: Its generated code, including the registration of each of the `kernels`.
    code: list[Location]

    def registration_of(self, kernel: KeyKernel) -> Location | None:
        return next((location for location in self.code if location.what == kernel.key), None)

    def other_code(self) -> list[Location]:
        """Returns the generated code that is not the registration of one of the `kernels`."""
        registrations = [self.registration_of(kernel) for kernel in self.kernels]
        return [location for location in self.code if location not in registrations]


def split_name(asked: str) -> AskedName:
    """Reads a name as a schema or Python spells it."""
    name = asked.partition("(")[0].strip().removesuffix(".default")
    if name.startswith("torch.ops."):
        name = name.removeprefix("torch.ops.").replace(".", "::", 1)
    namespace, _, label = name.rpartition("::")
    return AskedName(namespace, label)


def look_up(run: Run, asked: str) -> list[Description]:
    """Describes each operator that the name stands for. Raises Failure if there is none, and for bad input."""
    run.check()
    name = split_name(asked)
    descriptions = []
    known_labels = []
    for target in run.stages.units().targets:
        unit = target.family_unit(family_of(name.label))
        family = target.with_every_key().analyse(unit, Problems())
        if family is None:
            continue
        # The operators that `autogen` adds have no entries.
        known_labels += [operator.label for operator in family.operators]
        operators = _matching(name, family)
        if operators:
            lines = GeneratedLines(run, unit)
            descriptions += [_describe(operator, family, target, lines) for operator in operators]
    if not descriptions:
        known_labels += _entry_labels(run.stages.units().targets)
        raise fail(f"unknown operator '{asked}'", None, _fix_for_unknown(name, known_labels))
    return descriptions


def _matching(name: AskedName, family: Family) -> list[Operator]:
    """A name without an overload stands for all its overloads, unless an operator has just that name."""
    operators = [operator for operator in family.operators if name.namespace in ("", operator.namespace)]
    exact = [operator for operator in operators if operator.label == name.label]
    if exact:
        return exact
    return [operator for operator in operators if operator.name.base == name.label]


def _entry_labels(targets: list[AnyTarget]) -> list[str]:
    """Returns the names in all entries, without their namespaces. A backend has ATen's entries and its own items."""
    entries = []
    for target in targets:
        for unit in target.units:
            entries += unit.entries
        for family_entries in target.families.values():
            entries += family_entries
    return [entry.name.rpartition("::")[2] for entry in entries]


def _fix_for_unknown(name: AskedName, known_labels: list[str]) -> str:
    if name.label in known_labels:
        return "leave the namespace out"
    return nearest(name.label, known_labels, "these inputs do not define it")


def _describe(operator: Operator, family: IndexedFamily, target: AnyTarget, lines: GeneratedLines) -> Description:
    return Description(
        operator,
        functions=_public_functions(operator, target),
        variants=_variants(operator, family, target.rules.profile),
        kernels=kernels_of(operator, family, target),
        code=lines.of(operator),
    )


def _public_functions(operator: Operator, target: AnyTarget) -> list[str]:
    if FUNCTIONS not in target.products:
        return []
    layout, api = target.context.layout, api_of(operator, target.rules.profile)
    functions = []
    for overload in api.overloads:
        if operator.is_function or not layout.has_tensor_methods:
            functions.append(f"{api.returns} {layout.cpp_namespace}::{overload.name}({overload.signature.declared})")
        if operator.is_method and layout.has_tensor_methods:
            method, _ = api.method(overload)
            functions.append(f"{api.returns} at::Tensor::{overload.name}({method.declared}) const")
    return functions


def _variants(operator: Operator, family: Family, profile: Profile) -> list[Variant]:
    shared = signature(operator, profile)
    kinds: dict[Operator, str] = {
        other: other.schema.kind for other in family.operators if signature(other, profile) == shared
    }
    for views in family.views:
        if operator not in (views.view, views.copy, views.inplace):
            continue
        for other, kind in [(views.view, "view"), (views.copy, "copy"), (views.inplace, "inplace view")]:
            if other is not None:
                kinds[other] = kind
    return [Variant(kind, other) for other, kind in kinds.items()]
