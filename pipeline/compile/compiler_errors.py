"""Leads from the generated lines that a compiler's error names back to the entries in the YAML."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, Place
from ..base.forms import Fragment, Role
from ..link.assemble import first_lines
from ..model.operator import Family, Operator
from ..model.registration import IndexedFamily
from ..targets.unit import Unit
from .generated import GeneratedCode, Section

#: One mistake can give thousands of messages, so only this many of the lines that they name are looked up.
_MOST_LINES = 20
_MOST_ENTRIES = 3


class _Mention(NamedTuple):
    """A line of a generated file that the compiler complains of."""

    file: Path
    line: int
    column: int
    #: The compiler's message with its excerpt of the source.
    message: str


def explain_compiler_error(source: Path, printed: str, code: GeneratedCode) -> list[Diagnostic]:
    """Returns the compiler's error, whole, with the entries that gave the generated lines that it names.

    Each formula that is to blame gets an error of its own after that, where it is seen last.
    """
    related: dict[Place, str] = {}
    in_formulas: dict[tuple[str, int], Diagnostic] = {}
    for mention in _mentions(printed, code.out)[:_MOST_LINES]:
        origin = _origin_of(mention, code)
        if origin is None:
            continue
        if place := _place_in_formula(mention, origin):
            in_formulas.setdefault((place.path, place.line), _formula_error(mention, place, printed))
        elif len(related) < _MOST_ENTRIES and not in_formulas:
            operator, where = _operator_of(origin, mention), f"{mention.file.relative_to(code.out)}:{mention.line}"
            related.setdefault(operator.place, f"{where} was generated from '{operator.label}'")
    whole = Diagnostic(f"{source} did not compile\n{printed.rstrip()}", related=tuple(related.items()))
    return [whole, *in_formulas.values()]


def _mentions(printed: str, out: Path) -> list[_Mention]:
    """Returns each line in the output folder that has an error or a note, once."""
    # The column and the blank keep out the "included from" lines, which say nothing about the failure. The excerpt
    # is the line after the message.
    pattern = rf"^({re.escape(str(out))}/[^:\n]+):(\d+):(\d+): +(?! |warning)(?=(.*\n?.*))"
    mentions: dict[tuple[str, str], _Mention] = {}
    for file, line, column, message in re.findall(pattern, printed, re.MULTILINE):
        mentions.setdefault((file, line), _Mention(Path(file), int(line), int(column), message))
    return list(mentions.values())


class _Origin(NamedTuple):
    """Where a generated line came from."""

    family: IndexedFamily
    fragment: Fragment
    text: str


def _origin_of(mention: _Mention, code: GeneratedCode) -> _Origin | None:
    """Returns None for a line of the frame."""
    for lines, unit, fragment in _placed_fragments(code.sections_of_file(mention.file)):
        if mention.line in lines:
            family = code.family(unit)
            if family is None or not family.operators:
                return None
            return _Origin(family, fragment, fragment.text.split("\n")[mention.line - lines.start])
    return None


def _operator_of(origin: _Origin, mention: _Mention) -> Operator:
    fact = origin.fragment.fact
    for operator in origin.family.operators:
        if fact is not None and (operator.namespace, operator.label) == (fact.namespace, fact.label):
            return operator
    # A fragment without a fact, such as a block of declarations, may serve the whole family.
    return _operator_named_in(mention.message, origin.family)


def _place_in_formula(mention: _Mention, origin: _Origin) -> Place | None:
    fact = origin.fragment.fact
    if fact is None or fact.role is not Role.DERIVATIVE:
        return None
    from .formula_errors import place_in_formula

    return place_in_formula(origin.text, mention.column, origin.family)


def _formula_error(mention: _Mention, place: Place, printed: str) -> Diagnostic:
    """The mention may only say where a template was needed. The error is then the next that the compiler gives."""
    from_mention = printed[printed.index(f"{mention.file}:{mention.line}:{mention.column}: ") :]
    error = re.search(r": error: (.*)", from_mention)
    reason = f": {error[1]}" if error else ""
    fix = "a formula is a C++ expression of the operator's arguments; --headers declares any helper of yours"
    return Diagnostic(f"this formula does not compile{reason}", place, fix)


def _placed_fragments(sections: list[Section]) -> Iterator[tuple[range, Unit, Fragment]]:
    """Yields the fragments of a file, each with the numbers of its lines and with its unit."""
    lines_above = 0
    for section in sections:
        starts = iter(first_lines(section.frame, section.fragments()))
        for unit, fragments in section.fragments_by_unit.items():
            for fragment in fragments:
                start = next(starts)
                if start is not None:
                    first = lines_above + start
                    yield range(first, first + fragment.text.rstrip().count("\n") + 1), unit, fragment
        lines_above += section.content().count(b"\n")


def _operator_named_in(message: str, family: Family) -> Operator:
    """Returns the operator with the longest name or kernel name in a message, or else the family's first."""
    by_name = {}
    for operator in family.operators:
        for key in family.indices:
            kernel = family.kernel(operator, key)
            if kernel is not None:
                by_name[kernel.name] = operator
    for operator in family.operators:
        by_name[operator.name.flat] = operator
    for name in sorted(by_name, key=len, reverse=True):
        # A prefix such as `structured_` may stand before the name.
        if re.search(rf"(?<![A-Za-z0-9]){re.escape(name)}\b", message):
            return by_name[name]
    return family.operators[0]
