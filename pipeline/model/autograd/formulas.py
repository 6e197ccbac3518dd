"""What an entry of a derivatives file says. An entry has its operator's whole schema, so it can be read on its own."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...base.diagnostics import Place
from ...syntax.cpp_expression import Expression
from ..located_schema import LocatedSchema
from ..schema import Argument, Schema

#: The key under `dispatch:` whose formulas hold wherever no other key's do.
DEFAULT = "Default"
AUTO_ELEMENT_WISE = "auto_element_wise"
AUTO_LINEAR = "auto_linear"
FOREACH_PREFIX = "_foreach_"


class Formula(NamedTuple):
    """The gradient of one or more inputs, or the tangent of one or more results."""

    names: tuple[str, ...]
    #: The place of the names.
    place: Place
    expression: Expression


def is_foreach(schema: Schema) -> bool:
    return schema.name.base.startswith(FOREACH_PREFIX)


def named_results(schema: Schema) -> list[Argument]:
    """Returns the operator's results under the names that formulas know them by.

    An operator that returns nothing and writes to one tensor has that tensor as its result.
    """
    results = list(schema.returns)
    if not results and [argument.type.text for argument in schema.written] == ["Tensor"]:
        results = schema.written
    argument_names = {argument.name for argument in schema.arguments}
    named = []
    for position, result in enumerate(results):
        if result.writes or not result.name:
            name = "result" if len(results) == 1 else f"result{position}"
        elif result.name in argument_names:
            name = f"{result.name}_return"
        else:
            name = result.name
        named.append(Argument(name, result.type, alias=result.alias))
    return named


@dataclass(eq=False)
class Formulas:
    """All that one entry says about one dispatch key. It is not changed once read."""

    located: LocatedSchema
    #: `DEFAULT`, or an autograd key.
    key: str
    key_place: Place
    #: Both lists are in the order of their names, which is the order in which the formulas are evaluated.
    reverse: list[Formula] = field(default_factory=list)
    forward: list[Formula] = field(default_factory=list)
    #: The arguments that are marked `non_differentiable`.
    ignored: list[str] = field(default_factory=list)
    #: What `output_differentiability` says of each result, and where, if the entry has that field.
    output_flags: list[bool] | None = None
    flags_place: Place | None = None
    #: The one result is differentiable only in the calls for which this holds.
    condition: Expression | None = None

    @property
    def schema(self) -> Schema:
        return self.located.schema

    @cached_property
    def results(self) -> list[Argument]:
        return named_results(self.schema)

    @cached_property
    def mutated(self) -> Argument | None:
        """The argument whose new value is a result, if there is one."""
        sources = [self.schema.source_of(result) for result in self.results if result.writes]
        return sources[0] if sources else None

    @cached_property
    def inputs(self) -> list[Argument]:
        """The arguments that have a gradient, in the order of their node's edges.

        A mutated argument comes first, because autograd takes the first edge of an in-place operator to be its own.
        """
        names = {name for formula in self.reverse for name in formula.names}
        inputs = [argument for argument in self.schema.arguments if argument.name in names]
        return sorted(inputs, key=lambda argument: argument is not self.mutated)

    @cached_property
    def differentiable_results(self) -> list[Argument]:
        """The results that have a gradient. Formulas that say `grad` mean that only the first tensor has one."""
        if self.output_flags is not None:
            return [result for result, flag in zip(self.results, self.output_flags, strict=False) if flag]
        tensors = [result for result in self.results if result.is_tensor]
        return tensors[:1] if self.reverse_uses("grad") else tensors

    @cached_property
    def named_gradients(self) -> dict[str, int]:
        """The position in `grads` of the gradient of each named result, by the name `grad_<result>`."""
        given_names = {result.name for result in self.schema.returns}
        taken_names = {argument.name for argument in self.schema.arguments}
        named = {}
        for position, result in enumerate(self.differentiable_results):
            if result.name in given_names and f"grad_{result.name}" not in taken_names:
                named[f"grad_{result.name}"] = position
        return named

    def reverse_uses(self, variable: str) -> bool:
        return any(variable in formula.expression.variables for formula in self.reverse)
