"""The names and schemas of the out and functional variants that `autogen` adds."""

from collections.abc import Iterator
from itertools import chain, count
from string import ascii_lowercase

from .names import OperatorName
from .schema import Alias, Argument, Schema


def out_name(schema: Schema) -> OperatorName:
    overload = f"{schema.name.overload}_out" if schema.name.overload else "out"
    return OperatorName.parse(f"{schema.name.out_of_place}.{overload}")


def functional_name(schema: Schema) -> OperatorName:
    base = schema.name.out_of_place
    if schema.kind == "mutable":
        # The mutable operator already has the plain name.
        base += "_functional"
    return OperatorName.parse(f"{base}.{schema.name.overload}")


def functional_schema(schema: Schema) -> Schema:
    """Returns the variant that writes to nothing, and returns the new value of all that `schema` writes to."""
    new_values = tuple(Argument(f"{argument.schema_name}_out", argument.type) for argument in schema.hidden_results())
    returns = _without_aliases(schema.returns) + new_values
    positional = _without_aliases(schema.positional)
    return Schema(functional_name(schema), positional, _without_aliases(schema.keywords), (), returns)


def out_schema(schema: Schema) -> Schema | None:
    """Returns the out variant, or None if there is no result for an out argument to take."""
    # The out tensor has its own dtype, layout and device.
    keywords = tuple(argument for argument in schema.keywords if argument not in schema.options)
    if schema.kind == "inplace" and schema.self_argument:
        mutated = schema.self_argument
        positional = tuple(a.without_alias() if a is mutated else a for a in schema.positional)
        out = Argument("out", mutated.type, alias=mutated.alias)
        return Schema(out_name(schema), positional, keywords, (out,), schema.returns)
    if not schema.returns or any(result.writes or not result.is_tensor for result in schema.returns):
        return None
    positional = schema.positional if schema.kind == "mutable" else _without_aliases(schema.positional)
    outs = _outs_for_returns(schema)
    returns: tuple[Argument, ...] = ()
    if all(out.type.text == "Tensor" for out in outs):
        returns = tuple(Argument("", out.type, alias=out.alias) for out in outs)
    return Schema(out_name(schema), positional, keywords, outs, returns)


def _without_aliases(members: tuple[Argument, ...]) -> tuple[Argument, ...]:
    return tuple(member.without_alias() for member in members)


def _outs_for_returns(schema: Schema) -> tuple[Argument, ...]:
    alias_sets = _unused_alias_sets(schema)
    outs = []
    for number, result in enumerate(schema.returns):
        name = "out" if len(schema.returns) == 1 else f"out{number}"
        outs.append(Argument(name, result.type, alias=Alias((next(alias_sets),), writes=True)))
    return tuple(outs)


def _unused_alias_sets(schema: Schema) -> Iterator[str]:
    """Yields those of a to z, and then of a0, a1 and so on, that no argument uses."""
    used: set[str] = set()
    for argument in schema.arguments:
        if argument.alias:
            used.update(argument.alias.sets)
    for name in chain(ascii_lowercase, (f"a{number}" for number in count())):
        if name not in used:
            yield name
