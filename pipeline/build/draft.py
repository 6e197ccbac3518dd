"""The value that each stage hands to the next."""

from typing import Generic, NamedTuple, TypeVar

from ..base.diagnostics import Problems
from ..targets.target import AnyTarget
from ..targets.unit import Unit

Value = TypeVar("Value")


class Draft(NamedTuple, Generic[Value]):
    """One unit on its way from entries to a record."""

    target: AnyTarget
    unit: Unit
    #: What the last stage made of the unit. It is None if the unit is no family, or if an error left nothing.
    value: Value | None
    #: The errors and warnings of all the stages so far.
    problems: Problems
