"""A backend's custom operators go through the stages as a library's do, namespace by namespace."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..base.diagnostics import Problems
from ..cpp.clashes import check_overloads
from ..model.backend import Backend, Listed
from ..model.dispatch_arguments import warn_of_unreachable_kernels
from ..model.operator import BackendIndex, Family
from ..model.registration import IndexedFamily, Registration, Route
from ..profiles.profile import Profile
from ..read.family import Declared, Grouped, group_variants
from .table_registrations import table_registrations
from .torch_namesakes import check_namesakes

#: The routes of a library that need no kernel of the user's. A library's in-place operators also get a Meta kernel
#: that does nothing. A backend's do not, because torch would then refuse their fake kernels in Python.
_GENERATED_ROUTES = (Route.DESCRIBED, Route.META_ONLY, Route.META_THEN_OUT)


def group_libraries(
    name: str, listed_operators: Sequence[Listed], backend: Backend, profile: Profile, problems: Problems
) -> dict[str, Grouped] | None:
    """Returns the operators that the backend defines in each namespace, or None after an error."""
    by_namespace: dict[str, list[Declared]] = {}
    for listed in listed_operators:
        operator = listed.operator
        if listed.item.declared and not operator.external and not backend.packs_outs_of(operator):
            by_namespace.setdefault(operator.namespace, []).append(listed.item.declared)
    libraries = {}
    for namespace, declared in by_namespace.items():
        grouped = group_variants(name, declared, profile, problems)
        if grouped is None:
            return None
        check_overloads(grouped.family, profile, problems)
        check_namesakes(grouped.family, problems)
        libraries[namespace] = grouped
    return libraries


def index_library(
    grouped: Grouped, registrations: Sequence[Registration], profile: Profile, problems: Problems
) -> IndexedFamily:
    """Returns one namespace's family with the backend's kernels, and with only those registrations that it adds."""
    operators = grouped.family.operators
    indices = _indices({}, [each for each in registrations if each.operator in operators])
    for operator, kernels in grouped.declared:
        if operator.generated:
            for key, kernel in kernels.items():
                indices.setdefault(key, BackendIndex(profile.keys[key])).kernels[operator.label] = kernel
    family = replace(grouped.family, indices=indices)
    warn_of_unreachable_kernels(operators, family, problems)
    of_table = table_registrations(family, profile)
    generated = [each for each in of_table if each.route in _GENERATED_ROUTES or each.operator.generated]
    return IndexedFamily.of(family, generated)


def joined(
    aten: Family,
    libraries: Mapping[str, IndexedFamily],
    listed_operators: Sequence[Listed],
    registrations: Sequence[Registration],
) -> IndexedFamily:
    """Returns one family with ATen's operators, the libraries' and any other that the backend gives a kernel."""
    operators, groups, loose, variants = list(aten.operators), list(aten.groups), list(aten.loose), dict(aten.variants)
    registrations = list(registrations)
    for library in libraries.values():
        operators += library.operators
        groups += library.groups
        loose += library.loose
        variants |= library.variants
        registrations += library.registrations
    for operator in dict.fromkeys(listed.operator for listed in listed_operators):
        if operator not in variants:
            operators.append(operator)
            loose.append(operator)
            variants[operator] = {operator.schema.kind: operator}
    indices = _indices(aten.indices, registrations)
    return IndexedFamily(
        aten.name, operators, groups, loose, variants, aten.views, indices, registrations, libraries=dict(libraries)
    )


def _indices(given: Mapping[str, BackendIndex], registrations: Sequence[Registration]) -> dict[str, BackendIndex]:
    """Returns copies of the given indices, with the kernels of the registrations added."""
    indices = {name: BackendIndex(index.key, dict(index.kernels)) for name, index in given.items()}
    for registration in registrations:
        kernel = registration.kernel
        if registration.is_derived or kernel is None:
            continue
        operator = registration.operator
        if registration.route is not Route.KERNEL and registration.group is not None:
            operator = registration.group.out
        indices.setdefault(registration.key.name, BackendIndex(registration.key)).kernels[operator.label] = kernel
    return indices
