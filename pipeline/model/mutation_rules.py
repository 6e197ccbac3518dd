"""ATen's rules on what a schema may write to, and on what it must then return.

A custom operator may break them. It then has no variants and no formulas, and C++ gets its results by value.
"""

from collections.abc import Callable

from .located_schema import Fault
from .schema import Argument, Schema

_RETURN_NOTHING = "write -> ()"
#: An out argument whose name starts with this is working space, and is not returned.
_SCRATCH = "_scratch_"


def mutation_fault(schema: Schema) -> Fault | None:
    """Returns only the first fault, since one wrong annotation breaks several of these rules."""
    return _first_fault(schema, _keyword_fault, _inplace_fault, *_RULES_ON_RETURNS, _options_fault)


def unconventional(schema: Schema) -> Fault | None:
    """Returns which rule a custom operator breaks, among those that variants and formulas rely on."""
    if schema.is_variadic:
        return Fault("a schema cannot have '...'")
    needs_no_rules_on_returns = not schema.returns or _returns_only_first_argument(schema)
    on_returns = () if needs_no_rules_on_returns else _RULES_ON_RETURNS
    return _first_fault(schema, _annotation_fault, _keyword_fault, *on_returns, _options_fault)


def _first_fault(schema: Schema, *rules: Callable[[Schema], Fault | None]) -> Fault | None:
    for rule in rules:
        if fault := rule(schema):
            return fault
    return None


def _annotation_fault(schema: Schema) -> Fault | None:
    for member in schema.arguments + schema.returns:
        if member.alias and (member.annotates_list or member.type.text not in ("Tensor", "Tensor?", "Tensor[]")):
            return Fault("only Tensor, Tensor? and the items of Tensor[] can have an alias annotation", member=member)
    for result in schema.returns:
        source = schema.source_of(result)
        if result.writes and {result.type.text, source.type.text if source else "Tensor"} != {"Tensor"}:
            return Fault("a mutable return and its argument must each be a plain Tensor", member=result)
    return None


def _keyword_fault(schema: Schema) -> Fault | None:
    out = None
    for argument in schema.keywords:
        if argument.writes:
            out = out or argument
        elif out:
            message = f"'{argument.name}' is not mutable, and cannot follow the out argument '{out.name}'"
            return Fault(message, "put the out arguments last", argument)
    return None


def _options_fault(schema: Schema) -> Fault | None:
    if schema.options and schema.kind != "functional":
        return Fault("only a functional operator takes tensor options", member=schema.options[0])
    return None


def _returns_only_first_argument(schema: Schema) -> bool:
    """Whether it writes to its first argument and returns that, as an in-place operator does with `self`."""
    first = schema.positional[0] if schema.positional else None
    if first is None or not first.writes or first.type.text != "Tensor" or schema.outs:
        return False
    sharing = [argument for argument in schema.arguments if argument.alias == first.alias]
    return [result.alias for result in schema.returns] == [first.alias] and len(sharing) == 1


def _inplace_fault(schema: Schema) -> Fault | None:
    if not schema.name.inplace:
        return None
    self_argument = schema.self_argument
    if schema.outs:
        return Fault("an operator cannot be both in-place and have out arguments", member=schema.outs[0])
    if self_argument is None or not self_argument.writes:
        return Fault("an in-place operator needs a mutable 'self'", "write Tensor(a!) self", self_argument)
    if self_argument.type.text != "Tensor":
        if schema.returns:
            return Fault("an in-place operator on a list returns nothing", _RETURN_NOTHING, schema.returns[0])
    elif [result.alias for result in schema.returns] != [self_argument.alias]:
        return Fault("an in-place operator must return 'self'", "write Tensor(a!) self and -> Tensor(a!)")
    return None


def _mutable_positional_fault(schema: Schema) -> Fault | None:
    for position, argument in enumerate(schema.positional):
        if not argument.writes or argument is schema.self_argument:
            continue
        if schema.self_argument in schema.positional[position:]:
            return Fault(f"the mutable argument '{argument.name}' cannot stand before 'self'", member=argument)
        if any(result.alias == argument.alias for result in schema.returns):
            fix = "put '*' before it to make it an out argument, or do not return it"
            return Fault(f"the mutable positional argument '{argument.name}' cannot be returned", fix, argument)
    return None


def _out_fault(schema: Schema) -> Fault | None:
    if not schema.outs:
        return None
    first_return = schema.returns[0] if schema.returns else None
    if any(out.type.text != "Tensor" for out in schema.outs):
        if first_return is None:
            return None
        message = "an operator whose out arguments are not all Tensor returns nothing"
        return Fault(message, _RETURN_NOTHING, first_return)
    outs = [out for out in schema.outs if not out.name.startswith(_SCRATCH)]
    if [(result.alias, result.type) for result in schema.returns] == [(out.alias, out.type) for out in outs]:
        return None
    message = "the returns must match the out arguments, in order and with the same alias annotations"
    return Fault(message, _fix_for_returns(outs), first_return)


def _fix_for_returns(outs: list[Argument]) -> str:
    if any(out.alias and out.alias.is_unnamed for out in outs):
        return "name the alias set on both sides: Tensor(a!)"
    returns = ", ".join(Argument("", out.type, alias=out.alias).text for out in outs)
    return f"write -> {returns}" if len(outs) == 1 else f"write -> ({returns})"


def _mutable_return_fault(schema: Schema) -> Fault | None:
    for result in schema.returns:
        if not result.writes:
            continue
        aliased = [argument.name for argument in schema.arguments if argument.alias == result.alias]
        if len(aliased) > 1:
            return Fault(f"this return aliases both '{aliased[0]}' and '{aliased[1]}'", member=result)
        if not aliased:
            return Fault("a mutable return must alias 'self' or an out argument", member=result)
        if not all(other.writes for other in schema.returns):
            return Fault("either all returns are mutable or none is", member=result)
    return None


_RULES_ON_RETURNS = (_mutable_positional_fault, _out_fault, _mutable_return_fault)
