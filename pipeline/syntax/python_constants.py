"""Constants in the user's Python files, read without running them."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator

from ..base.diagnostics import Place, fail
from .text import decode


class PythonFile:
    def __init__(self, path: str, data: bytes, fix: str) -> None:
        """`fix` is the advice for a value that only running the file would give."""
        self.path, self._fix = path, fix
        try:
            with warnings.catch_warnings(action="ignore"):
                self._tree = ast.parse(decode(path, data))
        except SyntaxError as error:
            raise fail(f"invalid Python: {error.msg}", Place(path, error.lineno or 1, error.offset or 1)) from None
        except (ValueError, RecursionError, MemoryError):
            raise fail("this file cannot be read as Python", Place(path)) from None
        self._nodes = list(ast.walk(self._tree))

    def place(self, node: ast.AST) -> Place:
        line, column = getattr(node, "lineno", 1), getattr(node, "col_offset", 0)
        end = getattr(node, "end_col_offset", 0) if getattr(node, "end_lineno", 0) == line else 0
        return Place(self.path, line, column + 1, max(end - column, 1))

    def bindings(self, name: str) -> Iterator[ast.AST]:
        """Wherever the name may get a value."""
        for node in self._nodes:
            match node:
                case ast.Name(id=bound, ctx=ast.Store() | ast.Del()) | ast.FunctionDef(name=bound) if bound == name:
                    yield node
                case ast.ClassDef(name=bound) if bound == name:
                    yield node
                case ast.alias() if (node.asname or node.name) in (name, "*"):
                    yield node

    def _changes(self, name: str) -> Iterator[ast.AST]:
        """Such as `name[key] = value` and `name.update(...)`."""
        for node in self._nodes:
            match node:
                case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Expr(value=ast.Call()):
                    inner: ast.AST = node
                    while isinstance(inner, ast.Subscript | ast.Attribute | ast.Expr | ast.Call):
                        inner = inner.func if isinstance(inner, ast.Call) else inner.value
                    if isinstance(inner, ast.Name) and inner.id == name:
                        yield node

    def assigned(self, name: str) -> ast.expr | None:
        """The expression in the name's one assignment, or None if it has none."""
        target = value = None
        for statement in self._tree.body:
            match statement:
                case ast.Assign(targets=[ast.Name() as found]) | ast.AnnAssign(target=ast.Name() as found):
                    if found.id == name and value is None:
                        target, value = found, statement.value
        for node in (*self.bindings(name), *self._changes(name)):
            if node is not target:
                raise fail(f"'{name}' is known only by running this file", self.place(node), self._fix)
        return value

    def literal(self, node: ast.expr) -> object:
        try:
            return ast.literal_eval(node)
        except (ValueError, TypeError, RecursionError, MemoryError):
            raise fail("this value is known only by running this file", self.place(node), self._fix) from None
