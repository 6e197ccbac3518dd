"""Reads tables of names from the user's Python files without running them.

Such a file may have thousands of lines, and is read after every edit. So only the statements that give a table its
members are parsed. They may be literals, unions, `update` and `add`, and a loop that copies the names of another table.
"""

import ast
import re

from ..base.diagnostics import Failure, Place, fail
from .input_file import InputFile
from .text import line_at

_MUTATING_METHODS = r"add|append|clear|discard|extend|insert|pop|popitem|remove|setdefault|\w*update"
#: Matches what follows a table's name where the table is assigned or changed.
_CHANGE = re.compile(rf"(?: *(?::[^=\n]*)?[-+*|&^]?=(?!=)|\[[^\]\n]*\] *=(?!=)|\.(?:{_MUTATING_METHODS})\()")
#: Matches the start of a line that begins a statement at the top level.
_STATEMENT_START = re.compile(r"\n(?=[^\s#)\]}])")
_ONLY_TARGETS = re.compile(r"(?:\w+ *= *)*")
_FIX = "write the table as a literal, or as a union of tables"


class PythonTables:
    """The tables of one file. A table is a set, a list or the keys of a dict, and its members are strings."""

    def __init__(self, file: InputFile) -> None:
        self._path = file.path
        self._text = "\n" + file.text()
        self._members: dict[str, set[str]] = {}

    def members(self, table: str) -> set[str]:
        """Raises Failure if the file lacks the table, or if only running the file would tell its members."""
        if table not in self._members:
            self._members[table] = set()
            starts = self._statements_that_change(table)
            if not starts:
                raise fail(
                    f"this file has no table '{table}'", Place(self._path), "is it of a supported torch release?"
                )
            for start in starts:
                self._members[table] = self._after(self._parse(start), self._members[table])
        return self._members[table]

    def _statements_that_change(self, table: str) -> list[int]:
        """Returns where each top-level statement starts that assigns or changes the table."""
        starts = []
        end = 0
        while (start := self._text.find(table, end)) >= 0:
            end = start + len(table)
            line_start = self._text.rfind("\n", 0, start) + 1
            before = self._text[line_start:start].lstrip(" \t")
            is_changed = _CHANGE.match(self._text, end) and _ONLY_TARGETS.fullmatch(before)
            if is_changed or (before == "del " and self._text.startswith("[", end)):
                while line_start > 1 and not _STATEMENT_START.match(self._text, line_start - 1):
                    line_start = self._text.rfind("\n", 0, line_start - 1) + 1
                starts.append(line_start)
        return starts

    def _parse(self, start: int) -> ast.stmt:
        following = _STATEMENT_START.search(self._text, start)
        lines_above = line_at(self._text, start) - 2
        try:
            return ast.parse("\n" * lines_above + self._text[start : following.end() if following else None]).body[0]
        except SyntaxError as error:
            place = Place(self._path, error.lineno or 1, error.offset or 1)
            raise fail(f"invalid Python: {error.msg}", place) from None
        except (ValueError, RecursionError, MemoryError):
            raise fail("this statement cannot be read as Python", Place(self._path, lines_above + 1)) from None

    def _after(self, statement: ast.stmt, members: set[str]) -> set[str]:
        """Returns the members of a table once the statement has run."""
        match statement:
            case ast.Assign(targets=[ast.Subscript(slice=key)]):
                return members | self._evaluate(key)
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                return self._evaluate(value)
            case ast.AugAssign(op=ast.BitOr() | ast.Add(), value=value):
                return members | self._evaluate(value)
            case ast.Expr(ast.Call(ast.Attribute(attr="add" | "append" | "update" | "extend"), [value])):
                return members | self._evaluate(value)
            case ast.For(ast.Name(variable), source, [ast.Assign([ast.Subscript(slice=ast.Name(key))])]):
                if key == variable:
                    return members | self._evaluate(source)
        raise self._unknown(statement)

    def _evaluate(self, node: ast.expr) -> set[str]:
        """Returns the members of a table, or the one name that a string is."""
        match node:
            case ast.Constant(str(name)):
                return {name}
            case ast.Name(table):
                return self.members(table)
            case ast.Set(parts) | ast.List(parts) | ast.Tuple(parts):
                return self._union(parts)
            case ast.Dict(keys, values):
                # A missing key stands for `**other`.
                return self._union([key or value for key, value in zip(keys, values, strict=True)])
            case ast.Starred(table) | ast.Call(ast.Attribute(table, "keys"), []):
                return self._evaluate(table)
            case ast.BinOp(left, ast.BitOr() | ast.Add(), right):
                return self._union([left, right])
            case ast.Call(ast.Name("set" | "frozenset"), parts):
                return self._union(parts)
            case ast.Call(ast.Attribute(table, "union"), parts):
                return self._union([table, *parts])
        raise self._unknown(node)

    def _union(self, parts: list[ast.expr]) -> set[str]:
        return set().union(*map(self._evaluate, parts))

    def _unknown(self, node: ast.expr | ast.stmt) -> Failure:
        place = Place(self._path, node.lineno, node.col_offset + 1)
        return fail("this table is known only by running the file", place, _FIX)
