"""What runs when each operator is called on a backend's tensors."""

from collections.abc import Iterator
from typing import NamedTuple

from ..base.diagnostics import Problems
from ..model.backend import LAYOUTS
from ..model.operator import Group, Operator
from ..model.registration import IndexedFamily, Registration, Route
from ..profiles.backend_facts import backend_facts
from ..profiles.profile import EXPLICIT, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL
from ..targets.backend import BackendTarget
from ..targets.families import groups_by_operator

STATES = ("own", "derived", "composite", "fallback", "unsupported")


class Row(NamedTuple):
    """How one operator is served."""

    operator: str
    #: One of `STATES`.
    state: str
    detail: str = ""


def coverage(target: BackendTarget) -> Iterator[Row]:
    """Yields a row for each of ATen's operators and each custom one. Raises Failure if a family has an error."""
    key = target.backend.key if target.backend else ""
    for name in sorted({*target.families, *target.listed_families}):
        problems = Problems()
        family = target.analyse(target.family_unit(name), problems)
        problems.raise_errors()
        assert family is not None
        yield from _family_rows(family, key)


def _family_rows(family: IndexedFamily, key: str) -> Iterator[Row]:
    registered: dict[Operator, list[Registration]] = {}
    # Kernels for other layouts, and Meta kernels that follow from the YAML, serve no dense tensor of the backend.
    other_keys = [layout + key for layout in LAYOUTS.values()]
    for registration in family.registrations:
        is_shape_only = registration.route in (Route.DESCRIBED, Route.META_ONLY)
        if is_shape_only or (registration.key.name in other_keys and registration.operator.namespace == "aten"):
            continue
        registered.setdefault(registration.operator, []).append(registration)
    groups = groups_by_operator(family)
    composite_keys = _composite_keys(key)
    for operator in family.operators:
        if operator in registered:
            yield _registered_row(registered[operator], key)
        elif operator.delegate and operator in groups and NON_FUNCTIONAL in composite_keys:
            out = groups[operator].out
            if out in registered:
                yield Row(operator.label, "derived", f"from {out.label}, by torch")
            else:
                yield Row(operator.label, "fallback", f"through {out.label}")
        else:
            yield _unregistered_row(operator, composite_keys)


def _registered_row(registrations: list[Registration], key: str) -> Row:
    first = registrations[0]
    operator = first.operator
    name = operator.label if operator.namespace == "aten" else f"{operator.namespace}::{operator.label}"
    if first.route is Route.TO_CPU:
        return Row(name, "fallback", "on the CPU")
    if first.route is Route.UNSUPPORTED:
        return Row(name, "unsupported")
    if first.is_derived and first.group is not None:
        return Row(name, "derived", _with_key(f"from {_called_variant(first, first.group).label}", first, key))
    kernels = [
        _with_key(_kernel_name(registration), registration, key)
        for registration in registrations
        if registration.kernel
    ]
    return Row(name, "own", ", ".join(kernels))


def _called_variant(registration: Registration, group: Group) -> Operator:
    return group.functional if registration.route is Route.FROM_FUNCTIONAL else group.out


def _kernel_name(registration: Registration) -> str:
    kernel = registration.kernel
    assert kernel is not None
    return kernel.struct_name if kernel.structured else kernel.name


def _with_key(detail: str, registration: Registration, backend_key: str) -> str:
    """Adds the registration's key to a detail, unless it is the backend's."""
    if registration.key.name == backend_key:
        return detail
    return f"{detail} on {registration.key.name}"


def _composite_keys(key: str) -> list[str]:
    """Returns the Composite keys whose kernels serve a backend's key, in the dispatcher's order of preference."""
    facts = backend_facts()
    keys = []
    if key.startswith("NestedTensor"):
        keys.append(IMPLICIT_NESTED)
    if not key.startswith(facts.without_non_functional):
        keys.append(NON_FUNCTIONAL)
    if not key.startswith(facts.without_explicit):
        keys.append(EXPLICIT)
    keys.append(IMPLICIT)
    return keys


def _unregistered_row(operator: Operator, composite_keys: list[str]) -> Row:
    for key in composite_keys:
        if key in operator.composites:
            return Row(operator.label, "composite", key)
    return Row(operator.label, "fallback")
