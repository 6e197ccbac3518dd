"""A schema together with the text that it was read from, so that an error can point at any part of it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..base.diagnostics import Place, Problems
from ..syntax.nodes import Scalar
from .schema import Argument, Schema

#: The part of an argument or a return that an error points at.
Part = Literal["whole", "type", "name", "default"]
#: Where something starts and ends in a schema's text.
Span = tuple[int, int]


class Fault(NamedTuple):
    """What a rule finds wrong with a schema. It has no place, so one fault serves every schema that has it."""

    message: str
    fix: str = ""
    #: The argument or return that is to blame. None blames the operator's name.
    member: Argument | None = None
    part: Part = "whole"


class LocatedSchema(NamedTuple):
    """A schema that knows the place of each of its parts."""

    #: The namespace in the schema's text, or '' if it names none.
    namespace: str
    schema: Schema
    #: The YAML string that holds the schema.
    scalar: Scalar
    #: The span of each of `schema.arguments + schema.returns`. A generated schema has none.
    spans: list[Span]

    @staticmethod
    def generated(namespace: str, schema: Schema, place: Place) -> LocatedSchema:
        """Returns a schema that stands in no file. All its parts are at `place`."""
        return LocatedSchema(namespace, schema, Scalar.derived("", place), [])

    @property
    def place(self) -> Place:
        """The place of the operator's name."""
        name = self.scalar.text.partition("(")[0]
        return self.scalar.at(len(name) - len(name.lstrip()), len(name.strip()))

    def at(self, member: Argument, part: Part = "whole") -> Place:
        """Returns the place of an argument or a return, or of one part of it."""
        if not self.spans:
            return self.place
        # Equal arguments are one object. Where one is repeated, the last span wins, since the repeat is the mistake.
        spans = dict(zip(self.schema.arguments + self.schema.returns, self.spans, strict=True))
        start, end = spans[member]
        declaration, equals, default = self.scalar.text[start:end].partition("=")
        if part == "type":
            return self.scalar.at(start, len(member.type.base))
        if part == "name" and member.name:
            return self.scalar.at(start + declaration.rfind(member.schema_name), len(member.schema_name))
        if part == "default" and equals:
            width = len(default.lstrip())
            return self.scalar.at(end - width, width)
        return self.scalar.at(start, end - start)

    def report(self, fault: Fault, problems: Problems) -> None:
        place = self.at(fault.member, fault.part) if fault.member else self.place
        problems.error(fault.message, place, fault.fix)
