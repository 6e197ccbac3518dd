"""Explains why two operators that were meant as variants of each other are not."""

from itertools import zip_longest
from typing import NamedTuple

from ..base.diagnostics import Place
from .operator import Operator
from .schema import Argument


class Difference(NamedTuple):
    """An input of one operator that does not match the other operator's."""

    place: Place
    #: What the other operator has there.
    fix: str
    other_place: Place


def first_difference(blamed: Operator, other: Operator) -> Difference | None:
    """Returns the first input in which `blamed` departs from `other`, or None if their inputs agree."""
    for argument, counterpart in zip_longest(_compared_inputs(blamed), _compared_inputs(other)):
        if counterpart is None:
            return Difference(blamed.located.at(argument), f"'{other.label}' has no such argument", other.place)
        other_place = other.located.at(counterpart)
        if argument is None:
            return Difference(blamed.place, f"'{other.label}' has '{counterpart.bare}'", other_place)
        place = blamed.located.at(argument)
        if argument.bare != counterpart.bare:
            return Difference(place, f"'{other.label}' has '{counterpart.bare}' here", other_place)
        counterpart_is_keyword = counterpart in other.schema.keywords
        if (argument in blamed.schema.keywords) != counterpart_is_keyword:
            side = "after" if counterpart_is_keyword else "before"
            return Difference(place, f"'{other.label}' has it {side} the '*'", other_place)
    return None


def _compared_inputs(operator: Operator) -> list[Argument]:
    """Leaves out the tensor options, which only a functional variant has."""
    return [argument for argument in operator.schema.inputs if argument not in operator.schema.options]
