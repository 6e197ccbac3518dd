"""The registrations that follow from `dispatch:` tables, and from the structured groups among their operators."""

from ..model.operator import Family, Group, Operator
from ..model.registration import Registration, Route
from ..profiles.profile import NON_FUNCTIONAL, DispatchKey, Profile
from .families import groups_by_operator

_META = "Meta"


def table_registrations(family: Family, profile: Profile) -> list[Registration]:
    """Returns the registrations key by key, and for each key in the order of the family's operators."""
    structured_groups = {operator: group for operator, group in groups_by_operator(family).items() if group.structured}
    registrations = []
    # The last two keys get generated kernels, even if no table names them.
    for name in dict.fromkeys([*family.indices, _META, NON_FUNCTIONAL]):
        key = profile.keys[name]
        for operator in family.operators:
            group = structured_groups.get(operator)
            registration: Registration | None
            if name == _META and (describer := family.describer_of(operator)):
                registration = Registration(operator, key, Route.DESCRIBED, kernel=None, group=None, origin=describer)
            elif group is None or _replaces_generated_meta(operator, key, family, profile):
                registration = _unstructured(operator, key, family, profile)
            else:
                registration = _in_structured_group(operator, group, key, family, profile)
            if registration is not None:
                registrations.append(registration)
    return registrations


def _replaces_generated_meta(operator: Operator, key: DispatchKey, family: Family, profile: Profile) -> bool:
    if key.name != _META or not profile.switches.meta_kernels_on_structured:
        return False
    return family.kernel(operator, _META) is not None


def _in_structured_group(
    operator: Operator, group: Group, key: DispatchKey, family: Family, profile: Profile
) -> Registration | None:
    if key.name == _META:
        return Registration(operator, key, Route.META_ONLY, kernel=None, group=group, origin=group.out)
    if key.name == NON_FUNCTIONAL:
        # Through this key, a backend that provides only the out variant gets the others too.
        if operator is group.out:
            return None
        return Registration(operator, key, Route.META_THEN_OUT, kernel=None, group=group, origin=group.out)
    kernel = family.kernel(group.out, key.name)
    if kernel is None or not kernel.structured:
        return _unstructured(operator, key, family, profile)
    return Registration(
        operator,
        key,
        Route.STRUCTURED,
        kernel,
        group,
        origin=group.out,
        checks_device=_checks_device(operator, key, profile),
        guards_device=profile.is_accelerator(key),
    )


def _checks_device(operator: Operator, key: DispatchKey, profile: Profile) -> bool:
    """CUDA's and XPU's kernels are checked by default. Another device's often take CPU tensors, and must ask."""
    is_asked_for = "device_check" in operator.fields and profile.is_accelerator(key)
    return operator.device_check and (bool(key.device) or is_asked_for)


def _unstructured(operator: Operator, key: DispatchKey, family: Family, profile: Profile) -> Registration | None:
    if operator.manual_registration:
        return None
    kernel = family.kernel(operator, key.name)
    if kernel is not None:
        return Registration(
            operator,
            key,
            Route.KERNEL,
            kernel,
            group=None,
            origin=operator,
            checks_device=_checks_device(operator, key, profile),
            guards_device=profile.is_accelerator(key) and operator.device_guard,
            initialises_cuda=key.device == "cuda",
        )
    if key.name == _META and _returns_self(operator) and not operator.has_composite:
        return Registration(operator, key, Route.META_IN_PLACE, kernel=None, group=None, origin=operator)
    return None


def _returns_self(operator: Operator) -> bool:
    schema = operator.schema
    return schema.kind == "inplace" and [schema.source_of(each) for each in schema.returns] == [schema.self_argument]
