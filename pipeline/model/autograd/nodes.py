"""Backward nodes: what each saves, and the gradients that it computes from that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..schema import Argument, Schema
from .formulas import Formula, Formulas, named_results
from .saving import Needs, Saved, needs_of

#: For each argument of an operator, by name, the argument of a `_foreach_` operator that holds its values.
Pairing = Mapping[str, Argument]


class Gradient(NamedTuple):
    """A reverse formula in its node."""

    formula: Formula
    #: The position of each of the formula's names among the node's inputs.
    positions: list[int]
    needs: Needs


@dataclass(eq=False)
class Node:
    """The class of the `grad_fn` that a call leaves on its results."""

    name: str
    formulas: Formulas
    #: The arguments that it has edges to. A list has an edge for each of its tensors.
    inputs: list[Argument]
    gradients: list[Gradient]
    #: The arguments first and then the results, each in order of name.
    saved: list[Saved]
    #: It is there if the node applies another operator's formulas to each item of a `_foreach_` operator's lists.
    pairing: Pairing | None = None


def node_of(formulas: Formulas, name: str, *, as_torchgen: bool) -> Node:
    """With `as_torchgen` the node has just torchgen's fields, on which PyTorch's Python bindings rely."""
    values = {argument.name: Saved(argument, is_result=False) for argument in formulas.schema.arguments}
    values |= {result.name: Saved(result, is_result=True) for result in formulas.results}
    input_names = [argument.name for argument in formulas.inputs]
    gradients = []
    for formula in formulas.reverse:
        needs = needs_of(formula.expression, values, counts_every_word=as_torchgen)
        gradients.append(Gradient(formula, [input_names.index(each) for each in formula.names], needs))
    saved = _in_order([each for gradient in gradients for each in gradient.needs.saved])
    return Node(name, formulas, formulas.inputs, gradients, saved)


def copy_node(view: Node) -> Node:
    """Returns the node of a view's `_copy` twin."""
    return replace(view, name=f"{view.name}_copy")


def foreach_node(reference: Node, foreach: Schema, pairing: Pairing) -> Node:
    """Returns the node of an out-of-place `_foreach_` operator. It saves whole lists, never their properties."""
    saved = []
    for each in reference.saved:
        source = named_results(foreach)[0] if each.is_result else pairing[each.source.name]
        saved.append(Saved(source, each.is_result))
    name = f"Foreach{reference.name}{foreach.name.overload}"
    inputs = [pairing[argument.name] for argument in reference.inputs]
    return Node(name, reference.formulas, inputs, reference.gradients, _in_order(saved), pairing)


def _in_order(saved: list[Saved]) -> list[Saved]:
    distinct = {each.name(): each for each in saved}
    return sorted(distinct.values(), key=lambda each: (each.is_result, each.name()))
