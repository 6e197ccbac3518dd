"""The syntax of schemas. Spacing is free, as it is for torch's run-time parser; schema_rules.py judges the meaning."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ..base.diagnostics import Place, Problems
from ..base.limits import MAX_NAME_CHARACTERS, MAX_SCHEMA_CHARACTERS
from ..syntax.nodes import Scalar
from . import literals
from .names import IDENTIFIER, OperatorName
from .schema import Alias, Argument, Schema, type_named

_ITEM = re.compile(rf"""(?:[^,()\[\]'"]++|\([^()]*+\)|\[[^\[\]()]*+\]|{literals.STRING})*+""", re.S)
_TYPE = re.compile(
    r"(?P<base>[A-Za-z_][\w.]*+)\s*+(?:(?P<bang>!)|\((?P<alias>[^()]*+)\))?(?P<shape>(?:\s*+(?:\?|\[\s*+\d*+\s*+\]))*+)",
    re.A,
)
_ALIAS = re.compile(r"(\w+(?:\|\w+)*)(!?)(?:->(\*|\w+(?:\|\w+)*))?", re.A)
_WRONG_SHAPES = (
    (re.compile(r"\?\?"), "'?' is repeated"),
    (re.compile(r"\[0|\d{5}"), "a list's size must be from 1 to 9999"),
    (re.compile(r"\d\]\??\["), "only the outermost list can have a size"),
    (re.compile(r"(?:\[[^[]*+){5}"), "lists are nested deeper than the limit of 4"),
)
_FOREIGN = re.compile(rf"{literals.STRING}|([^\t\n -~])", re.S)
_ARROW = re.compile(r"\s*->\s*")
_FORM = "write name(Type argument, ...) -> Type"


class _Mistake(Exception):
    def __init__(self, message: str, offset: int, width: int = 1, fix: str = "") -> None:
        self.message, self.offset, self.width, self.fix = message, offset, width, fix


class Written(NamedTuple):
    """A schema with the text that it was read from, to find the place of each part."""

    namespace: str
    schema: Schema
    source: Scalar
    #: Where each of `schema.arguments + schema.returns` starts and ends in the source. Empty for a generated schema.
    spans: list[tuple[int, int]]

    @property
    def place(self) -> Place:
        """That of the operator's name."""
        if not self.spans and "(" not in self.source.text:
            return self.source.place
        name = self.source.text.partition("(")[0]
        return self.source.at(len(name) - len(name.lstrip()), len(name.strip()))

    def at(self, argument: Argument, part: str = "") -> Place:
        """The place of an argument or return, or of its "type", "name" or "default"."""
        members = self.schema.arguments + self.schema.returns
        if not self.spans:
            return self.place
        # Equal arguments are one object. Where one is repeated, the mistake is the repeat.
        start, end = self.spans[len(members) - 1 - members[::-1].index(argument)]
        declared, equals, default = self.source.text[start:end].partition("=")
        if part == "type":
            return self.source.at(start, len(argument.type.base))
        if part == "name" and argument.name:
            return self.source.at(start + declared.rfind(argument.name), len(argument.name))
        if part == "default" and equals:
            return self.source.at(end - len(default.lstrip()), len(default.lstrip()))
        return self.source.at(start, end - start)


def _alias(text: str, offset: int) -> Alias:
    found = _ALIAS.fullmatch(re.sub(r"\s*([|!]|->)\s*", r"\1", text.strip()))
    names = re.findall(r"\w+", text)
    if not found or not all(IDENTIFIER.fullmatch(name) for name in names):
        raise _Mistake(f"cannot read the alias annotation '({text})'", offset, len(text), "write (a), (a!) or (a -> *)")
    alias = Alias(tuple(found[1].split("|")), bool(found[2]), tuple(found[3].split("|")) if found[3] else ())
    if len(alias.sets) > 1 and alias.writes:
        raise _Mistake("an alias set that is written to must have one member", offset, len(text))
    if len(alias.sets) > 1 and len(alias.after) > 1:
        raise _Mistake("only one side of '->' may name several alias sets", offset, len(text))
    return alias


def _default(text: str, offset: int) -> str:
    default = literals.canonical(text.strip())
    if not default:
        raise _Mistake("the default after '=' is empty", offset - 1, 1, "give a value, or remove the '='")
    if default[0] in "'\"":
        try:
            literals.string_value(default)
        except ValueError as escape:
            raise _Mistake(
                f"unknown escape '{escape}' in a string default", offset, len(text), "double the backslash"
            ) from None
    return default


@lru_cache(maxsize=20_000)
def _member(text: str, is_return: bool) -> Argument:
    """One argument or return. Most occur many times, and parsing each once also shares their C++ spellings."""
    found = _TYPE.match(text)
    if not found:
        raise _Mistake(f"expected a type, but found '{text[:40]}'" if text else "expected a type here", 0, len(text))
    base, shape = found["base"], "".join(found["shape"].split())
    for pattern, problem in _WRONG_SHAPES if shape else ():
        if pattern.search(shape):
            raise _Mistake(f"invalid type '{base}{shape[:40]}': {problem}", 0, found.end())
    declared, equals, default = text[found.end() :].partition("=")
    name, at = declared.strip(), found.end() + len(declared) - len(declared.lstrip())
    if name[:1] in ("!", "("):
        raise _Mistake("an alias annotation stands right after 'Tensor'", at, 1, "write Tensor(a!)[] or Tensor(a!)?")
    if not name and not is_return:
        raise _Mistake(f"the argument '{text[:40]}' needs both a type and a name", 0, len(text), "write 'Type name'")
    if name and not IDENTIFIER.fullmatch(name):
        fix = "is a comma missing?" if " " in name else "use letters, digits and '_', and no digit first"
        raise _Mistake(f"the name '{name[:60]}' is not an identifier", at, len(name), fix)
    if equals and is_return:
        raise _Mistake("a return cannot have a default", found.end() + len(declared))
    alias = Alias((f"${name}{'$' * is_return}",), True) if found["bang"] else None
    if found["alias"] is not None:
        alias = _alias(found["alias"], found.start("alias"))
    value = _default(default, len(text) - len(default)) if equals else None
    return Argument(name, type_named(base + shape), value, alias)


def _items(text: str, at: int) -> tuple[list[tuple[int, int]], int]:
    """The comma-separated spans from `at` on, and where they stop."""
    spans = []
    while True:
        item = _ITEM.match(text, at)
        assert item is not None
        part = item[0]
        start = at + len(part) - len(part.lstrip())
        spans.append((start, max(start, at + len(part.rstrip()))))
        at = item.end()
        if text[at : at + 1] != ",":
            return ([] if spans == [(start, start)] else spans), at
        at += 1


def _read(text: str, span: tuple[int, int], is_return: bool = False) -> Argument:
    try:
        return _member(text[span[0] : span[1]], is_return)
    except _Mistake as mistake:
        mistake.offset += span[0]
        raise


def _close(text: str, at: int) -> int:
    found = text[at : at + 1]
    if found == ")":
        return at + 1
    if found and found in "'\"[(":
        raise _Mistake(f"this {'bracket' if found in '[(' else 'string'} is not closed", at)
    if not found and "->" in text:
        at = len(text[: text.rfind("->")].rstrip())
    raise _Mistake(f"unexpected '{found}'" if found else "a closing ')' is missing", min(at, len(text) - 1), 1, _FORM)


def _name(text: str) -> tuple[str, OperatorName]:
    start, written = len(text) - len(text.lstrip()), text.strip()
    *spaces, last = (part.strip() for part in written.split("::"))
    if len(spaces) > 1:
        raise _Mistake("an operator has at most one namespace", start, len(written), "write namespace::name")
    parts = [part.strip() for part in last.split(".", 1)]
    if not parts[0]:
        raise _Mistake("the operator's name is empty", start, len(written), _FORM)
    for part in (*spaces, *parts):
        if not IDENTIFIER.fullmatch(part):
            fix = "use letters, digits and '_', and no digit first"
            raise _Mistake(f"'{part[:60]}' in the operator's name is not an identifier", start, len(written), fix)
    if len(written) > MAX_NAME_CHARACTERS:
        raise _Mistake(f"the name is longer than the limit of {MAX_NAME_CHARACTERS} characters", start, len(written))
    return "".join(spaces), OperatorName.parse(".".join(parts))


def _schema(source: Scalar) -> Written:
    text = source.text.rstrip(" \t\n")
    if len(text) > MAX_SCHEMA_CHARACTERS:
        raise _Mistake(f"the schema is longer than the limit of {MAX_SCHEMA_CHARACTERS:,} characters", 0)
    for found in () if text.isascii() and text.isprintable() else _FOREIGN.finditer(text):
        if found[1]:
            message = f"the character U+{ord(found[1]):04X} can stand only in a string default"
            raise _Mistake(message, found.start(), 1, "use plain ASCII spaces, quotes and names")
    if "(" not in text:
        raise _Mistake(f"'func' must be a string that holds a schema, but is '{text[:60]}'", 0, len(text), _FORM)
    namespace, name = _name(text.partition("(")[0])
    items, at = _items(text, text.index("(") + 1)
    at = _close(text, at)
    positional: list[Argument] = []
    keywords: list[Argument] = []
    outs: list[Argument] = []
    spans, star = [], None
    for span in items:
        if text[span[0] : span[1]] == "*":
            if star is not None:
                raise _Mistake("'*' may stand only once", span[0], 1, "remove it")
            star = span[0]
            continue
        argument = _read(text, span)
        if outs and not argument.writes:
            message = f"'{argument.name}' is not mutable, and cannot follow the out argument '{outs[0].name}'"
            raise _Mistake(message, span[0], span[1] - span[0], "put the out arguments last")
        (positional if star is None else outs if argument.writes else keywords).append(argument)
        spans.append(span)
    if star is not None and not keywords and not outs:
        raise _Mistake("'*' needs an argument after it", star, 1, "remove it")
    arrow = _ARROW.match(text, at)
    if not arrow or arrow.end() == len(text):
        raise _Mistake("expected '->' and the returns", min(at, len(text) - 1), 1, "write '-> ()' to return nothing")
    if text[arrow.end()] == "(":
        items, at = _items(text, arrow.end() + 1)
        at = _close(text, at)
    else:
        items, at = _items(text, arrow.end())
        if len(items) > 1:
            raise _Mistake("several returns stand in parentheses", arrow.end(), len(text) - arrow.end())
    if at < len(text):
        raise _Mistake(f"unexpected '{text[at:].strip()[:40]}' after the returns", at, len(text) - at)
    returns = tuple([_read(text, span, True) for span in items])
    return Written(namespace, Schema(name, (*positional,), (*keywords,), (*outs,), returns), source, spans + items)


def _report(mistake: _Mistake, source: Scalar, problems: Problems) -> None:
    fix = mistake.fix
    if source.plain and "string is not closed" in mistake.message:
        fix = "close it; if it holds ' #', put the whole schema in YAML quotes"
    problems.error(mistake.message, source.at(mistake.offset, mistake.width), fix)


def parse_schema(source: Scalar, problems: Problems) -> Written | None:
    try:
        return _schema(source)
    except _Mistake as mistake:
        _report(mistake, source, problems)
        return None


def parse_arguments(source: Scalar, start: int, problems: Problems) -> list[Argument]:
    """`Type name, Type name`, from `start` to the end."""
    try:
        spans, end = _items(source.text, start)
        if end < len(source.text) or not spans or end > MAX_SCHEMA_CHARACTERS:
            raise _Mistake("expected 'Type name, Type name, ...'", start, len(source.text) - start)
        return [_read(source.text, span) for span in spans]
    except _Mistake as mistake:
        _report(mistake, source, problems)
        return []


def parse_name(source: Scalar, problems: Problems) -> tuple[str, OperatorName] | None:
    """`[namespace::]base[.overload]`."""
    try:
        return _name(source.text)
    except _Mistake as mistake:
        _report(mistake, source, problems)
        return None
