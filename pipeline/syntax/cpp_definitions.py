"""Finds the functions that a C++ file defines, without preprocessing or compiling it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_NOT_CODE = re.compile(
    r"""(?P<directive>^[ \t]*\#(?:\\\r?\n|/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|[^\n])*)
      | //(?:\\\r?\n|[^\n])*
      | /\*.*?(?:\*/|\Z)
      | \b(?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?(?:\)(?P=fence)"|\Z)
      | "(?:\\.|[^"\\\n])*"
      | \b\d[\w'.]*
      | '(?:\\.|[^'\\\n])*'
    """,
    re.S | re.M | re.X,
)
_CONDITIONAL = re.compile(r"\s*#\s*(if(?:n?def)?|elif\w*|else|endif)\b\s*(?:\(?\s*(\w+)\s*\)?\s*(?:$|/[/*]))?")
# What it stands for is just as long, so places stay right.
_IMPL_MACRO = re.compile(r"\bTORCH_IMPL_FUNC\((\w+)\)")
_TOKEN = re.compile(r"\w+|::|->|\S")
_CLOSERS = {"(": ")", "{": "}", "[": "]", "<": ">"}


class Definition(NamedTuple):
    #: The enclosing namespaces, the qualifiers and the name.
    path: tuple[str, ...]
    #: The tokens of each parameter.
    parameters: tuple[tuple[str, ...], ...]
    offset: int


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def code_of(text: str) -> str:
    """`text` with blanks in place of comments, literals, directives and `#if 0` blocks."""
    pieces = []
    #: For each open conditional, whether the present branch is known to be left out.
    skipped: list[bool] = []
    end = 0
    for match in _NOT_CODE.finditer(text):
        between = text[end : match.start()]
        pieces += [_blank(between) if any(skipped) else between, _blank(match.group())]
        end = match.end()
        if conditional := _CONDITIONAL.match(match["directive"] or ""):
            word, condition = conditional.groups()
            if not word.startswith("if") and skipped:
                skipped.pop()
            if word != "endif":
                skipped.append(word in ("if", "elif") and condition in ("0", "false"))
    return "".join(pieces) + text[end:]


def _parameters(tokens: list[str], start: int) -> tuple[tuple[tuple[str, ...], ...], int]:
    """The parameters after the parenthesis at `start`, and the index after the one that closes it."""
    parameters: list[list[str]] = [[]]
    closers = [")"]
    for index in range(start + 1, len(tokens)):
        token = tokens[index]
        if token in _CLOSERS:
            closers.append(_CLOSERS[token])
        elif token == ")":
            # A `<` that is still open was a comparison.
            while closers.pop() != ")":
                pass
        elif token == closers[-1]:
            closers.pop()
        if not closers:
            return tuple(tuple(p) for p in parameters if p not in ([], ["void"])), index + 1
        if token == "," and len(closers) == 1:
            parameters.append([])
        else:
            parameters[-1].append(token)
    return (), len(tokens)


def _name_before(tokens: list[str], end: int) -> list[str]:
    start = end - 1
    while start >= 2 and tokens[start - 1] == "::" and tokens[start - 2].isidentifier():
        start -= 2
    return tokens[start:end:2]


def _has_body(tokens: list[str], index: int) -> bool:
    if tokens[index : index + 1] == ["->"]:
        while index < len(tokens) and tokens[index] not in "{;":
            index += 1
    while index < len(tokens) and tokens[index] in ("const", "noexcept", "try"):
        index += 1
    return tokens[index : index + 1] == ["{"]


def definitions(text: str) -> Iterator[Definition]:
    """Every name that stands before a parameter list and a body. Declarations and calls have no body."""
    matches = list(_TOKEN.finditer(_IMPL_MACRO.sub(r"structured_\1::impl", code_of(text))))
    tokens = [match.group() for match in matches]
    #: For each open brace, the names that it adds to the scope.
    scopes: list[list[str]] = []
    index = 0
    while index < len(tokens):
        token, following = tokens[index], index + 1
        if token == "{":
            name = _name_before(tokens, index) if index else []
            keyword = index - 2 * len(name)
            scopes.append(name if keyword >= 0 and tokens[keyword] == "namespace" else [])
        elif token == "}" and scopes:
            scopes.pop()
        elif token == "(" and index and tokens[index - 1].isidentifier():
            parameters, following = _parameters(tokens, index)
            if _has_body(tokens, following):
                path = (*(part for scope in scopes for part in scope), *_name_before(tokens, index))
                yield Definition(path, parameters, matches[index - 1].start())
        index = following
