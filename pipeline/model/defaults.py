"""Respells a sound schema's defaults, so that a call from Python and a call from C++ both get the value as written."""

from functools import lru_cache

from . import literals
from .conventions import Conventions
from .located_schema import LocatedSchema
from .schema import Argument, Schema


def with_exact_defaults(located: LocatedSchema, conventions: Conventions) -> LocatedSchema:
    schema = located.schema
    positional = tuple([_with_exact_default(argument, conventions) for argument in schema.positional])
    keywords = tuple([_with_exact_default(argument, conventions) for argument in schema.keywords])
    if positional + keywords == schema.inputs:
        return located
    return located._replace(schema=Schema(schema.name, positional, keywords, schema.outs, schema.returns))


@lru_cache(maxsize=20_000)
def _with_exact_default(argument: Argument, conventions: Conventions) -> Argument:
    type = argument.type
    if argument.default is None:
        return argument
    default = literals.exact(argument.default, type)
    if default == "[]" and type.base == "bool" and type.size and conventions.has_exact_cpp_defaults:
        # C++ fills the array with false, where a boxed call would refuse the empty list.
        default = _list_of("False", type.size)
    return argument if default == argument.default else argument.changed(default=default)


def with_filled_list(argument: Argument) -> Argument:
    """Returns `int[2] stride=1` as `int[2] stride=[1,1]`, which is how torch reads it."""
    type, default = argument.type, argument.default
    if type.size is None or default is None or default.startswith("["):
        return argument
    return argument.changed(default=_list_of(default, type.size))


def _list_of(item: str, count: int) -> str:
    return "[" + ",".join([item] * count) + "]"
