"""Reads `outputs`, a line of Python that makes an empty tensor like each result. It is never run.

Each expression has one `_Kind`, so that a mistake is found here and not by the C++ compiler.
"""

import ast
import warnings
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from ..base.diagnostics import Problems, nearest
from ..base.limits import MAX_DEPTH, MAX_OUTPUTS_CHARACTERS
from ..base.wording import counted
from ..model.dtypes import DTYPES
from ..model.outputs import ABSENT, Outputs, Term, described_results
from ..model.schema import Argument, Schema
from ..syntax.nodes import Scalar


class _Kind(StrEnum):
    """The values complete "must be ..." in an error."""

    OUTPUT = "a new tensor, from empty_like(x), x.new_empty(shape) or empty(shape)"
    TENSOR = "a tensor argument"
    TENSORS = "a list of tensors"
    SIZE = "an integer"
    SHAPE = "a list of integers"
    DTYPE = "a dtype"
    DEVICE = "a device"
    CONDITION = "a bool argument, a comparison, or a test such as 'x is None'"


class _Value(NamedTuple):
    """A term with its kind."""

    term: Term
    kind: _Kind


class _Function(NamedTuple):
    """The kinds of a function's operands and of its result. A method's first operand stands before the dot."""

    operands: tuple[_Kind, ...]
    result: _Kind


_FUNCTIONS = {
    "empty": _Function((_Kind.SHAPE,), _Kind.OUTPUT),
    "empty_like": _Function((_Kind.TENSOR,), _Kind.OUTPUT),
    "broadcast_shapes": _Function((_Kind.SHAPE, _Kind.SHAPE), _Kind.SHAPE),
    "promote_types": _Function((_Kind.DTYPE, _Kind.DTYPE), _Kind.DTYPE),
    "result_type": _Function((_Kind.TENSOR, _Kind.TENSOR), _Kind.DTYPE),
    "min": _Function((_Kind.SIZE, _Kind.SIZE), _Kind.SIZE),
    "max": _Function((_Kind.SIZE, _Kind.SIZE), _Kind.SIZE),
}
_METHODS = {
    "new_empty": _Function((_Kind.TENSOR, _Kind.SHAPE), _Kind.OUTPUT),
    "size": _Function((_Kind.TENSOR, _Kind.SIZE), _Kind.SIZE),
    "numel": _Function((_Kind.TENSOR,), _Kind.SIZE),
    "dim": _Function((_Kind.TENSOR,), _Kind.SIZE),
}
_ATTRIBUTES = {"shape": ("shape_of", _Kind.SHAPE), "dtype": ("dtype_of", _Kind.DTYPE), "ndim": ("dim", _Kind.SIZE)}
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%"}
_COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
#: The kind of an argument, by its type without a size or a last `?`.
_ARGUMENT_KINDS = {
    "Tensor": _Kind.TENSOR,
    "Tensor[]": _Kind.TENSORS,
    "int": _Kind.SIZE,
    "SymInt": _Kind.SIZE,
    "int[]": _Kind.SHAPE,
    "SymInt[]": _Kind.SHAPE,
    "ScalarType": _Kind.DTYPE,
    "Device": _Kind.DEVICE,
    "bool": _Kind.CONDITION,
}
_WRITE_A_KERNEL = "for anything else, give the operator a Meta kernel, or call torch.library.register_fake"


class _Mistake(Exception):
    """Ends the reading of a line."""

    def __init__(self, message: str, node: ast.expr, fix: str = "") -> None:
        self.message, self.node, self.fix = message, node, fix


def read_outputs(line: Scalar, schema: Schema, problems: Problems) -> Outputs | None:
    """Returns None after an error."""
    results = described_results(schema)
    for result in results:
        if result.type.text not in ("Tensor", "Tensor?") or (result.alias and not result.writes):
            what = "a view" if result.is_tensor and result.alias and not result.writes else f"a '{result.type}'"
            problems.error(
                f"'outputs' describes only single new tensors, and this has {what}", line.place, _WRITE_A_KERNEL
            )
            return None
    # Each character keeps its offset.
    text = "".join(" " if character.isspace() else character for character in line.text)
    indent = len(text) - len(text.lstrip())
    if len(text) > MAX_OUTPUTS_CHARACTERS or not text.isascii():
        problems.error(
            f"'outputs' must be ASCII, within the limit of {MAX_OUTPUTS_CHARACTERS:,} characters", line.place
        )
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.strip(), mode="eval").body
        items = tree.elts if isinstance(tree, ast.Tuple) else [tree]
        if len(items) != len(results):
            message = f"'outputs' has {counted(len(items), 'item')}, for {counted(len(results), 'result')}"
            raise _Mistake(message, tree, "write one for each, with commas between them" if results else "write ()")
        reader = _Reader(schema)
        return Outputs(schema, tuple(reader.term(item, _Kind.OUTPUT) for item in items))
    except SyntaxError as error:
        offset = min(indent + max((error.offset or 1) - 1, 0), len(text) - 1)
        problems.error(f"'outputs' is no Python expression: {error.msg}", line.at(offset))
    except (ValueError, RecursionError, MemoryError):
        problems.error("'outputs' is no Python expression, or is nested too deeply", line.place)
    except _Mistake as mistake:
        start, end = mistake.node.col_offset, mistake.node.end_col_offset or 0
        problems.error(mistake.message, line.at(indent + start, end - start), mistake.fix)
    return None


class _Reader:
    """Turns Python's syntax into terms. Each method raises `_Mistake`."""

    def __init__(self, schema: Schema) -> None:
        # An out argument has no shape yet, and the other variants lack it.
        self._arguments = {argument.name: argument for argument in schema.inputs}
        # An argument also goes by its name in the schema, where C++ has another for it.
        for argument in schema.inputs:
            self._arguments.setdefault(argument.schema_name, argument)
        self._has_device_keyword = any(
            each.name == "device" and each.type.text in ("Device", "Device?") for each in schema.keywords
        )
        self._depth = 0

    def term(self, node: ast.expr, kind: _Kind) -> Term:
        value = self._value(node)
        if value.kind is not kind:
            raise _Mistake(f"'{ast.unparse(node)[:60]}' must be {kind}", node)
        return value.term

    def _value(self, node: ast.expr) -> _Value:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _Mistake(f"this is nested deeper than the limit of {MAX_DEPTH}", node)
        value = self._value_by_syntax(node)
        self._depth -= 1
        return value

    def _value_by_syntax(self, node: ast.expr) -> _Value:
        match node:
            case ast.Constant(int(number)) if not isinstance(number, bool) and number < 2**63:
                return _Value(Term("number", text=str(number)), _Kind.SIZE)
            case ast.Name(name) if name in self._arguments:
                return self._argument(self._arguments[name], node)
            case ast.Name(name) | ast.Attribute(ast.Name("torch"), name):
                if name in DTYPES and name != "complex":
                    return _Value(Term("dtype", text=DTYPES[name]), _Kind.DTYPE)
                raise _Mistake(
                    f"'{name}' is neither an input nor a dtype", node, nearest(name, [*self._arguments, *DTYPES])
                )
            case ast.Attribute(tensor, name) if name in _ATTRIBUTES:
                operation, kind = _ATTRIBUTES[name]
                return _Value(Term(operation, (self.term(tensor, _Kind.TENSOR),)), kind)
            case ast.Call():
                return self._call(node)
            case ast.List(items) | ast.Tuple(items):
                return _Value(self._shape(items), _Kind.SHAPE)
            case ast.Subscript():
                return self._subscript(node)
            case ast.UnaryOp(ast.USub(), operand):
                return _Value(Term("negative", (self.term(operand, _Kind.SIZE),)), _Kind.SIZE)
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                first = self._value(left)
                if first.kind is _Kind.SHAPE and isinstance(operator, ast.Add):
                    return _Value(Term("joined", (first.term, self.term(right, _Kind.SHAPE))), _Kind.SHAPE)
                if first.kind is not _Kind.SIZE:
                    raise _Mistake(f"'{ast.unparse(left)[:60]}' must be {_Kind.SIZE}", left)
                return _Value(Term(_ARITHMETIC[type(operator)], (first.term, self.term(right, _Kind.SIZE))), _Kind.SIZE)
            case ast.IfExp(condition, chosen, otherwise):
                first = self._value(chosen)
                if first.kind not in (_Kind.OUTPUT, _Kind.TENSOR, _Kind.SIZE, _Kind.SHAPE, _Kind.DTYPE):
                    raise _Mistake(f"'if' cannot choose {first.kind}", chosen)
                operands = (self.term(condition, _Kind.CONDITION), first.term, self.term(otherwise, first.kind))
                return _Value(Term("if", operands), first.kind)
            case ast.BoolOp(ast.Or(), [optional, otherwise]):
                is_given = Term("is_given", (self._optional(optional),))
                operands = (is_given, self.term(optional, _Kind.DTYPE), self.term(otherwise, _Kind.DTYPE))
                return _Value(Term("if", operands), _Kind.DTYPE)
            case ast.UnaryOp(ast.Not(), condition):
                return _Value(Term("not", (self.term(condition, _Kind.CONDITION),)), _Kind.CONDITION)
            case ast.Compare(optional, [ast.Is() | ast.IsNot() as test], [ast.Constant(None)]):
                is_given = Term("is_given", (self._optional(optional),))
                return _Value(Term("not", (is_given,)) if isinstance(test, ast.Is) else is_given, _Kind.CONDITION)
            case ast.Compare(left, [comparison], [right]) if type(comparison) in _COMPARISONS:
                sizes = (self.term(left, _Kind.SIZE), self.term(right, _Kind.SIZE))
                return _Value(Term(_COMPARISONS[type(comparison)], sizes), _Kind.CONDITION)
        raise _Mistake(f"'outputs' has nothing like '{ast.unparse(node)[:60]}'", node, _WRITE_A_KERNEL)

    def _argument(self, argument: Argument, node: ast.expr) -> _Value:
        type = argument.type.element if argument.type.is_optional and argument.type.element else argument.type
        kind = _ARGUMENT_KINDS.get(f"{type.element}[]" if type.is_list else type.text)
        if kind is None:
            raise _Mistake(f"'outputs' cannot use a '{argument.type}'", node, _WRITE_A_KERNEL)
        term = Term("argument", argument=argument)
        if kind in (_Kind.SIZE, _Kind.SHAPE):
            term = Term("size_from" if kind is _Kind.SIZE else "shape_from", (term,))
        return _Value(term, kind)

    def _optional(self, node: ast.expr) -> Term:
        argument = self._arguments.get(node.id) if isinstance(node, ast.Name) else None
        if argument is None or not argument.type.is_optional:
            raise _Mistake(f"'{ast.unparse(node)[:60]}' must be an optional argument", node)
        self._argument(argument, node)
        return Term("optional", argument=argument)

    def _shape(self, items: Sequence[ast.expr]) -> Term:
        parts = []
        for item in items:
            if isinstance(item, ast.Starred):
                parts.append(self.term(item.value, _Kind.SHAPE))
            else:
                parts.append(Term("alone", (self.term(item, _Kind.SIZE),)))
        return Term("joined", tuple(parts))

    def _subscript(self, node: ast.Subscript) -> _Value:
        if isinstance(node.slice, ast.Slice):
            if node.slice.step is not None:
                raise _Mistake("a slice in 'outputs' has no step", node.slice.step)
            ends = [self.term(end, _Kind.SIZE) if end else ABSENT for end in (node.slice.lower, node.slice.upper)]
            return _Value(Term("slice", (self.term(node.value, _Kind.SHAPE), *ends)), _Kind.SHAPE)
        items = self._list(node.value)
        kind = _Kind.TENSOR if items.kind is _Kind.TENSORS else _Kind.SIZE
        return _Value(Term("item", (items.term, self.term(node.slice, _Kind.SIZE))), kind)

    def _list(self, node: ast.expr) -> _Value:
        items = self._value(node)
        if items.kind not in (_Kind.SHAPE, _Kind.TENSORS):
            raise _Mistake(f"'{ast.unparse(node)[:60]}' must be a list", node, "a tensor's sizes are x.shape")
        return items

    def _call(self, node: ast.Call) -> _Value:
        operands = list(node.args)
        match node.func:
            case ast.Name("len") if len(operands) == 1 and not node.keywords:
                return _Value(Term("len", (self._list(operands[0]).term,)), _Kind.SIZE)
            case ast.Name(name) | ast.Attribute(ast.Name("torch"), name):
                known = _FUNCTIONS
            case ast.Attribute(tensor, name):
                known, operands = _METHODS, [tensor, *operands]
            case _:
                raise _Mistake("only a function or a tensor's method can be called", node.func)
        if name not in known:
            fix = nearest(name, known, f"choose from {', '.join(known)}; {_WRITE_A_KERNEL}")
            raise _Mistake(f"'outputs' has no '{name}'", node.func, fix)
        function = known[name]
        if len(operands) != len(function.operands):
            wanted = function.operands[known is _METHODS :]
            raise _Mistake(f"'{name}' takes {' and '.join(wanted) or 'nothing'}", node)
        terms = [self.term(operand, kind) for operand, kind in zip(operands, function.operands, strict=True)]
        keywords = {keyword.arg: keyword.value for keyword in node.keywords}
        if function.result is _Kind.OUTPUT:
            terms.append(self._dtype(keywords.pop("dtype", None)))
        if name == "empty":
            terms.append(self._device(keywords.pop("device", None), node))
        for keyword, value in keywords.items():
            raise _Mistake(f"'{name}' takes no keyword '{keyword or '**'}' here", value)
        return _Value(Term(name, tuple(terms)), function.result)

    def _dtype(self, node: ast.expr | None) -> Term:
        """An optional argument may be None here, which leaves the dtype as it would be."""
        if node is None:
            return ABSENT
        term = self.term(node, _Kind.DTYPE)
        return term._replace(operation="optional") if term.argument else term

    def _device(self, node: ast.expr | None, call: ast.Call) -> Term:
        """For a C++ kernel, fake tensors take the device of a result from the tensors or from this one keyword."""
        if not self._has_device_keyword or (node is not None and ast.unparse(node) != "device"):
            message = "'empty' makes a tensor on the operator's keyword argument 'device', and on no other"
            raise _Mistake(message, node or call, "write x.new_empty(shape), for the device of the tensor x")
        return Term("optional", argument=self._arguments["device"])
