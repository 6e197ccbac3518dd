"""Reads constants from the user's Python files without running them."""

import ast
import warnings
from collections.abc import Iterator

from ..base.diagnostics import Place, fail
from .text import decode


class PythonFile:
    """A parsed Python file. It refuses, with a located error, any value that only running it would give."""

    def __init__(self, path: str, data: bytes, fix: str) -> None:
        """`fix` is the advice that goes with such a refusal."""
        self.path = path
        self._fix = fix
        try:
            with warnings.catch_warnings(action="ignore"):
                self._tree = ast.parse(decode(path, data))
        except SyntaxError as error:
            raise fail(f"invalid Python: {error.msg}", Place(path, error.lineno or 1, error.offset or 1)) from None
        except (ValueError, RecursionError, MemoryError):
            raise fail("this file cannot be read as Python", Place(path)) from None
        self._nodes = list(ast.walk(self._tree))

    def place(self, node: ast.expr | ast.stmt | ast.alias) -> Place:
        width = 1
        if node.end_lineno == node.lineno and node.end_col_offset is not None:
            width = max(node.end_col_offset - node.col_offset, 1)
        return Place(self.path, node.lineno, node.col_offset + 1, width)

    def bindings(self, name: str) -> Iterator[ast.expr | ast.stmt | ast.alias]:
        """Yields each node that may give the name a value, or take its value away."""
        for node in self._nodes:
            match node:
                case ast.Name(ctx=ast.Store() | ast.Del()) if node.id == name:
                    yield node
                case ast.FunctionDef() | ast.ClassDef() if node.name == name:
                    yield node
                case ast.alias() if (node.asname or node.name) in (name, "*"):
                    yield node

    def _mutations(self, name: str) -> Iterator[ast.expr | ast.stmt]:
        """Yields each node that may change the name's value in place, such as `name[x] = y` or `name.update(...)`."""
        for node in self._nodes:
            match node:
                case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Expr(value=ast.Call()):
                    if _leftmost_name(node) == name:
                        yield node

    def assigned(self, name: str) -> ast.expr | None:
        """Returns the expression in the name's one assignment, or None if it has none."""
        target, value = self._first_assignment(name)
        for node in (*self.bindings(name), *self._mutations(name)):
            if node is not target:
                raise fail(f"'{name}' is known only by running this file", self.place(node), self._fix)
        return value

    def _first_assignment(self, name: str) -> tuple[ast.Name | None, ast.expr | None]:
        """Returns the two sides of the first assignment at the top level. An annotation alone has no right side."""
        annotated = None
        for statement in self._tree.body:
            match statement:
                case ast.Assign(targets=[ast.Name() as target]) | ast.AnnAssign(target=ast.Name() as target):
                    if target.id != name:
                        continue
                    if statement.value is not None:
                        return target, statement.value
                    annotated = target
        return annotated, None

    def literal(self, node: ast.expr) -> object:
        try:
            return ast.literal_eval(node)
        except (ValueError, TypeError, RecursionError, MemoryError):
            raise fail("this value is known only by running this file", self.place(node), self._fix) from None


def _leftmost_name(node: ast.AST) -> str | None:
    """Returns the `a` of an expression such as `a.b[c].d()`."""
    while isinstance(node, ast.Subscript | ast.Attribute | ast.Expr | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None
