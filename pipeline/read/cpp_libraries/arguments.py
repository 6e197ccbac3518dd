"""Reads the arguments of `m.def` and `m.impl`. Each function returns None for what it cannot read."""

import ast
import re

from .blocks import Tokens, bracketed, spelling, split

_QUALIFIED_NAME = re.compile(r"(?:::)?(?:[A-Za-z_]\w*::)*[A-Za-z_]\w*")
_RAW_STRING = re.compile(r'R"([^(]*)\((?P<text>.*)\)\1"', re.S)
_KEY = re.compile(r"(?:::)?(?:at|c10|torch)::k(\w+)|(?:\w*::)*(?:DispatchKey|DeviceType)::(\w+)")
_TAG = re.compile(r"(?:\w*::)*Tag::(\w+)")
_AROUND_STRINGS = ("TORCH_SELECTIVE_SCHEMA", "TORCH_SELECTIVE_NAME", "torch::schema")
_AROUND_FUNCTIONS = ("TORCH_FN", "TORCH_BOX")


def arguments_of(tokens: Tokens, *functions: str) -> list[Tokens] | None:
    """Returns the arguments, if the tokens are one call of one of these functions or macros."""
    opening = next((position for position, token in enumerate(tokens) if token.text == "("), 0)
    inside, rest = bracketed(tokens[opening:], "(")
    if inside is None or rest or spelling(tokens[:opening]).removeprefix("::") not in functions:
        return None
    return split(inside, ",")


def _without(tokens: Tokens, wrappers: tuple[str, ...]) -> Tokens:
    while (arguments := arguments_of(tokens, *wrappers)) and len(arguments) == 1:
        tokens = arguments[0]
    return tokens


def text_of(tokens: Tokens) -> str | None:
    """Returns the value of string literals that stand side by side."""
    text = ""
    for token in _without(tokens, _AROUND_STRINGS):
        if raw := _RAW_STRING.fullmatch(token.text):
            text += raw["text"]
        elif re.fullmatch(r'"(?:[^\\]|\\[\\"\'nt\n])*"', token.text):
            # Python reads these escapes as C++ does.
            text += ast.literal_eval(token.text)
        else:
            return None
    return text


def function_of(tokens: Tokens) -> str | None:
    """Returns a function's name as it is written."""
    name = spelling(_without(tokens, _AROUND_FUNCTIONS)).removeprefix("&")
    return name if _QUALIFIED_NAME.fullmatch(name) else None


def key_of(tokens: Tokens) -> str | None:
    match = _KEY.fullmatch(spelling(tokens))
    return (match[1] or match[2]) if match else None


def tags_of(tokens: Tokens) -> list[str] | None:
    inside, rest = bracketed(tokens, "{")
    if inside is None or rest:
        return None
    matches = [_TAG.fullmatch(spelling(item)) for item in split(inside, ",")]
    return [match[1] for match in matches if match] if all(matches) else None
