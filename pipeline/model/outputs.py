"""What an entry's `outputs` says of its results, and what that means for each variant of the operator."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from .schema import Argument, Schema


class Term(NamedTuple):
    """An expression over the operator's arguments. read/outputs.py has the operations, and checks their operands."""

    operation: str
    operands: tuple[Term, ...] = ()
    #: The value of a `number`, or the member of at::ScalarType for a `dtype`.
    text: str = ""
    #: What an `argument` or an `optional` stands for.
    argument: Argument | None = None


#: Stands for a dtype or an end of a slice that is left out.
ABSENT = Term("absent")


class Outputs(NamedTuple):
    """An empty tensor like each result of the computation's functional variant."""

    #: The schema of the entry that gives them.
    schema: Schema
    #: One for each of its `described_results`.
    terms: tuple[Term, ...]


class Effect(Enum):
    """What a variant does with one result of the computation."""

    #: It returns a new tensor.
    CREATES = auto()
    #: It gives an argument the result's shape.
    RESIZES = auto()
    #: It writes to an argument, which must have the result's shape already.
    UPDATES = auto()


class Outcome(NamedTuple):
    """One result of the computation, in one variant."""

    effect: Effect
    term: Term
    #: The argument that takes the result.
    destination: Argument | None
    is_returned: bool


def described_results(schema: Schema) -> tuple[Argument, ...]:
    """Returns the members of a schema that its `outputs` describes."""
    return schema.returns or schema.outs


def outcomes(variant: Schema, outputs: Outputs) -> Iterator[Outcome]:
    """Yields what a variant does with each result. All variants have these in one order: returned, then hidden."""
    schema = outputs.schema
    described = iter(outputs.terms)
    terms = [next(described) for _ in schema.returns]
    for argument in schema.hidden_results():
        is_described = argument in described_results(schema)
        terms.append(next(described) if is_described else Term("same", argument=argument))

    destinations = [*map(variant.source_of, variant.returns), *variant.hidden_results()]
    for position, (destination, term) in enumerate(zip(destinations, terms, strict=True)):
        is_returned = position < len(variant.returns)
        if destination is None:
            yield Outcome(Effect.CREATES, term, None, is_returned)
        elif term.operation != "same" or destination in variant.outs:
            is_in_place = destination in variant.positional[:1] and variant.name.inplace
            yield Outcome(Effect.UPDATES if is_in_place else Effect.RESIZES, term, destination, is_returned)
        elif is_returned:
            yield Outcome(Effect.UPDATES, term, destination, is_returned)
