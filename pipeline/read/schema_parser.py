"""Parses the text of a schema. Spacing is free, as it is for torch's run-time parser.

This module knows only the syntax: model/schema_rules.py judges the meaning.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..base.diagnostics import Problems
from ..base.limits import MAX_NAME_CHARACTERS, MAX_SCHEMA_CHARACTERS
from ..model import literals
from ..model.located_schema import LocatedSchema, Span
from ..model.names import IDENTIFIER, OperatorName
from ..model.schema import Alias, Argument, Schema, VariadicSchema, annotation
from ..model.schema_types import COMPOUNDS, TUPLE, type_named
from ..syntax.nodes import Scalar

#: Parentheses, with others inside them up to four deep.
_PARENTHESES = r"\((?:[^()]++|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))*+\)"
#: Matches up to the next comma or closing bracket that is outside all brackets and strings.
_ITEM = re.compile(rf"""(?:[^,()\[\]'"]++|{_PARENTHESES}|\[[^\[\]()]*+\]|{literals.STRING})*+""", re.S)
_TYPE = re.compile(
    rf"""(?: (?P<compound>{"|".join(word for word in COMPOUNDS if word != TUPLE)}|) \s*+ (?P<members>{_PARENTHESES})
           | (?P<base>[A-Za-z_][\w.]*+) ) \s*+
        (?: (?P<bang>!) | \((?P<alias>[^()]*+)\) )?
        (?P<shape>(?: \s*+ (?: \? | \[\s*+\d*+\s*+\] ) )*+)
        (?: (?<=\]) \s*+ (?: (?P<list_bang>!) | \((?P<list_alias>[^()]*+)\) ) \s*+ (?P<optional>\??) )?
    """,
    re.A | re.X,
)
_ALIAS = re.compile(r"(?P<sets>\w+(?:\|\w+)*)(?P<bang>!?)(?:->(?P<after>\*|\w+(?:\|\w+)*))?", re.A)
_WRONG_SHAPES = (
    (re.compile(r"\?\?"), "'?' is repeated"),
    (re.compile(r"\[0|\d{5}"), "a list's size must be from 1 to 9999"),
    (re.compile(r"\d\]\??\["), "only the outermost list can have a size"),
    (re.compile(r"(?:\[[^[]*+){5}"), "lists are nested deeper than the limit of 4"),
)
_ARROW = re.compile(r"\s*->\s*")
#: Few schemas need this pattern, so it is compiled on first use.
_STRING_OR_ODD_CHARACTER = rf"(?s){literals.STRING}|(?P<odd>[^\t\n -~])"
_SCHEMA_FIX = "write name(Type argument, ...) -> Type"
_IDENTIFIER_FIX = "use letters, digits and '_', and no digit first"

_Arguments = tuple[Argument, ...]


class _Mistake(Exception):
    """A syntax error at an offset into the text that is being parsed. It ends the parsing of that text."""

    def __init__(self, message: str, offset: int, width: int = 1, fix: str = "") -> None:
        self.message = message
        self.offset = offset
        self.width = width
        self.fix = fix


class _UnclosedString(_Mistake):
    """A string default does not end. YAML may have cut it short, by taking a ` #` in it for a comment."""


def parse_schema(scalar: Scalar, problems: Problems) -> LocatedSchema | None:
    """Returns the schema in a YAML string, or None after reporting its first syntax error."""
    try:
        return _schema(scalar)
    except _Mistake as mistake:
        _report(mistake, scalar, problems)
        return None


def parse_arguments(scalar: Scalar, start: int, problems: Problems) -> list[Argument]:
    """Returns the arguments in `Type name, Type name`, from `start` to the end. After an error there are none."""
    text = scalar.text
    try:
        spans, end = _items(text, start)
        if not spans or end < len(text) or end > MAX_SCHEMA_CHARACTERS:
            raise _Mistake("expected 'Type name, Type name, ...'", start, len(text) - start)
        return [_member_at(text, span, is_return=False) for span in spans]
    except _Mistake as mistake:
        _report(mistake, scalar, problems)
        return []


def parse_name(scalar: Scalar, problems: Problems) -> tuple[str, OperatorName] | None:
    """Returns the namespace and the name in `[namespace::]base[.overload]`, or None after an error."""
    try:
        return _name(scalar.text)
    except _Mistake as mistake:
        _report(mistake, scalar, problems)
        return None


def _report(mistake: _Mistake, scalar: Scalar, problems: Problems) -> None:
    fix = mistake.fix
    if isinstance(mistake, _UnclosedString) and scalar.plain:
        fix = "close it; if it holds ' #', put the whole schema in YAML quotes"
    problems.error(mistake.message, scalar.at(mistake.offset, mistake.width), fix)


def _schema(scalar: Scalar) -> LocatedSchema:
    text = scalar.text.rstrip(" \t\n")
    _check_characters(text)
    opening = text.find("(")
    if opening < 0:
        raise _Mistake(f"'func' must be a string that holds a schema, but is '{text[:60]}'", 0, len(text), _SCHEMA_FIX)
    namespace, name = _name(text[:opening])
    spans, end = _items_in_parentheses(text, opening)
    return_spans = _return_spans(text, end)
    takes_more = bool(spans) and text[slice(*spans[-1])] == "..."
    returns_any = [text[start:stop] for start, stop in return_spans] == ["..."]
    spans, return_spans = spans[:-1] if takes_more else spans, [] if returns_any else return_spans
    positional, keywords, outs = _arguments(text, spans)
    returns = tuple([_member_at(text, span, is_return=True) for span in return_spans])
    schema = Schema(name, positional, keywords, outs, returns)
    if takes_more or returns_any:
        schema = VariadicSchema(schema, takes_more=takes_more, returns_any=returns_any)
    argument_spans = [(start, stop) for start, stop in spans if text[start:stop] != "*"]
    return LocatedSchema(namespace, schema, scalar, argument_spans + return_spans)


def _check_characters(text: str) -> None:
    if len(text) > MAX_SCHEMA_CHARACTERS:
        raise _Mistake(f"the schema is longer than the limit of {MAX_SCHEMA_CHARACTERS:,} characters", 0)
    if text.isascii() and text.isprintable():
        return
    for match in re.finditer(_STRING_OR_ODD_CHARACTER, text):
        if match["odd"]:
            message = f"the character U+{ord(match['odd']):04X} can stand only in a string default"
            raise _Mistake(message, match.start(), 1, "use plain ASCII spaces, quotes and names")


def _leading_space(text: str) -> int:
    return len(text) - len(text.lstrip())


def _name(text: str) -> tuple[str, OperatorName]:
    start = _leading_space(text)
    width = len(text.strip())
    *namespaces, label = [part.strip() for part in text.split("::")]
    if len(namespaces) > 1:
        raise _Mistake("an operator has at most one namespace", start, width, "write namespace::name")
    base_and_overload = [part.strip() for part in label.split(".", 1)]
    if not base_and_overload[0]:
        raise _Mistake("the operator's name is empty", start, width, _SCHEMA_FIX)
    for part in namespaces + base_and_overload:
        if not IDENTIFIER.fullmatch(part):
            raise _Mistake(f"'{part[:60]}' in the operator's name is not an identifier", start, width, _IDENTIFIER_FIX)
    if width > MAX_NAME_CHARACTERS:
        raise _Mistake(f"the name is longer than the limit of {MAX_NAME_CHARACTERS} characters", start, width)
    namespace = namespaces[0] if namespaces else ""
    return namespace, OperatorName.parse(".".join(base_and_overload))


def _items(text: str, index: int) -> tuple[list[Span], int]:
    """Returns the spans of the comma-separated items from `index` on, without their spaces, and where they stop."""
    spans = []
    while True:
        item = _ITEM.match(text, index)
        assert item is not None, "the pattern matches the empty string"
        from_start = item[0].lstrip()
        index = item.end()
        start = index - len(from_start)
        spans.append((start, start + len(from_start.rstrip())))
        if not text.startswith(",", index):
            break
        index += 1
    is_empty_list = len(spans) == 1 and not from_start
    return ([] if is_empty_list else spans), index


def _items_in_parentheses(text: str, opening: int) -> tuple[list[Span], int]:
    """Returns the spans of the items after the parenthesis at `opening`, and the index after the closing one."""
    spans, index = _items(text, opening + 1)
    if index == len(text):
        # The parenthesis most likely belongs before the arrow.
        if "->" in text:
            index = len(text[: text.rfind("->")].rstrip())
        raise _Mistake("a closing ')' is missing", min(index, len(text) - 1), 1, _SCHEMA_FIX)
    character = text[index]
    if character in "'\"":
        raise _UnclosedString("this string is not closed", index)
    if character in "[(":
        raise _Mistake("this bracket is not closed", index)
    if character != ")":
        raise _Mistake(f"unexpected '{character}'", index, 1, _SCHEMA_FIX)
    return spans, index + 1


def _arguments(text: str, spans: list[Span]) -> tuple[_Arguments, _Arguments, _Arguments]:
    """Returns the positional, keyword and out arguments."""
    positional = []
    keywords = []
    outs: list[Argument] = []
    star = None
    for span in spans:
        start, end = span
        if text[start:end] == "*":
            if star is not None:
                raise _Mistake("'*' may stand only once", start, 1, "remove it")
            star = start
            continue
        argument = _member_at(text, span, is_return=False)
        if star is None:
            positional.append(argument)
        elif argument.writes:
            outs.append(argument)
        else:
            keywords += [*outs, argument]
            outs = []
    if star is not None and not keywords and not outs:
        raise _Mistake("'*' needs an argument after it", star, 1, "remove it")
    return tuple(positional), tuple(keywords), tuple(outs)


def _return_spans(text: str, index: int) -> list[Span]:
    """Returns the spans of the returns, which follow an arrow at `index` and end the text."""
    arrow = _ARROW.match(text, index)
    if not arrow or arrow.end() == len(text):
        raise _Mistake("expected '->' and the returns", min(index, len(text) - 1), 1, "write '-> ()' to return nothing")
    start = arrow.end()
    if text[start] == "(":
        spans, end = _items_in_parentheses(text, start)
    else:
        spans, end = _items(text, start)
        if len(spans) > 1:
            raise _Mistake("several returns stand in parentheses", start, len(text) - start)
    if end < len(text):
        raise _Mistake(f"unexpected '{text[end:].strip()[:40]}' after the returns", end, len(text) - end)
    return spans


def _member_at(text: str, span: Span, *, is_return: bool) -> Argument:
    start, end = span
    try:
        return _member(text[start:end], is_return)
    except _Mistake as mistake:
        mistake.offset += start
        raise


@lru_cache(maxsize=20_000)
def _member(text: str, is_return: bool) -> Argument:
    """Parses one argument or return. Most occur many times, and parsing each once also shares their C++ spellings."""
    type = _TYPE.match(text)
    if not type:
        message = f"expected a type, but found '{text[:40]}'" if text else "expected a type here"
        raise _Mistake(message, 0, len(text))
    type_text = _type_text(type)
    padded_name, equals, default_text = text[type.end() :].partition("=")
    name = _member_name(padded_name, type.end())
    if not name and not is_return:
        raise _Mistake(f"the argument '{text[:40]}' needs both a type and a name", 0, len(text), "write 'Type name'")
    if equals and is_return:
        raise _Mistake("a return cannot have a default", type.end() + len(padded_name))

    alias = _annotation_in(type, "", name, is_return)
    if alias and type["members"]:
        raise _Mistake("a type with members cannot have an alias annotation", type.end("members"), 1, "remove it")
    spelling = ""
    if of_list := _annotation_in(type, "list_", name, is_return):
        base = type_named(type_text).base
        spelling = base + annotation(alias) + "".join(type["shape"].split()) + annotation(of_list) + type["optional"]
        alias = alias if alias and alias.writes else of_list
    default = _default(default_text, len(text) - len(default_text)) if equals else None
    return Argument(name, type_named(type_text), default, alias, spelling=spelling)


def _annotation_in(type: re.Match[str], prefix: str, owner: str, is_return: bool) -> Alias | None:
    if type[f"{prefix}bang"]:
        return Alias.unnamed(owner, is_return=is_return)
    text = type[f"{prefix}alias"]
    return None if text is None else _alias(text, type.start(f"{prefix}alias"))


def _type_text(type: re.Match[str]) -> str:
    """Returns the canonical spelling of a type, without its alias annotation."""
    base = type["base"] or f"{type['compound']}({', '.join(_member_types(type))})"
    shape = "".join(type["shape"].split()) + (type["optional"] or "")
    if not shape:
        return base
    for pattern, problem in _WRONG_SHAPES:
        if pattern.search(shape):
            raise _Mistake(f"invalid type '{base}{shape[:40]}': {problem}", 0, type.end())
    return base + shape


def _member_types(compound: re.Match[str]) -> Iterator[str]:
    """Yields the canonical spelling of each type in the parentheses of `Dict(str, int)` or `(Tensor, int)`."""
    text = compound.string
    for start, end in _items_in_parentheses(text, compound.start("members"))[0]:
        type = _TYPE.fullmatch(text, start, end)
        if not type or type["bang"] or type["alias"] or type["optional"] is not None:
            raise _Mistake("expected a type here, with no name and no alias annotation", start, end - start)
        yield _type_text(type)


def _member_name(text: str, offset: int) -> str:
    name = text.strip()
    offset += _leading_space(text)
    if name.startswith(("!", "(")):
        fix = "write Tensor(a!)[] or Tensor(a!)?"
        raise _Mistake("an alias annotation stands right after 'Tensor'", offset, 1, fix)
    if name and not IDENTIFIER.fullmatch(name):
        fix = "is a comma missing?" if " " in name else _IDENTIFIER_FIX
        raise _Mistake(f"the name '{name[:60]}' is not an identifier", offset, len(name), fix)
    return name


def _alias(text: str, offset: int) -> Alias:
    without_spaces = re.sub(r"\s*([|!]|->)\s*", r"\1", text.strip())
    match = _ALIAS.fullmatch(without_spaces)
    if not match or not all(IDENTIFIER.fullmatch(name) for name in re.findall(r"\w+", text)):
        raise _Mistake(f"cannot read the alias annotation '({text})'", offset, len(text), "write (a), (a!) or (a -> *)")
    after = tuple(match["after"].split("|")) if match["after"] else ()
    alias = Alias(tuple(match["sets"].split("|")), writes=match["bang"] == "!", after=after)
    if len(alias.sets) > 1 and alias.writes:
        raise _Mistake("an alias set that is written to must have one member", offset, len(text))
    if len(alias.sets) > 1 and len(alias.after) > 1:
        raise _Mistake("only one side of '->' may name several alias sets", offset, len(text))
    return alias


def _default(text: str, offset: int) -> str:
    default = literals.canonical(text.strip())
    if not default:
        raise _Mistake("the default after '=' is empty", offset - 1, 1, "give a value, or remove the '='")
    if default.startswith(("'", '"')):
        try:
            literals.string_value(default)
        except ValueError as escape:
            message = f"unknown escape '{escape}' in a string default"
            raise _Mistake(message, offset, len(text), "double the backslash") from None
    return default
