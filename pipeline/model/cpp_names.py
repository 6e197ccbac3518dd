"""Gives a custom operator's arguments other names in C++, where their own cannot stand there."""

from . import reserved_names
from .located_schema import LocatedSchema
from .names import CPP_KEYWORDS
from .schema import Argument, Schema


def with_cpp_names(located: LocatedSchema) -> LocatedSchema:
    """Returns the schema with `arg_new` for `new`, and likewise for a macro's name or a repeated one."""
    schema = located.schema
    taken = {argument.name for argument in schema.arguments}
    seen: set[str] = set()

    def renamed(argument: Argument) -> Argument:
        name = argument.name
        if name in seen or name in CPP_KEYWORDS or reserved_names.needs_another_name(name, schema):
            while name in taken:
                name = f"arg_{name}"
            taken.add(name)
        seen.add(name)
        return argument if name == argument.name else argument.changed(name=name)

    parts = [tuple(map(renamed, part)) for part in (schema.positional, schema.keywords, schema.outs)]
    if parts[0] + parts[1] + parts[2] == schema.arguments:
        return located
    return located._replace(schema=Schema(schema.name, parts[0], parts[1], parts[2], schema.returns))
