"""Divides a generated header into declarations, which matter only to code that names them, and a skeleton.

It reads text, not the generator's records, so it is as right about a header that someone has edited. Whatever it does
not recognise goes into the skeleton, and any change there means compiling.
"""

import re
from typing import NamedTuple

from ..base import digest

#: The kinds of a skeleton's items.
ONCE, INCLUDE, NAMESPACE, TEXT = "once", "include", "namespace", "text"


class Declaration(NamedTuple):
    """A function that is only declared, an inline function, or the struct of an operator or a kernel."""

    #: The class that it is a member of, or "".
    owner: str
    name: str
    #: The digest of its text, and of its place in the skeleton.
    digest: digest.Digest
    #: The identifiers in its text, with spaces between them.
    mentions: str
    first_line: int
    last_line: int
    #: For a kernel, which several headers may declare, a word that is equal only where that is sure to be allowed.
    kernel_form: str


class Header(NamedTuple):
    """A divided header."""

    declarations: list[Declaration]
    #: The kind and the text of each item, in order. A namespace is listed only where it is first opened.
    skeleton: list[tuple[str, str]]
    #: The line at which each item of the kind TEXT starts.
    text_lines: list[int]


def _nested(opening: str, closing: str, depth: int) -> str:
    """Returns a pattern for a pair of brackets with all that is between them."""
    inner = f"|{_nested(opening, closing, depth - 1)}" if depth else ""
    return rf"\{opening}(?:[^{opening}{closing}]++{inner})*+\{closing}"


_PARENTHESES, _BRACES = _nested("(", ")", 6), _nested("{", "}", 12)
_COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|(?<!\w)'(?:[^'\\\n]|\\.)+'""", re.DOTALL)
#: A raw string, or a comment that goes on in the next line, would lead the pattern above astray.
_UNREADABLE = re.compile(r'\bR"|//[^\n]*\\[ \t]*\n|\r')
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_DIRECTIVE = re.compile(r"#(?:[^\n\\]|\\.)*", re.DOTALL)
_INCLUDE = re.compile(r"#include <([^>]+)>\s*")
#: The guard that a library puts round a kernel's declaration, because C++ takes a default argument only once.
_GUARDED = re.compile(r"#ifndef (OPFORGE_\w+)\n#define \1\n(?P<statement>[^#{};]+(?:\{\}[^#{};]*)*;)\n#endif")
_LABEL = re.compile(r"(?:public|protected|private):(?!:)")
_HEAD = re.compile(rf"(?:[^;{{}}()#]++|{_PARENTHESES})*+")
_BODY = re.compile(rf"{_BRACES}(?:\s*;)?")
_NAMESPACE_HEAD = re.compile(r"namespace\s+([\w:]+)\s*")
_CLASS_HEAD = re.compile(r"(?:class|struct)\s+(?:\w+_API\s+)?(\w+)\s*(?::[^:][^{]*)?")
_FUNCTION_HEAD = re.compile(
    rf"(?P<prefix>[\w:<>,=&*\s]*[\w>&*]\s+[&*]*)(?:(?P<owner>\w+)::)?(?P<name>\w+)(?P<parameters>{_PARENTHESES})\s*(?:const\s*)?"
)
#: Without these, a statement that looks like a function's declaration may define a variable.
_PARAMETERS = re.compile(r"\(\s*(?:\)|const\s|[\w:<>, ]+?[\w>][\s&*]+\w+\s*[,)=])")
#: With one of these words a function has an effect without being named, or is none.
_NOT_INERT = re.compile(
    r"\b(?:virtual|override|friend|operator|explicit|extern|using|typedef|return)\b|template\s*<\s*>"
)
#: A macro may expand to anything, such as the number of its line or a name that it pastes together.
_MAY_EXPAND = re.compile(r"\b[A-Z][A-Z0-9_]+\s*\(|\b__[A-Z_]+__\b|\bassert\b|__attribute__|\[\[|#")


def identifiers_in(text: str) -> set[str]:
    return set(_IDENTIFIER.findall(text))


def divide(content: bytes) -> Header:
    text = content.decode(errors="surrogateescape")
    header = None if _UNREADABLE.search(text) else _Divider(text).divide()
    return header or Header([], [(TEXT, text)], [1])


def _blanked(match: re.Match[str]) -> str:
    """Keeps the length and the line breaks. Of a literal it keeps the quotes."""
    blank = re.sub(r"[^\n]", " ", match[0]) if "\n" in match[0] else " " * len(match[0])
    return blank if match[0].startswith("/") else f"{match[0][0]}{blank[2:]}{match[0][0]}"


class _Divider:
    """Goes through a header once, a statement at a time."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._digest = digest.of_text(text)
        #: The same text, at the same positions, without what is in comments and literals.
        self._code = _COMMENT_OR_LITERAL.sub(_blanked, text)
        self._header = Header([], [], [])
        self._namespaces: list[str] = []
        self._classes: list[str] = []
        self._line, self._counted_to = 1, 0
        #: A directive has cut a statement short, so what follows is no whole statement.
        self._is_interrupted = False

    def divide(self) -> Header | None:
        """Returns None if the brackets do not pair up."""
        end: int | None = 0
        start_of_next = re.compile(r"\S")
        while end is not None and (start := start_of_next.search(self._code, end)):
            end = self._take(start.start())
        return None if end is None or self._namespaces or self._classes else self._header

    def _take(self, start: int) -> int | None:
        """Takes what begins at `start`, and returns where it ends."""
        code = self._code
        if guarded := _GUARDED.match(code, start):
            return self._take_statement(
                start, guarded["statement"].removesuffix(";"), guarded.end(), guarded["statement"]
            )
        if directive := _DIRECTIVE.match(code, start):
            if include := _INCLUDE.fullmatch(directive[0]):
                self._header.skeleton.append((INCLUDE, include[1]))
            elif directive[0].rstrip() != "#pragma once" or self._header.skeleton:
                self._add_text(start, directive.end())
            else:
                self._header.skeleton.append((ONCE, ""))
            return directive.end()
        if label := _LABEL.match(code, start):
            return self._add_text(start, label.end())
        if code[start] == "}":
            return self._close(start)

        head = _HEAD.match(code, start)
        assert head is not None
        end, next_character = head.end(), code[head.end() : head.end() + 1]
        if next_character == ";":
            return self._take_statement(start, head[0], end + 1, head[0])
        if next_character == "{":
            return self._open(start, head[0], end)
        if next_character in ("(", ")"):
            return None
        self._is_interrupted = True
        return self._add_text(start, end)

    def _open(self, start: int, head: str, brace: int) -> int | None:
        namespace, class_ = _NAMESPACE_HEAD.fullmatch(head), _CLASS_HEAD.fullmatch(head)
        if namespace and not self._is_interrupted:
            self._namespaces.append(namespace[1])
            item = (NAMESPACE, "::".join(self._namespaces))
            if item not in self._header.skeleton:
                self._header.skeleton.append(item)
            return brace + 1
        if class_ and not self._is_interrupted and not self._is_generated_struct(class_[1]):
            self._add_text(start, brace + 1)
            self._classes.append(class_[1])
            return brace + 1
        body = _BODY.match(self._code, brace)
        return None if body is None else self._take_statement(start, head, body.end(), self._code[start : body.end()])

    def _close(self, brace: int) -> int | None:
        if self._classes:
            self._add_text(brace, brace + 1)
            self._classes.pop()
        elif self._namespaces:
            self._namespaces.pop()
        else:
            return None
        return brace + 1

    def _take_statement(self, start: int, head: str, end: int, statement: str) -> int:
        has_body = len(statement) > len(head) + 1
        declared = None if self._is_interrupted else self._declared_by(head, has_body=has_body)
        self._is_interrupted = False
        if declared is None or _MAY_EXPAND.search(statement) or not self._has_its_lines(start, end):
            return self._add_text(start, end)
        place = f"{len(self._header.text_lines)} {self._scope()} "
        first_line = self._line_of(start)
        declaration = Declaration(
            *declared,
            digest.of_text(place + self._text[start:end]),
            " ".join(sorted(identifiers_in(statement))),
            first_line,
            self._line_of(end),
            self._kernel_form(statement),
        )
        self._header.declarations.append(declaration)
        return end

    def _declared_by(self, head: str, *, has_body: bool) -> tuple[str, str] | None:
        """Returns the owner and the name, if the statement gives no code and changes no type until it is named."""
        owner = self._classes[-1] if self._classes else ""
        if class_ := _CLASS_HEAD.fullmatch(head):
            return (owner, class_[1]) if has_body and self._is_generated_struct(class_[1]) else None
        function = _FUNCTION_HEAD.fullmatch(head)
        if function is None or _NOT_INERT.search(head) or not _PARAMETERS.match(function["parameters"]):
            return None
        prefix, owner = function["prefix"], function["owner"] or owner
        is_inline = bool(self._classes) or prefix.startswith(("inline ", "template <", "template<"))
        is_instantiation = prefix.startswith("template") and not prefix.startswith(("template <", "template<"))
        if (has_body and not is_inline) or is_instantiation or function["name"] == owner:
            return None
        return owner, function["name"]

    def _kernel_form(self, statement: str) -> str:
        """C++ takes a default argument or a struct's definition only once, so those get their header's digest."""
        if not self._scope().endswith("native"):
            return ""
        return self._digest if "=" in statement or "{" in statement else digest.of_text(statement)

    def _is_generated_struct(self, name: str) -> bool:
        """Such a struct has only declarations and constants."""
        return name.startswith("structured_") or self._scope().endswith("::_ops")

    def _has_its_lines(self, start: int, end: int) -> bool:
        before = self._code[self._code.rfind("\n", 0, start) + 1 : start]
        after = self._code[end : self._code.find("\n", end) % (len(self._code) + 1)]
        return not (before + after).strip()

    def _add_text(self, start: int, end: int) -> int:
        self._header.skeleton.append((TEXT, f"{self._scope()} {self._text[start:end]}"))
        self._header.text_lines.append(self._line_of(start))
        return end

    def _scope(self) -> str:
        return "::".join(self._namespaces + self._classes)

    def _line_of(self, position: int) -> int:
        """Positions must be asked for in order."""
        self._line += self._code.count("\n", self._counted_to, position)
        self._counted_to = position
        return self._line
