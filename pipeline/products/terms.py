"""Spells the terms of an entry's `outputs` in C++ and in Python."""

from collections.abc import Callable
from typing import NamedTuple

from ..cpp.types import string_literal
from ..model.dtypes import python_name
from ..model.outputs import Term
from ..model.schema import Argument


class _Spelling(NamedTuple):
    """The formats of one operation. `$` stands for the namespace of templates/support/shapes.h.j2."""

    cpp: str
    python: str


def _infix(operator: str) -> _Spelling:
    return _Spelling(f"({{0}} {operator} {{1}})", f"({{0}} {operator} {{1}})")


#: In C++ each size is a c10::SymInt, and each shape a vector of those. In Python an argument may hide any builtin.
_SPELLINGS = {
    "absent": _Spelling("::std::nullopt", "None"),
    "number": _Spelling("c10::SymInt({text})", "{text}"),
    "dtype": _Spelling("at::ScalarType::{text}", "torch.{text}"),
    "optional": _Spelling("{name}", "{name}"),
    "argument": _Spelling("$given({name}, {quoted})", "{name}"),
    "same": _Spelling("$like({name})", "_like({name})"),
    "is_given": _Spelling("$is_given({0})", "({0} is not None)"),
    "size_from": _Spelling("c10::SymInt({0})", "{0}"),
    "shape_from": _Spelling("$shape({0})", "(*{0},)"),
    "shape_of": _Spelling("{0}.sym_sizes().vec()", "(*{0}.shape,)"),
    "dtype_of": _Spelling("{0}.scalar_type()", "{0}.dtype"),
    "size": _Spelling("$item({0}.sym_sizes(), {1})", "{0}.size({1})"),
    "numel": _Spelling("{0}.sym_numel()", "{0}.numel()"),
    "dim": _Spelling("c10::SymInt({0}.dim())", "{0}.dim()"),
    "len": _Spelling("$length({0})", "{0}.__len__()"),
    "item": _Spelling("$item({0}, {1})", "{0}[{1}]"),
    "slice": _Spelling("$slice({0}, {1}, {2})", "{0}[{1}:{2}]"),
    "alone": _Spelling("$Shape(1, {0})", "({0},)"),
    "joined": _Spelling("$joined({all})", "({starred})"),
    "broadcast_shapes": _Spelling("at::infer_size_symint({0}, {1})", "(*torch.broadcast_shapes({0}, {1}),)"),
    "promote_types": _Spelling("c10::promoteTypes({0}, {1})", "torch.promote_types({0}, {1})"),
    "result_type": _Spelling("at::result_type({0}, {1})", "torch.result_type({0}, {1})"),
    "min": _Spelling("{0}.min({1})", "torch.sym_min({0}, {1})"),
    "max": _Spelling("{0}.max({1})", "torch.sym_max({0}, {1})"),
    "negative": _Spelling("(-{0})", "(-{0})"),
    "//": _Spelling("$floor_divide({0}, {1})", "({0} // {1})"),
    "%": _Spelling("$remainder({0}, {1})", "({0} % {1})"),
    "not": _Spelling("!{0}", "(not {0})"),
    "if": _Spelling("({0} ? {1} : {2})", "({1} if {0} else {2})"),
    "empty": _Spelling("$empty({0}, {1})", "torch.empty({0}, dtype={1}, device={2})"),
    "empty_like": _Spelling("$empty_like({0}, {1})", "torch.empty_like({0}, dtype={1})"),
    "new_empty": _Spelling("$new_empty({0}, {1}, {2})", "{0}.new_empty({1}, dtype={2})"),
    **{operator: _infix(operator) for operator in ("+", "-", "*", "==", "!=", "<", "<=", ">", ">=")},
}


def in_cpp(term: Term) -> str:
    operands = [in_cpp(operand) for operand in term.operands]
    name, schema_name = (term.argument.name, term.argument.schema_name) if term.argument else ("", "")
    template = _SPELLINGS[term.operation].cpp.replace("$", "opforge::shapes::")
    return template.format(
        *operands, all=", ".join(operands), text=term.text, name=name, quoted=string_literal(schema_name)
    )


def in_python(term: Term, parameter_name: Callable[[Argument], str]) -> str:
    operands = [in_python(operand, parameter_name) for operand in term.operands]
    text = python_name(term.text) if term.operation == "dtype" else term.text
    name = parameter_name(term.argument) if term.argument else ""
    starred = "".join(f"*{operand}, " for operand in operands).rstrip()
    return _SPELLINGS[term.operation].python.format(*operands, starred=starred, text=text, name=name)
