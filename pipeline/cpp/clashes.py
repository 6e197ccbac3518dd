"""Finds operators of one family that differ as schemas, and that C++ cannot tell apart."""

from ..base.diagnostics import Problems
from ..model.operator import Family, Operator, other_is_here
from ..profiles.profile import Profile
from .signatures import api_of


def check_overloads(family: Family, profile: Profile, problems: Problems) -> None:
    """Reports each operator that would declare the same public function as an earlier one.

    A custom operator gets a warning, and goes without its functions.
    """
    for operator, (first, function) in clashing_overloads(family, profile).items():
        message = f"'{operator.label}' and '{first.label}' would be one C++ function, {function}"
        if operator.conventions.takes_any_schema:
            fix = f"from C++, call '{operator.label}' as _ops::{operator.name.flat}::call"
            problems.warning(message, operator.place, fix)
        else:
            problems.error(message, operator.place, "rename one, or change a type", other_is_here(first))


def clashing_overloads(family: Family, profile: Profile) -> dict[Operator, tuple[Operator, str]]:
    """Returns, for each such operator, the earlier one and their function."""
    clashes: dict[Operator, tuple[Operator, str]] = {}
    if len(family.operators) < 2:
        return clashes
    by_function: dict[str, Operator] = {}
    for operator in family.operators:
        for overload in api_of(operator, profile).overloads:
            function = f"{overload.name}({overload.signature.types})"
            first = by_function.setdefault(function, operator)
            if first is not operator:
                clashes[operator] = (first, function)
                break
    return clashes
