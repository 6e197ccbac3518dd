"""The two small languages of structured operators: `precomputed` and `ufunc_inner_loop`."""

from __future__ import annotations

import re

from ..base.diagnostics import Problems, nearest
from ..model.names import IDENTIFIER, is_cpp_name
from ..model.operator import Precomputed, UfuncLoop
from ..model.schema_parser import Written, parse_arguments
from ..model.schema_rules import type_fault
from ..profiles.profile import Profile
from ..syntax.nodes import Fields, Mapping, Node, Scalar, as_text, describe

LOOP_KINDS = (
    *("Generic", "ScalarOnly", "CPUScalar", "CPUVector"),
    *("CUDAFunctor", "CUDAFunctorOnSelf", "CUDAFunctorOnOther"),
)
_LOOP = re.compile(r"\s*(\w+)\s*\(([^()]*)\)\s*", re.A)


def read_precomputed(
    lines: list[Scalar], written: Written | None, profile: Profile, problems: Problems
) -> Precomputed | None:
    """Each line is `argument -> Type name, ...`. The last may add values without replacing any."""
    if not lines:
        return None
    result = Precomputed({}, [])
    arguments = [a.name for a in written.schema.arguments] if written else []
    replaceable = [a.name for a in written.schema.inputs if a.name != "self"] if written else []
    kept = set(arguments) - {line.text.partition("->")[0].strip() for line in lines}
    for line in lines:
        before, arrow, _ = line.text.partition("->")
        name = before.strip()
        if not arrow and line is not lines[-1]:
            message = "each item of 'precomputed' but the last is a string of the form 'argument -> Type name'"
            problems.error(message, line.place)
            continue
        if arrow and not IDENTIFIER.fullmatch(name):
            problems.error("before '->' stands just an argument's name, with no type or space", line.at(0, len(name)))
        elif arrow and written and (name not in replaceable or name in result.replaced):
            message = f"'precomputed' replaces '{name}', which is no argument that is left to replace"
            problems.error(message, line.at(0, len(name)), nearest(name, set(replaceable) - {name}))
        values = parse_arguments(line, len(before) + 2 if arrow else 0, problems)
        for value in values:
            if fault := type_fault(value.type, profile):
                problems.error(fault[0], line.place, fault[2])
            elif value.name == value.name.upper() or not is_cpp_name(value.name) or value.name in kept:
                message = f"'{value.name}' cannot name a precomputed value: it is upper case, a keyword or taken"
                problems.error(message, line.place, "rename it")
            kept.add(value.name)
        if arrow:
            result.replaced[name] = values
        else:
            result.added.extend(values)
    return result


def read_ufunc_loops(node: Node | None, profile: Profile, problems: Problems) -> dict[str, UfuncLoop]:
    if node is None:
        return {}
    if not isinstance(node, Scalar | Mapping):
        problems.error(f"'ufunc_inner_loop' must be a string or a mapping, but is {describe(node)}", node.place)
        return {}
    loops = {}
    given = Fields(node, LOOP_KINDS, problems).values if isinstance(node, Mapping) else {"Generic": node}
    for kind, value in given.items():
        if not (source := as_text(value, "a ufunc loop", problems)):
            continue
        found = _LOOP.fullmatch(source.text)
        if not found or not is_cpp_name(found[1]):
            message = "a ufunc loop is a string with a name and a list of dtypes in parentheses"
            problems.error(message, source.place, "write name (Float, Double)")
            continue
        dtypes: dict[str, None] = {}
        for name in (part.strip() for part in found[2].split(",")):
            if name not in profile.dtypes:
                place = source.at(source.text.find(name, found.start(2)), len(name))
                problems.error(f"unknown dtype '{name}'", place, nearest(name, profile.dtypes))
            dtypes.update(dict.fromkeys(profile.dtypes.get(name, ())))
        loops[kind] = UfuncLoop(found[1], tuple(dtypes), source.place)
    return loops
