"""Finds the functions that a C++ file defines, without preprocessing or compiling it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

#: Matches a raw string or a string.
STRING = r"""\b(?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?(?:\)(?P=fence)"|\Z)|"(?:\\.|[^"\\\n])*\""""
#: Matches a directive, a comment, a string, a number (which may hold `'`) or a character.
_NOT_CODE = re.compile(
    rf"""(?P<directive>^[ \t]*\#(?:\\\r?\n|/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|[^\n])*)
      | //(?:\\\r?\n|[^\n])*
      | /\*.*?(?:\*/|\Z)
      | (?P<string>{STRING})
      | \b\d[\w'.]*
      | '(?:\\.|[^'\\\n])*'
    """,
    re.S | re.M | re.X,
)
_CONDITIONAL = re.compile(
    r"\s*#\s*(?P<word>if(?:n?def)?|elif\w*|else|endif)\b\s*(?:\(?\s*(?P<condition>\w+)\s*\)?\s*(?:$|/[/*]))?"
)
_IMPL_MACRO = re.compile(r"\bTORCH_IMPL_FUNC\((\w+)\)")
#: What the macro stands for is just as long as the macro, so places stay right.
_IMPL_MACRO_EXPANSION = r"structured_\1::impl"
#: Each matches one way to give a class or a namespace another name.
_ALIASES = (
    r"\b(?:using|namespace)\s+(?P<alias>\w+)\s*=\s*(?:(?:struct|class)\s+)?(?P<name>[\w:\s]+);",
    r"\btypedef\s+(?:(?:struct|class)\s+)?(?P<name>[\w:\s]+?)\s+(?P<alias>\w+)\s*;",
)
_MACRO_ALIAS = r"(?m)^[ \t]*#[ \t]*define[ \t]+(?P<alias>\w+)[ \t]+(?P<name>[\w:]+)[ \t]*(?:$|/[/*])"
_TOKEN = re.compile(r"\w+|::|->|\S")
_CLOSERS = {"(": ")", "{": "}", "[": "]", "<": ">"}

#: The tokens of each parameter of a function.
Parameters = tuple[tuple[str, ...], ...]


class Definition(NamedTuple):
    """A function with a body."""

    #: The enclosing namespaces, the qualifiers and the name.
    qualified_name: tuple[str, ...]
    parameters: Parameters
    #: Where the name starts in the text.
    offset: int
    #: It is static, or in an unnamed namespace, so that no other file can call it.
    is_private: bool


def definitions(text: str) -> Iterator[Definition]:
    """Yields every name that stands before a parameter list and a body. Declarations and calls have no body."""
    code = _IMPL_MACRO.sub(_IMPL_MACRO_EXPANSION, only_code(text))
    matches = list(_TOKEN.finditer(code))
    tokens = [match.group() for match in matches]
    #: For each open brace, the namespaces that it opens.
    scopes: list[list[str]] = []
    #: For each open brace, whether it is that of an unnamed namespace.
    unnamed: list[bool] = []
    is_static = False
    index = 0
    while index < len(tokens):
        token = tokens[index]
        following = index + 1
        is_static = token == "static" or (is_static and token not in (";", "{", "}"))
        if token == "{":
            scopes.append(namespaces_opened(tokens, index))
            unnamed.append(tokens[index - 1] == "namespace")
        elif token == "}" and scopes:
            scopes.pop()
            unnamed.pop()
        elif token == "(" and index > 0 and tokens[index - 1].isidentifier():
            parameters, following = _parameters(tokens, index)
            if _has_body(tokens, following):
                namespaces = [namespace for scope in scopes for namespace in scope]
                qualified_name = (*namespaces, *_name_before(tokens, index))
                yield Definition(qualified_name, parameters, matches[index - 1].start(), is_static or any(unnamed))
        index = following


def aliases(text: str) -> dict[str, str]:
    """Returns each alias that the text declares, with the last part of the name that it stands for."""
    code = only_code(text)
    matches = [match for pattern in _ALIASES for match in re.finditer(pattern, code)]
    matches += re.finditer(_MACRO_ALIAS, text)
    return {match["alias"]: match["name"].rpartition("::")[2].strip() for match in matches}


def directives(text: str) -> Iterator[re.Match[str]]:
    return (match for match in _NOT_CODE.finditer(text) if match["directive"])


def only_code(text: str, *, with_strings: bool = False) -> str:
    """Returns `text` with blanks in place of comments, literals, directives and `#if 0` blocks."""
    pieces = []
    #: For each open conditional, whether the present branch is known to be left out.
    left_out: list[bool] = []
    end = 0
    for match in _NOT_CODE.finditer(text):
        code = text[end : match.start()]
        pieces.append(_blanked(code) if any(left_out) else code)
        is_kept = with_strings and match["string"] and not any(left_out)
        pieces.append(match.group() if is_kept else _blanked(match.group()))
        end = match.end()
        if match["directive"]:
            _follow_conditional(match["directive"], left_out)
    pieces.append(text[end:])
    return "".join(pieces)


def _blanked(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _follow_conditional(directive: str, left_out: list[bool]) -> None:
    """Updates `left_out` if the directive ends a branch of a conditional, starts one, or does both."""
    conditional = _CONDITIONAL.match(directive)
    if conditional is None:
        return
    word = conditional["word"]
    if left_out and not word.startswith("if"):
        left_out.pop()
    if word != "endif":
        left_out.append(word in ("if", "elif") and conditional["condition"] in ("0", "false"))


def namespaces_opened(tokens: list[str], brace: int) -> list[str]:
    """Returns `a` and `b` for the brace of `namespace a::b {`, and nothing for any other brace."""
    if brace == 0:
        return []
    names = _name_before(tokens, brace)
    # The names and the `::` between them take one token less than twice their number.
    keyword = brace - 2 * len(names)
    if keyword >= 0 and tokens[keyword] == "namespace":
        return names
    return []


def _name_before(tokens: list[str], end: int) -> list[str]:
    """Returns the parts of the `a::b::c` that ends just before `tokens[end]`."""
    start = end - 1
    while start >= 2 and tokens[start - 1] == "::" and tokens[start - 2].isidentifier():
        start -= 2
    return tokens[start:end:2]


def _parameters(tokens: list[str], start: int) -> tuple[Parameters, int]:
    """Returns the parameters after the parenthesis at `start`, and the index after the one that closes it."""
    parameters: list[list[str]] = [[]]
    awaited_closers = [")"]
    for index in range(start + 1, len(tokens)):
        token = tokens[index]
        if token in _CLOSERS:
            awaited_closers.append(_CLOSERS[token])
        elif token == ")":
            # A `<` that is still open was a comparison.
            while awaited_closers[-1] != ")":
                awaited_closers.pop()
            awaited_closers.pop()
        elif token == awaited_closers[-1]:
            awaited_closers.pop()
        if not awaited_closers:
            return tuple(tuple(words) for words in parameters if words not in ([], ["void"])), index + 1
        if token == "," and len(awaited_closers) == 1:
            parameters.append([])
        else:
            parameters[-1].append(token)
    return (), len(tokens)


def _has_body(tokens: list[str], index: int) -> bool:
    """Returns whether a body follows the parameter list that ends just before `tokens[index]`."""
    if index < len(tokens) and tokens[index] == "->":
        while index < len(tokens) and tokens[index] not in ("{", ";"):
            index += 1
    while index < len(tokens) and tokens[index] in ("const", "noexcept", "try"):
        index += 1
    return index < len(tokens) and tokens[index] == "{"
