"""Finds the registration blocks of one source, and divides them into calls such as `m.def(...)`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...base.diagnostics import Place, Problems
from ...syntax.cpp_definitions import STRING, directives, namespaces_opened, only_code
from ...syntax.text import place_at

_TOKEN = re.compile(rf"{STRING}|\w+|::|\S", re.S)
_BLOCK_MACRO = re.compile(r"(?:STABLE_)?TORCH_LIBRARY(?P<kind>_FRAGMENT|_IMPL|)")
#: Any other word like these registers operators in a way that we cannot follow.
_REGISTERS = re.compile(r"\w*TORCH_LIBRARY\w*|RegisterOperators")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
KEEP = "keep it in C++, or write its entry by hand"


class Token(NamedTuple):
    """A name, a string or a mark."""

    text: str
    offset: int


Tokens = Sequence[Token]


class Source:
    """One C++ file, as tokens."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.tokens = [Token(match[0], match.start()) for match in _TOKEN.finditer(only_code(text, with_strings=True))]

    def place(self, token: Token) -> Place:
        return place_at(self.path, self.text, token.offset, len(token.text.partition("\n")[0]))


class Call(NamedTuple):
    """One call of a method of the block's library."""

    source: Source
    method: Token
    arguments: list[Tokens]
    #: The namespace of the operators.
    library: str
    #: The block's dispatch key, or "" if it is no `_IMPL` block.
    key: str
    #: The C++ namespaces around the block.
    scope: tuple[str, ...]


def calls_in(source: Source, problems: Problems) -> Iterator[Call]:
    """Yields the calls of every block, and warns of whatever else registers operators."""
    conditionals = list(_check_directives(source, problems))
    for call in _calls_in_blocks(source, problems):
        if any(call.method.offset in each for each in conditionals):
            message = "this stands under a condition of the preprocessor, and is imported as if that held"
            problems.warning(message, source.place(call.method), "check that you want it in every build")
        yield call


def _check_directives(source: Source, problems: Problems) -> Iterator[range]:
    """Warns of macros that register operators, and yields the span of each conditional."""
    starts = []
    for directive in directives(source.text):
        word = re.sub(r"\s*#\s*(\w*).*", r"\1", directive[0], count=1, flags=re.S)
        if word.startswith("if"):
            starts.append(directive.start())
        elif word == "endif" and starts:
            yield range(starts.pop(), directive.start())
        elif word == "define" and (match := _REGISTERS.search(directive[0])):
            place = source.place(Token(match[0], directive.start() + match.start()))
            problems.warning("what this macro registers is not imported", place, KEEP)


def _calls_in_blocks(source: Source, problems: Problems) -> Iterator[Call]:
    tokens = source.tokens
    texts = [token.text for token in tokens]
    scopes: list[list[str]] = []
    for position, token in enumerate(tokens):
        if token.text == "{":
            scopes.append(namespaces_opened(texts, position))
        elif token.text == "}" and scopes:
            scopes.pop()
        elif _REGISTERS.fullmatch(token.text):
            scope = tuple(name for names in scopes for name in names)
            yield from _calls_in_block(source, position, scope, problems)


def _calls_in_block(source: Source, position: int, scope: tuple[str, ...], problems: Problems) -> Iterator[Call]:
    macro = source.tokens[position]
    head, rest = bracketed(source.tokens[position + 1 :], "(")
    body, _ = bracketed(rest, "{")
    words = [spelling(argument) for argument in split(head or [], ",")]
    match = _BLOCK_MACRO.fullmatch(macro.text)
    if not match or body is None or len(words) != (3 if match["kind"] == "_IMPL" else 2):
        problems.warning(f"what this '{macro.text}' registers is not imported", source.place(macro), KEEP)
        return
    library, *key, variable = words
    for statement in _statements(body, variable):
        chain = _chain(statement, variable)
        if chain is None:
            message = f"this statement is no call of '{variable}.def' or '{variable}.impl', and is not imported"
            problems.warning(message, source.place(statement[0]), KEEP)
        for method, arguments in chain or ():
            yield Call(source, method, arguments, library, "".join(key), scope)


def _statements(body: Tokens, variable: str) -> Iterator[Tokens]:
    """A loop, or a macro without a semicolon, ends where the next call of the library starts."""
    for statement in split(body, ";"):
        start = 0
        for position in _top_level(statement):
            follows_bracket = position > 0 and statement[position - 1].text in (")", "}")
            is_controlled = (
                statement[start].text in ("if", "else", "for", "while") and statement[position - 1].text == ")"
            )
            if statement[position].text == variable and follows_bracket and not is_controlled:
                yield statement[start:position]
                start = position
        yield statement[start:]


def _chain(statement: Tokens, variable: str) -> list[tuple[Token, list[Tokens]]] | None:
    """Returns each method and its arguments in `m.def(...).impl(...)`, or None if the statement is anything else."""
    if statement[0].text != variable:
        return None
    calls, rest = [], statement[1:]
    while rest:
        arguments, following = bracketed(rest[2:], "(")
        if rest[0].text != "." or arguments is None:
            return None
        calls.append((rest[1], split(arguments, ",")))
        rest = following
    return calls


def _top_level(tokens: Tokens) -> Iterator[int]:
    """Yields the position of each token that is inside no brackets. The outermost brackets are among those."""
    depth = 0
    for position, token in enumerate(tokens):
        depth -= token.text in _CLOSING
        if depth <= 0:
            yield position
        depth += token.text in _OPENING


def bracketed(tokens: Tokens, opening: str) -> tuple[Tokens | None, Tokens]:
    """Returns what is inside the brackets that the tokens start with, and what follows. Without them, None and all."""
    if tokens and tokens[0].text == opening:
        for position in _top_level(tokens):
            if position > 0:
                return tokens[1:position], tokens[position + 1 :]
    return None, tokens


def split(tokens: Tokens, separator: str) -> list[Tokens]:
    """Returns the parts that are not empty."""
    ends = [position for position in _top_level(tokens) if tokens[position].text == separator]
    parts = [tokens[start + 1 : end] for start, end in zip([-1, *ends], [*ends, len(tokens)], strict=True)]
    return [part for part in parts if part]


def spelling(tokens: Tokens) -> str:
    return "".join(token.text for token in tokens)
