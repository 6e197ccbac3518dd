"""The rules that hold between a backend's items for one family."""

from collections.abc import Mapping, Sequence

from ..base.diagnostics import Problems
from ..cpp.signatures import api_of
from ..model.backend import Backend, Item, Listed
from ..model.operator import Family, Group, Kernel, Operator
from ..model.registration import IndexedFamily, Registration, Route
from ..profiles.backend_facts import backend_facts
from ..profiles.profile import Profile
from ..read.backend_file import WITHOUT_KERNELS
from .families import groups_by_operator

#: The item of each listed operator.
Items = Mapping[Operator, Item]

_OTHER = "the other is here"


def check_split_groups(listed_operators: Sequence[Listed], family: Family, problems: Problems) -> None:
    """Reports variants of one group that stand in both `supported` and `autograd`."""
    groups = groups_by_operator(family)
    first_of_group: dict[Group, Listed] = {}
    for listed in sorted(listed_operators, key=lambda listed: listed.item.place):
        if listed.operator not in groups or listed.layout or listed.item.section in WITHOUT_KERNELS:
            continue
        first = first_of_group.setdefault(groups[listed.operator], listed)
        if first.in_autograd != listed.in_autograd:
            message = (
                f"'{listed.operator.label}' and '{first.operator.label}' are variants of one operator, "
                "and cannot be split between 'supported' and 'autograd'"
            )
            problems.error(message, listed.item.place, "move them into one list", (first.item.place, _OTHER))


def refuse_fields_that_need_files(listed_operators: Sequence[Listed], problems: Problems) -> None:
    """Reports what the drop-in cannot do for a custom operator, because it writes only gen_backend_stubs' files."""
    for listed in listed_operators:
        for field in ("autogen", "structured", "structured_delegate", "doc"):
            if listed.item.custom and field in listed.item.custom.fields:
                message = f"'{field}' needs files that backend-stubs does not write"
                problems.error(message, listed.item.custom.fields[field], "run 'opforge generate --backend' instead")


def warn_of_lost_backward(family: IndexedFamily, items: Items, backend: Backend, problems: Problems) -> None:
    """Warns of a kernel that replaces the composite one through which autograd would have differentiated."""
    if not backend.autograd_key:
        return
    with_backward = {each.operator for each in family.registrations if each.key.name == backend.autograd_key}
    if family.autograd is not None:
        with_backward.update(derivative.operator for derivative in family.autograd.derivatives)
    for registration in family.registrations:
        operator = registration.operator
        if registration.key.name != backend.key or operator is not registration.origin:
            continue
        if registration.route is Route.UNSUPPORTED or items[operator].also_autograd is False:
            continue
        if operator not in with_backward and _needs_its_composite_for_backward(operator):
            message = f"'{operator.label}' is composite, and loses its backward with a kernel on {backend.key}"
            fix = "move it to 'autograd', or list the operators that it is made of instead"
            problems.warning(message, items[operator].place, fix)


def _needs_its_composite_for_backward(operator: Operator) -> bool:
    facts, schema = backend_facts(), operator.schema
    if not operator.conventions.special_treatment or not operator.implicit or schema.outs:
        return False
    if operator.label in facts.composites_with_derivative:
        return False
    if facts.result_dtypes.get(operator.label) in (["Bool"], ["Long"]):
        return False
    return any(argument.is_tensor for argument in schema.inputs) and any(result.is_tensor for result in schema.returns)


def check_kernel_names(
    registrations: Sequence[Registration], items: Items, profile: Profile, problems: Problems
) -> None:
    """Reports kernels that could not be members of one class, or of one namespace."""
    structured, plain = [], []
    for registration in registrations:
        if registration.kernel is None or registration.kernel.reused or registration.kernel.existing:
            continue
        if registration.route is Route.STRUCTURED and registration.operator is registration.origin:
            structured.append(registration)
        elif registration.route is Route.KERNEL:
            plain.append(registration)
    _check_structs(structured, items, problems)
    _check_overloads(plain, items, profile, problems)


def _kernel(registration: Registration) -> Kernel:
    assert registration.kernel is not None
    return registration.kernel


def _labels(registration: Registration, other: Registration) -> str:
    return f"'{registration.operator.label}' and '{other.operator.label}'"


def _fix_by_naming(registration: Registration) -> str:
    return f"name this one: 'dispatch: {{{registration.key.name}: {registration.operator.name.flat}}}'"


def _check_structs(registrations: Sequence[Registration], items: Items, problems: Problems) -> None:
    """Checks that no two groups share a struct's name, and that each group has one struct."""
    first_with_name: dict[str, Registration] = {}
    first_of_group: dict[Group | None, Registration] = {}
    for registration in registrations:
        name, place = _kernel(registration).name, items[registration.operator].place
        namesake = first_with_name.setdefault(name, registration)
        sibling = first_of_group.setdefault(registration.group, registration)
        if namesake.group is not registration.group:
            message = f"{_labels(registration, namesake)} would both use '{_kernel(registration).struct_name}'"
            problems.error(message, place, _fix_by_naming(registration), (items[namesake.operator].place, _OTHER))
        elif _kernel(sibling).name != name or sibling.defines_meta != registration.defines_meta:
            message = f"{_labels(registration, sibling)} share a structured kernel, but differ about it"
            problems.error(message, place, "list only one of them", (items[sibling.operator].place, _OTHER))


def _check_overloads(registrations: Sequence[Registration], items: Items, profile: Profile, problems: Problems) -> None:
    """Checks that operators share a kernel only if its type suits both. Custom overloads must ask for that by name."""
    first_users: dict[tuple[str, str], Registration] = {}
    for registration in registrations:
        operator, kernel = registration.operator, _kernel(registration)
        api = api_of(operator, profile)
        first = first_users.setdefault(
            (kernel.qualified_name, api.positional(symint=kernel.symint).types), registration
        )
        if first.operator is operator:
            continue
        item = items[operator]
        is_custom_overload = item.custom is not None and first.operator.namespace == operator.namespace
        if api.returns != api_of(first.operator, profile).returns or (is_custom_overload and not item.dispatch):
            message = f"{_labels(registration, first)} would have kernels that C++ cannot tell apart"
            problems.error(message, kernel.place, _fix_by_naming(registration), (_kernel(first).place, _OTHER))
