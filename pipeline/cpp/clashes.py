"""Finds operators of one family that differ as schemas, and that C++ cannot tell apart."""

from ..base.diagnostics import Problems
from ..model.operator import Family, Operator, other_is_here
from ..profiles.profile import Profile
from .signatures import api_of


def check_overloads(family: Family, profile: Profile, problems: Problems) -> None:
    """Reports each operator that would declare the same public function as an earlier one."""
    if len(family.operators) < 2:
        return
    by_function: dict[str, Operator] = {}
    for operator in family.operators:
        for overload in api_of(operator, profile).overloads:
            function = f"{overload.name}({overload.signature.types})"
            first = by_function.setdefault(function, operator)
            if first is not operator:
                message = f"'{operator.label}' and '{first.label}' would be one C++ function, {function}"
                problems.error(message, operator.place, "rename one, or change a type", other_is_here(first))
                break
