"""Leads from the generated lines that a compiler's error names back to the entries in the YAML."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, Place
from ..base.forms import Fragment
from ..link.assemble import first_lines
from ..model.operator import Family, Operator
from ..targets.unit import Unit
from .generated import GeneratedCode, Section

#: One mistake can give thousands of messages, so only this many of the lines that they name are looked up.
_MOST_LINES = 20
_MOST_ENTRIES = 3


class _Mention(NamedTuple):
    """A line of a generated file that the compiler complains of."""

    file: Path
    line: int
    #: The compiler's message with its excerpt of the source.
    message: str


def explain_compiler_error(source: Path, printed: str, code: GeneratedCode) -> Diagnostic:
    """Returns the compiler's error, whole, with the entries that gave the generated lines that it names."""
    related: dict[Place, str] = {}
    for mention in _mentions(printed, code.out)[:_MOST_LINES]:
        operator = _operator_at(mention, code)
        if operator is not None:
            where = f"{mention.file.relative_to(code.out)}:{mention.line}"
            related.setdefault(operator.place, f"{where} was generated from '{operator.label}'")
        if len(related) == _MOST_ENTRIES:
            break
    return Diagnostic(f"{source} did not compile\n{printed.rstrip()}", related=tuple(related.items()))


def _mentions(printed: str, out: Path) -> list[_Mention]:
    """Returns each line in the output folder that has an error or a note, once."""
    # The column and the blank keep out the "included from" lines, which say nothing about the failure. The excerpt
    # is the line after the message.
    pattern = rf"^({re.escape(str(out))}/[^:\n]+):(\d+):\d+: +(?! |warning)(?=(.*\n?.*))"
    mentions: dict[tuple[str, str], _Mention] = {}
    for file, line, message in re.findall(pattern, printed, re.MULTILINE):
        mentions.setdefault((file, line), _Mention(Path(file), int(line), message))
    return list(mentions.values())


def _operator_at(mention: _Mention, code: GeneratedCode) -> Operator | None:
    """Returns the operator that a line was generated from, or None for a line of the frame."""
    for lines, unit, fragment in _placed_fragments(code.sections_of_file(mention.file)):
        if mention.line not in lines:
            continue
        family = code.family(unit)
        if family is None or not family.operators:
            return None
        fact = fragment.fact
        for operator in family.operators:
            if fact is not None and (operator.namespace, operator.label) == (fact.namespace, fact.label):
                return operator
        # A fragment without a fact, such as a block of declarations, may serve the whole family.
        return _operator_named_in(mention.message, family)
    return None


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
