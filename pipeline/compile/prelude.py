"""Decides which sources can take a prelude.

A prelude is a header with the includes that nearly every source begins with. It is precompiled, and put before the
source's first line, which saves the source those includes.
"""

import re
from typing import NamedTuple

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)[ \t]*(\S*)", re.MULTILINE)
#: This macro only makes some includes an error, so the prelude need not see it.
_HARMLESS_MACROS = ("TORCH_ASSERT_ONLY_METHOD_OPERATORS",)
#: Each of these headers declares all of ATen's operators.
_UMBRELLA_HEADERS = ("ATen/ATen.h", "torch/all.h", "torch/extension.h", "torch/torch.h", "torch/types.h")
#: A source that includes a header with one of these prefixes must not have ATen's headers put before it.
_INCOMPATIBLE_HEADERS = ("torch/csrc/stable/", "torch/headeronly/", "Python.h")


class _Directive(NamedTuple):
    """A preprocessor line, such as `#include <vector>` or `#define NDEBUG`."""

    keyword: str
    #: The first word after the keyword. A header's name has its quotes or angle brackets.
    operand: str


def _directives(source_text: str) -> list[_Directive]:
    code = _COMMENT.sub("", source_text)
    return [_Directive(keyword, operand) for keyword, operand in _DIRECTIVE.findall(code)]


def can_take_prelude(source_text: str) -> bool:
    """Returns whether the source includes some header, and means the same with a prelude before it."""
    has_include = False
    has_changed_preprocessor = False
    for keyword, operand in _directives(source_text):
        if keyword in ("define", "undef", "pragma") and operand not in _HARMLESS_MACROS:
            has_changed_preprocessor = True
        elif keyword == "include":
            # An earlier macro or pragma may be meant for this header, which the prelude would include before it.
            if has_changed_preprocessor or operand[1:].startswith(_INCOMPATIBLE_HEADERS):
                return False
            has_include = True
    return has_include


def includes_all_operators(source_text: str) -> bool:
    """Returns whether the source itself includes a header that declares all of ATen's operators."""
    headers = [operand[1:-1] for keyword, operand in _directives(source_text) if keyword == "include"]
    return any(header in _UMBRELLA_HEADERS for header in headers)
