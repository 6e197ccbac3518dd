"""Gathers the calls of all sources into operators, each with its schema, its tags and its kernels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...base.diagnostics import Place, Problems
from ...model.literals import STRING
from ...profiles.profile import IMPLICIT
from ...syntax.cpp_definitions import definitions
from .arguments import arguments_of, function_of, key_of, tags_of, text_of
from .blocks import KEEP, Call, Source, Tokens, calls_in


@dataclass
class ImportedOperator:
    """What becomes one entry."""

    #: It starts with the namespace.
    schema: str
    tags: list[str] = field(default_factory=list)
    #: The whole name of each key's kernel, from `::` on.
    kernels: dict[str, str] = field(default_factory=dict)


class _Implementation(NamedTuple):
    """One kernel of an operator that may be defined in a later source."""

    operator: str
    key: str
    kernel: str
    place: Place


def import_operators(sources: Sequence[Source], problems: Problems) -> list[ImportedOperator]:
    """Returns the operators in the order of their definitions. All that is left out gets a warning."""
    importer = _Importer(sources, problems)
    for source in sources:
        for call in calls_in(source, problems):
            importer.add(call)
    return importer.finish()


class _Importer:
    """Takes the calls one by one."""

    def __init__(self, sources: Sequence[Source], problems: Problems) -> None:
        self._problems = problems
        self._operators: dict[str, ImportedOperator] = {}
        self._implementations: list[_Implementation] = []
        self._functions = {source: list(definitions(source.text)) for source in sources}

    def add(self, call: Call) -> None:
        method = call.method.text
        if method not in ("def", "impl") or not call.arguments:
            self._leave_out(call, [call.method], f"the YAML has nothing like this '{method}'")
        elif (text := text_of(call.arguments[0])) is None:
            self._leave_out(call, call.arguments[0], "this is no plain string")
        elif method == "def":
            self._define(call, text)
        else:
            self._implement(call, _with_namespace(text.strip(), call), call.arguments[1:])

    def finish(self) -> list[ImportedOperator]:
        warn = self._problems.warning
        for name, key, kernel, place in self._implementations:
            if name not in self._operators:
                warn(f"no schema of '{name}' was imported, and so neither is this kernel", place, KEEP)
            elif self._operators[name].kernels.setdefault(key, kernel) != kernel:
                warn(f"'{name}' has a {key} kernel already, so this one is not imported", place, "keep one of the two")
        return list(self._operators.values())

    def _leave_out(self, call: Call, tokens: Tokens, reason: str, what: str = "the call") -> None:
        self._problems.warning(f"{reason}, so {what} is not imported", call.source.place(tokens[0]), KEEP)

    def _define(self, call: Call, text: str) -> None:
        # Only a string default keeps its white space.
        schema = _with_namespace(re.sub(rf"({STRING})|\s+", lambda match: match[1] or " ", text).strip(), call)
        name, parenthesis, _ = schema.partition("(")
        name = name.strip()
        if not parenthesis:
            self._leave_out(call, call.arguments[0], "torch infers this schema from the function's C++ types")
            return
        if name in self._operators:
            self._leave_out(call, call.arguments[0], f"'{name}' is defined already")
            return
        operator = self._operators[name] = ImportedOperator(schema)
        for argument in call.arguments[1:]:
            if (tags := tags_of(argument)) is not None:
                operator.tags += tags
            elif argument[0].text == "{":
                self._leave_out(call, argument, "this list holds more than the names of tags", "it")
            else:
                self._implement(call, name, [argument])

    def _implement(self, call: Call, operator: str, arguments: list[Tokens]) -> None:
        """`arguments` are the function, with or without a key before it."""
        if len(arguments) == 1:
            arguments = arguments_of(arguments[0], "torch::dispatch") or arguments
        key = key_of(arguments[0]) if len(arguments) == 2 else call.key or IMPLICIT
        function = function_of(arguments[-1]) if len(arguments) in (1, 2) else None
        if key is None or function is None:
            reason = "this is more than a dispatch key and the name of a function"
            self._leave_out(call, arguments[0] if arguments else [call.method], reason, f"this kernel of '{operator}'")
            return
        place = call.source.place(arguments[-1][0])
        kernel = self._whole_name(function, call, place)
        self._implementations.append(_Implementation(operator, IMPLICIT if key == "CatchAll" else key, kernel, place))

    def _whole_name(self, written: str, call: Call, place: Place) -> str:
        """Looks for the function as C++ would, from the block's namespace outwards, among those that are defined."""
        parts = tuple(written.removeprefix("::").split("::"))
        scope = () if written.startswith("::") else call.scope
        candidates = [(*scope[:depth], *parts) for depth in range(len(scope), -1, -1)]
        visible = [
            function
            for source, functions in self._functions.items()
            for function in functions
            if function.qualified_name[-len(parts) :] == parts and (source is call.source or not function.is_private)
        ]
        names = {function.qualified_name for function in visible}
        found = next((name for name in candidates if name in names), None)
        if found is None and len(names) == 1:
            # It was named through a `using namespace`.
            (found,) = names
        if found is None:
            # A name that starts with one of the namespaces around the block starts from there.
            starts_outside = len(parts) > 1 and parts[0] in scope
            found = (*scope[: scope.index(parts[0])], *parts) if starts_outside else candidates[0]
        if any(function.is_private for function in visible if function.qualified_name == found):
            message = f"'{written}' is private to this file, so generated code cannot call it"
            self._problems.warning(message, place, "take away its 'static', or move it out of the unnamed namespace")
        return "::" + "::".join(found)


def _with_namespace(text: str, call: Call) -> str:
    return text if "::" in text.partition("(")[0] else f"{call.library}::{text}"
