"""Derivatives: what serves each operator on each autograd key. ATen, libraries and backends all produce these."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..operator import Operator
from ..schema import Argument
from .formulas import Formulas, is_foreach
from .nodes import Node, Pairing
from .tables import Table


class Result(NamedTuple):
    """One result of an operator, as its derivative sees it."""

    #: It has the name that the formulas know it by.
    value: Argument
    is_differentiable: bool
    #: The argument whose new value it is, or None for a result that is new or a view.
    mutated: Argument | None


@dataclass(eq=False)
class Derivative:
    """One `m.impl` line on an autograd key. Without formulas, its kernel raises when it is differentiated."""

    operator: Operator
    key: str
    #: The tables that name the operator. Only ATen's own target has any.
    tables: frozenset[Table]
    #: The formulas may be those of a variant, of a view, or of the operator that a `_foreach_` operator repeats.
    formulas: Formulas | None = None
    #: None if no input has a gradient.
    node: Node | None = None
    #: It is there for a `_foreach_` operator whose formulas are those for one item.
    pairing: Pairing | None = None

    @property
    def has_node_per_item(self) -> bool:
        """Whether it is an in-place `_foreach_` operator, which gives each tensor of its list a history of its own."""
        return is_foreach(self.operator.schema) and self.operator.name.inplace

    @cached_property
    def results(self) -> list[Result]:
        schema, formulas = self.operator.schema, self.formulas
        if self.has_node_per_item:
            return []
        if formulas is None or schema.outs or self.pairing is not None:
            # No formula names these, unless it is one for the items of a list.
            return [self._unnamed_result(position, result) for position, result in enumerate(schema.returns)]
        results = []
        # The result of an in-place operator is its mutated argument, even where it returns nothing.
        actual = schema.returns or schema.written
        for position, result in enumerate(actual):
            if position < len(formulas.results):
                name = formulas.results[position].name
                is_differentiable = formulas.results[position] in formulas.differentiable_results
            else:
                name, is_differentiable = f"opforge_result{position}", False
            mutated = schema.source_of(result) if result.writes else None
            results.append(Result(Argument(name, result.type, alias=result.alias), is_differentiable, mutated))
        return results

    def _unnamed_result(self, position: int, result: Argument) -> Result:
        schema, formulas = self.operator.schema, self.formulas
        is_differentiable = result.is_tensor
        if formulas is not None and schema.outs:
            is_differentiable = formulas.results[position] in formulas.differentiable_results
        value = Argument(f"opforge_result{position}", result.type, alias=result.alias)
        return Result(value, is_differentiable, schema.source_of(result) if result.writes else None)

    @property
    def differentiable_results(self) -> list[Result]:
        return [result for result in self.results if result.is_differentiable]

    @cached_property
    def tensor_inputs(self) -> list[Argument]:
        """The operator's tensors that autograd looks at, which leaves out those marked `non_differentiable`."""
        ignored = self.formulas.ignored if self.formulas else []
        if self.pairing is not None:
            ignored = [self.pairing[name].name for name in ignored if name in self.pairing]
        return [each for each in self.operator.schema.inputs if each.is_tensor and each.name not in ignored]

    @property
    def is_recorded(self) -> bool:
        """Whether a call can become part of a graph, or must be refused for that reason."""
        has_results = bool(self.differentiable_results) or self.has_node_per_item
        return bool(self.tensor_inputs) and has_results and Table.NEEDS_NO_DERIVATIVE not in self.tables


@dataclass(eq=False)
class FamilyDerivatives:
    """All that autograd needs for one family."""

    derivatives: list[Derivative] = field(default_factory=list)
    #: The nodes that the family defines. An in-place `_foreach_` operator uses those of another family.
    nodes: list[Node] = field(default_factory=list)
    #: The tables that name each operator.
    tables: dict[Operator, frozenset[Table]] = field(default_factory=dict)
    #: The operators whose results autograd must know to be views of an argument.
    views: list[Operator] = field(default_factory=list)
