"""Operators of one family that differ as schemas, and that C++ cannot tell apart."""

from __future__ import annotations

from ..base.diagnostics import Problems
from ..model.operator import Family, Operator
from ..profiles.profile import Profile
from .signatures import api_of


def check_overloads(family: Family, profile: Profile, problems: Problems) -> None:
    if len(family.operators) < 2:
        return
    seen: dict[tuple[str, str], Operator] = {}
    for operator in family.operators:
        for overload in api_of(operator, profile).overloads:
            first = seen.setdefault((overload.name, overload.signature.types), operator)
            if first is not operator:
                function = f"{overload.name}({overload.signature.types})"
                message = f"'{operator.label}' and '{first.label}' would be one C++ function, {function}"
                problems.error(
                    message, operator.place, "rename one, or change a type", (first.place, "the other is here")
                )
                break
