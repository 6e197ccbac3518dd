"""Reads the two small languages of structured operators: `precomputed` and `ufunc_inner_loop`."""

import re

from ..base.diagnostics import Problems, nearest
from ..model.names import IDENTIFIER, is_cpp_name
from ..model.operator import Precomputed, UfuncLoop
from ..model.reserved_names import against_any_use
from ..model.schema import Argument, Schema
from ..model.type_rules import type_fault
from ..profiles.profile import Profile
from ..syntax.nodes import Fields, Mapping, Node, Scalar, as_text, describe
from .schema_parser import parse_arguments

LOOP_KINDS = (
    "Generic",
    "ScalarOnly",
    "CPUScalar",
    "CPUVector",
    "CUDAFunctor",
    "CUDAFunctorOnSelf",
    "CUDAFunctorOnOther",
)
_LOOP = re.compile(r"\s*(?P<name>\w+)\s*\((?P<dtypes>[^()]*)\)\s*", re.A)
_ARROW = "->"


def read_precomputed(
    lines: list[Scalar], schema: Schema | None, profile: Profile, problems: Problems
) -> Precomputed | None:
    """Reads lines of the form `argument -> Type name, ...`. The last may add values without replacing an argument.

    `schema` is None where the entry's own does not parse. The lines are then checked only for themselves.
    """
    if not lines:
        return None
    # A value may take the name of an argument that is replaced, and of no other.
    taken_names = {argument.name for argument in schema.arguments} if schema else set()
    taken_names -= {_before_arrow(line) for line in lines}
    replaced: dict[str, list[Argument]] = {}
    added = []
    for line in lines:
        if _ARROW in line.text:
            _check_replaced_argument(line, schema, replaced, problems)
            values = parse_arguments(line, line.text.index(_ARROW) + len(_ARROW), problems)
            replaced[_before_arrow(line)] = values
        elif line is lines[-1]:
            values = parse_arguments(line, 0, problems)
            added = values
        else:
            message = "each item of 'precomputed' but the last is a string of the form 'argument -> Type name'"
            problems.error(message, line.place)
            continue
        for value in values:
            _check_value(value, line, taken_names, profile, problems)
            taken_names.add(value.name)
    return Precomputed(replaced, added)


def _before_arrow(line: Scalar) -> str:
    return line.text.partition(_ARROW)[0].strip()


def _check_replaced_argument(
    line: Scalar, schema: Schema | None, already_replaced: dict[str, list[Argument]], problems: Problems
) -> None:
    name = _before_arrow(line)
    place = line.at(0, len(name))
    if not IDENTIFIER.fullmatch(name):
        problems.error("before '->' stands just an argument's name, with no type or space", place)
    elif schema:
        replaceable = {argument.name for argument in schema.inputs} - {"self"}
        if name not in replaceable or name in already_replaced:
            message = f"'precomputed' replaces '{name}', which is no argument that is left to replace"
            problems.error(message, place, nearest(name, replaceable - {name}))


def _check_value(value: Argument, line: Scalar, taken_names: set[str], profile: Profile, problems: Problems) -> None:
    if fault := type_fault(value.type, profile):
        problems.error(fault.message, line.place, fault.fix)
    elif reason := against_any_use(value.name):
        problems.error(f"the name '{value.name}' {reason}", line.place, "rename it")
    elif value.name == value.name.upper() or not is_cpp_name(value.name) or value.name in taken_names:
        message = f"'{value.name}' cannot name a precomputed value: it is upper case, a keyword or taken"
        problems.error(message, line.place, "rename it")


def read_ufunc_loops(node: Node | None, profile: Profile, problems: Problems) -> dict[str, UfuncLoop]:
    """Returns the loops by their kind. A lone string is the Generic loop."""
    if node is None:
        return {}
    values: dict[str, Node]
    if isinstance(node, Mapping):
        values = Fields(node, LOOP_KINDS, problems).values
    elif isinstance(node, Scalar):
        values = {"Generic": node}
    else:
        problems.error(f"'ufunc_inner_loop' must be a string or a mapping, but is {describe(node)}", node.place)
        return {}
    loops = {}
    for kind, value in values.items():
        if loop := _read_loop(value, profile, problems):
            loops[kind] = loop
    return loops


def _read_loop(node: Node, profile: Profile, problems: Problems) -> UfuncLoop | None:
    """Reads `name (Float, Integral)`, where a word may stand for several dtypes."""
    scalar = as_text(node, "a ufunc loop", problems)
    if scalar is None:
        return None
    loop = _LOOP.fullmatch(scalar.text)
    if not loop or not is_cpp_name(loop["name"]):
        message = "a ufunc loop is a string with a name and a list of dtypes in parentheses"
        problems.error(message, scalar.place, "write name (Float, Double)")
        return None
    dtypes = []
    for part in loop["dtypes"].split(","):
        word = part.strip()
        if word in profile.dtypes:
            dtypes += profile.dtypes[word]
        else:
            place = scalar.at(scalar.text.find(word, loop.start("dtypes")), len(word))
            problems.error(f"unknown dtype '{word}'", place, nearest(word, profile.dtypes))
    without_repeats = tuple(dict.fromkeys(dtypes))
    return UfuncLoop(loop["name"], without_repeats, scalar.place)
