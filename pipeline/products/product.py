"""A product: one kind of output, with the forms of its files and what it reads."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..base.forms import Emitted, Form
from ..model.registration import IndexedFamily
from .context import Context
from .reads import Read


class Product(NamedTuple):
    """Each target chooses its products. Both functions are pure: they see their arguments and nothing else."""

    name: str
    #: Returns the forms that every family may add to. A family may also emit a form that few others need.
    forms: Callable[[Context], Iterable[Form]]
    #: Returns what one family gives to the outputs.
    emit: Callable[[IndexedFamily, Context], Iterable[Emitted]]
    #: What it takes from `Context.read`, beyond the family itself.
    reads: tuple[Read[Any], ...] = ()
