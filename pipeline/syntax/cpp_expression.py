"""One C++ expression in a YAML string, divided into tokens.

Only a compiler can say what the expression means. This module sees to it that the text is no more than one expression,
so that it cannot disturb the generated code around it.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ..base.diagnostics import Place, Problems
from .nodes import Scalar

_TOKEN = re.compile(
    r"""[ \t\r\n]++ | /\*.*?\*/
        | (?P<token> "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])++'
            | \.?[0-9](?:[eEpP][+-]|['\w.])*+ | \w++ | :: | -> | // | /\* | . )
    """,
    re.A | re.S | re.X,
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}
#: What is wrong with each token that no expression has, and the fix.
_REFUSED = {
    "//": ("'//' starts a C++ comment, which would hide the rest", "divide with '/', and start a comment with ' #'"),
    "/*": ("this comment is not closed", "end it with '*/'"),
    '"': ("this string is not closed", "close it; if it holds ' #', put the whole formula in YAML quotes"),
    "'": ("this quote is not closed", "a C++ string stands in double quotes"),
    "#": ("'#' cannot stand in a formula", "a comment stands outside the formula's quotes, after a space"),
    "\\": ("a backslash can stand only in a string", "remove it: a formula may go on in the next line without one"),
}
_BEFORE_MEMBER = (".", "->", "::")


class Token(NamedTuple):
    """A name, a literal or a mark."""

    text: str
    #: Where it starts in the expression's text.
    offset: int

    @property
    def end(self) -> int:
        return self.offset + len(self.text)


class Expression:
    """A sound expression. `read_expression` makes one."""

    def __init__(self, scalar: Scalar, tokens: list[Token]) -> None:
        self._scalar = scalar
        #: The expression on one line. Every character is at the same offset as in the YAML string.
        self.text = re.sub(r"[\t\r\n]", " ", scalar.text).rstrip()
        self.tokens = tokens
        #: The first mention of each name that stands on its own, and so may be a variable.
        self.variables: dict[str, Token] = {}
        for position, token in enumerate(tokens):
            if self.is_variable(position):
                self.variables.setdefault(token.text, token)

    def is_variable(self, position: int) -> bool:
        """Whether the token at `position` is a name that is neither a member nor a namespace."""
        is_member = position > 0 and self.tokens[position - 1].text in _BEFORE_MEMBER
        return self.tokens[position].text.isidentifier() and not is_member and not self.has(position + 1, "::")

    def has(self, position: int, *texts: str) -> bool:
        """Whether these tokens stand in a row, from `position` on."""
        return position >= 0 and tuple(token.text for token in self.tokens[position : position + len(texts)]) == texts

    def mention(self, name: str) -> Token | None:
        """Returns the first token that is `name`, as a variable or otherwise."""
        return next((token for token in self.tokens if token.text == name), None)

    @property
    def place(self) -> Place:
        return self.place_of(self.tokens[0])

    def place_of(self, token: Token) -> Place:
        return self._scalar.at(token.offset, len(token.text))


def read_expression(scalar: Scalar, problems: Problems) -> Expression | None:
    """Returns the expression in a YAML string, or None after reporting its first mistake."""
    tokens = [Token(match["token"], match.start()) for match in _TOKEN.finditer(scalar.text) if match["token"]]
    if not tokens:
        problems.error("this formula is empty", scalar.place, "write a C++ expression")
        return None
    mistake = _first_mistake(tokens)
    if mistake is not None:
        token, message, fix = mistake
        problems.error(message, scalar.at(token.offset, len(token.text)), fix)
        return None
    return Expression(scalar, tokens)


def _first_mistake(tokens: list[Token]) -> tuple[Token, str, str] | None:
    """Returns the token that is to blame, what is wrong with it, and the fix."""
    unclosed: list[Token] = []
    for token in tokens:
        text = token.text
        if text in _REFUSED:
            return token, *_REFUSED[text]
        if len(text) == 1 and not "!" <= text <= "~":
            return token, f"the character U+{ord(text):04X} can stand only in a string", "use plain ASCII"
        if text == ";" and not any(opening.text == "{" for opening in unclosed):
            fix = "remove it; statements belong in a function that --headers declares"
            return token, "a formula is one expression, and has no ';'", fix
        if text in _CLOSING:
            unclosed.append(token)
        elif text in _CLOSING.values():
            if not unclosed:
                return token, f"this '{text}' closes nothing", "remove it"
            expected = _CLOSING[unclosed.pop().text]
            if text != expected:
                return token, f"expected '{expected}', but found '{text}'", "match the brackets"
    if unclosed:
        return unclosed[-1], f"this '{unclosed[-1].text}' is not closed", f"add '{_CLOSING[unclosed[-1].text]}'"
    return None
