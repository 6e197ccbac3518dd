"""Reads one entry of a derivatives file."""

from collections.abc import Collection

from ..base.diagnostics import Failure, Problems, nearest
from ..model.autograd.formulas import DEFAULT, Formula, Formulas, named_results
from ..model.cpp_names import with_cpp_names
from ..model.located_schema import LocatedSchema
from ..syntax.cpp_expression import read_expression
from ..syntax.entries import Entry
from ..syntax.nodes import (
    Mapping,
    NamedPairs,
    Node,
    Scalar,
    Sequence,
    as_bool,
    as_text,
    describe,
    is_blank,
    named_pairs,
    scalar_text,
)
from .schema_parser import parse_schema

_FLAGS = "output_differentiability"
_NON_DIFFERENTIABLE = "non_differentiable"
_DIFFERENTIABLE_TYPES = ("Tensor", "Tensor?", "Tensor[]", "Tensor?[]")
_SCHEMA_FIX = "start it with '- name: ' and the operator's whole schema"


def read_formulas(entry: Entry, keys: Collection[str], problems: Problems) -> list[Formulas] | None:
    """Returns what the entry says for each dispatch key, or None after an error. Raises NotPlain.

    `keys` are those that may stand under `dispatch:`, besides `Default`.
    """
    try:
        node = entry.node()
    except Failure as failure:
        problems.extend(failure.diagnostics)
        return None
    errors_before = problems.errors
    if not isinstance(node, Mapping):
        problems.error(f"an entry must be a mapping, but is {describe(node)}", node.place, _SCHEMA_FIX)
        return None
    pairs = named_pairs(node, problems)
    located = _read_schema(node, pairs, problems)
    if located is None:
        return None
    flags = pairs.pop(_FLAGS, None)
    read = []
    for key, lines in _lines_by_key(pairs, located, keys, problems):
        formulas = Formulas(located, key.text, key.place)
        if flags is not None:
            _read_flags(flags, formulas, problems)
        _read_lines(lines, formulas, problems)
        read.append(formulas)
    return read if problems.errors == errors_before else None


def _read_schema(node: Mapping, pairs: NamedPairs, problems: Problems) -> LocatedSchema | None:
    """Takes `name` out of the pairs, and returns its schema."""
    if "name" not in pairs:
        problems.error("this entry has no 'name'", node.place, _SCHEMA_FIX)
        return None
    scalar = as_text(pairs.pop("name")[1], "'name'", problems)
    if scalar is None:
        return None
    if "(" not in scalar.text:
        fix = "write it as the operator's own entry has it, with its arguments and returns"
        problems.error(f"'name' must be a whole schema, but is {describe(scalar)}", scalar.place, fix)
        return None
    located = parse_schema(scalar, problems)
    if located is not None and located.schema.outs:
        fix = "give the formulas to the functional variant"
        problems.error("an out variant is never differentiable", located.place, fix)
        return None
    return None if located is None else with_cpp_names(located)


def _lines_by_key(
    pairs: NamedPairs, located: LocatedSchema, keys: Collection[str], problems: Problems
) -> list[tuple[Scalar, NamedPairs]]:
    if "dispatch" not in pairs:
        return [(Scalar.derived(DEFAULT, located.place), pairs)]
    dispatch, table = pairs.pop("dispatch")
    for name, _ in pairs.values():
        problems.error(f"'{name.text}' stands beside 'dispatch'", name.place, f"move it under '{DEFAULT}:'")
    if not isinstance(table, Mapping) or not table.pairs:
        message = f"'dispatch' must map keys to their formulas, but is {describe(table)}"
        problems.error(message, dispatch.place, f"write '{DEFAULT}:' below it, and the formulas below that")
        return []
    by_key = []
    for key, lines in named_pairs(table, problems).values():
        if key.text != DEFAULT and key.text not in keys:
            choices = [DEFAULT, *keys]
            fix = nearest(f"Autograd{key.text.removeprefix('Autograd')}", keys, f"choose from {', '.join(choices)}")
            problems.error(f"formulas cannot be given for the key '{key.text}' here", key.place, fix)
        elif not isinstance(lines, Mapping):
            message = f"'{key.text}' must map names to formulas, but is {describe(lines)}"
            problems.error(message, key.place, "write one 'argument: formula' a line, below it")
        else:
            by_key.append((key, named_pairs(lines, problems)))
    return by_key


def _read_flags(pair: tuple[Scalar, Node], formulas: Formulas, problems: Problems) -> None:
    name, value = pair
    formulas.flags_place = name.place
    if not isinstance(value, Sequence):
        problems.error(f"'{_FLAGS}' must be a list, but is {describe(value)}", value.place, "write [True, False]")
        return
    only_item = value.items[0] if len(value.items) == 1 else None
    is_flag = only_item is not None and as_bool(only_item, "", Problems()) is not None
    if isinstance(only_item, Scalar) and not is_flag and only_item.text.lower() not in ("true", "false"):
        arguments = [argument.name for argument in formulas.schema.arguments]
        if only_item.text.isidentifier() and only_item.text not in arguments:
            message = f"{describe(only_item)} is neither True, False nor a condition on the arguments"
            problems.error(message, only_item.place, nearest(only_item.text, ["True", "False", *arguments]))
        formulas.condition = read_expression(only_item, problems)
        formulas.output_flags = [True]
        return
    formulas.output_flags = [bool(as_bool(item, f"each item of '{_FLAGS}'", problems)) for item in value.items]


def _read_lines(lines: NamedPairs, formulas: Formulas, problems: Problems) -> None:
    """Sorts each `names: formula` into the reverse formulas, the forward formulas or the ignored arguments."""
    arguments = {argument.name for argument in formulas.schema.arguments}
    given: dict[str, Scalar] = {}
    for _, (key, value) in sorted(lines.items(), key=lambda item: item[0]):
        is_ignored = scalar_text(value).strip().lower() == _NON_DIFFERENTIABLE
        parts = key.split() or [key]
        if not all([_check_name(part, formulas, given, problems, is_ignored=is_ignored) for part in parts]):  # noqa: C419
            continue
        names = tuple(part.text for part in parts)
        if len({name in arguments for name in names}) > 1:
            problems.error("one formula cannot be for both arguments and results", key.place, "split it in two")
        elif is_ignored:
            formulas.ignored += names
        elif not isinstance(value, Scalar) or is_blank(value):
            message = f"the formula of '{key.text}' must be a C++ expression, but is {describe(value)}"
            problems.error(message, value.place, "write one after the colon, in quotes if it starts with a bracket")
        else:
            expression = read_expression(value, problems)
            if expression is not None:
                same_direction = formulas.reverse if names[0] in arguments else formulas.forward
                same_direction.append(Formula(names, key.place, expression))


def _check_name(
    name: Scalar, formulas: Formulas, given: dict[str, Scalar], problems: Problems, *, is_ignored: bool
) -> bool:
    """Returns whether a formula may be given for this name, and notes it in `given`."""
    arguments = {argument.name: argument for argument in formulas.schema.arguments}
    values = {result.name: result for result in named_results(formulas.schema)} | arguments
    if name.text not in values:
        tensors = [value.name for value in values.values() if value.is_tensor]
        fix = nearest(name.text, [*tensors, _FLAGS, "dispatch"], f"choose from {', '.join(tensors)}")
        problems.error(f"'{formulas.schema.name}' has no argument or result {describe(name)}", name.place, fix)
    elif name.text in given:
        first = (given[name.text].place, "the other is here")
        problems.error(f"'{name.text}' has two formulas", name.place, "keep one of the two", first)
    elif is_ignored and name.text not in arguments:
        fix = f"say which results are differentiable under '{_FLAGS}'"
        problems.error(f"only an argument can be {_NON_DIFFERENTIABLE}", name.place, fix)
    elif not is_ignored and values[name.text].type.text not in _DIFFERENTIABLE_TYPES:
        message = f"'{name.text}' has the type '{values[name.text].type}', and cannot have a derivative"
        problems.error(message, name.place, f"formulas are for the types {', '.join(_DIFFERENTIABLE_TYPES)}")
    else:
        given[name.text] = name
        return True
    return False
