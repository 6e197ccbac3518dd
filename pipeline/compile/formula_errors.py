"""Leads from what the compiler or the linker says of generated code back to a formula in the YAML."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, Place
from ..base.forms import Role
from ..base.wording import counted
from ..model.registration import IndexedFamily
from ..products.autograd.nodes import reverse_code
from ..syntax.cpp_expression import Expression
from .generated import GeneratedCode, Section
from .library import symbol_name

#: For the functions that generated code calls and the wheel hides: their namespace, and the checkout's file for them.
_HIDDEN = {
    "torch::autograd::generated::details::": "torch/csrc/autograd/FunctionsManual.cpp",
    "at::functionalization::FunctionalInverses::": "aten/src/ATen/FunctionalInverses.cpp",
}


class _Pasted(NamedTuple):
    """A formula, and the text under which it stands in generated code."""

    expression: Expression
    code: str


def _pasted_formulas(family: IndexedFamily) -> Iterator[_Pasted]:
    if family.autograd is None:
        return
    for derivative in family.autograd.derivatives:
        formulas, node = derivative.formulas, derivative.node
        if formulas is None:
            continue
        expressions = [formula.expression for formula in (*formulas.forward, *formulas.reverse)]
        for expression in filter(None, [*expressions, formulas.condition]):
            yield _Pasted(expression, expression.text)
        if node is not None:
            for gradient in node.gradients:
                yield _Pasted(gradient.formula.expression, reverse_code(gradient, node))


def place_in_formula(line: str, column: int, family: IndexedFamily) -> Place | None:
    """Returns the place in the YAML of a column of a generated line, or None if the line holds no formula."""
    candidates = [each for each in _pasted_formulas(family) if f"({each.code})" in line or f", {each.code});" in line]
    if not candidates:
        return None
    expression, code = max(candidates, key=lambda each: len(each.code))
    offset = column - 1 - line.rindex(f"{code})")
    if 0 <= offset < len(code):
        # Saved properties have other names in the code, so the token is found from whichever end is unchanged.
        for in_text in (offset, offset + len(expression.text) - len(code)):
            for token in expression.tokens:
                if token.offset == in_text and code.startswith(token.text, offset):
                    return expression.place_of(token)
        if (word := re.match(r"\w+", code[offset:])) and (mention := expression.mention(word[0])):
            return expression.place_of(mention)
    return expression.place


class MissingFunctions:
    """Collects the undefined symbols that derivatives need. Those of one of PyTorch's files make one error."""

    def __init__(self, code: GeneratedCode) -> None:
        self._code = code
        self._errors: list[Diagnostic] = []
        self._hidden: dict[str, dict[str, Place | None]] = {}

    def add(self, demangled: str, sections: Iterable[Section]) -> bool:
        """Returns whether the symbol is one for this class to report. `sections` are of the sources that need it."""
        qualified_name = symbol_name(demangled)
        name = qualified_name.partition("<")[0].rpartition("::")[2] if "::" in qualified_name else qualified_name
        place = self._first_mention(name, sections)
        for namespace, file in _HIDDEN.items():
            if namespace in qualified_name:
                self._hidden.setdefault(file, {})[re.split(r"\W", qualified_name.partition(namespace)[2])[0]] = place
                return True
        if place is not None:
            fix = "define it in one of the --sources, or inline in its header"
            self._errors.append(Diagnostic(f"this formula calls '{demangled}', which is not defined", place, fix))
        return place is not None

    def errors(self) -> list[Diagnostic]:
        errors = list(self._errors)
        for file, places in self._hidden.items():
            name, place = min(places.items(), key=lambda item: (item[1] is None, item[1] or Place(""), item[0]))
            others = f" and {counted(len(places) - 1, 'other helper')}" if len(places) > 1 else ""
            message = f"the wheel does not export '{name}'{others}"
            errors.append(Diagnostic(message, place, f"add your checkout's {file} to --sources"))
        return errors

    def _first_mention(self, name: str, sections: Iterable[Section]) -> Place | None:
        for section in sections:
            for unit, fragments in section.fragments_by_unit.items():
                facts = [fragment.fact for fragment in fragments if name in fragment.text]
                is_named = any(fact is not None and fact.role is Role.DERIVATIVE for fact in facts)
                family = self._code.family(unit) if is_named else None
                if family is None:
                    continue
                for expression, _ in _pasted_formulas(family):
                    if mention := expression.mention(name):
                        return expression.place_of(mention)
        return None
