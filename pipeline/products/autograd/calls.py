"""A call as its kernel records it: the whole call, or one item of the lists of a `_foreach_` operator."""

from collections.abc import Mapping
from textwrap import indent
from typing import NamedTuple

from ...model.autograd.derivatives import Derivative, Result
from ...model.autograd.foreach import is_list_of_items
from ...model.schema import Argument
from ...model.schema_types import type_named

#: The variable that counts the items, unless the formulas are written with `i`.
INDEX = "opforge_i"


class Call(NamedTuple):
    """The values that a part of a kernel works on, under the names that its formulas have for them."""

    #: The tensors that autograd looks at.
    tensors: list[Argument]
    results: list[Result]
    #: The C++ expression for each name that is not a variable itself.
    spellings: Mapping[str, str]
    #: The declarations with which each round of a loop over the items starts, if the call is one item.
    item_variables: list[str]

    def spell(self, value: Argument) -> str:
        return self.spellings.get(value.name, value.name)

    def spell_all(self, values: list[Argument]) -> str:
        return ", ".join(map(self.spell, values))

    @property
    def mutated(self) -> Argument | None:
        """The argument whose new value is a differentiable result."""
        return next((result.mutated for result in self.results if result.is_differentiable and result.mutated), None)


def parameter_name(argument: Argument, derivative: Derivative) -> str:
    """A kernel that works item by item leaves the names of its arguments to the items."""
    works_on_items = derivative.pairing is not None or derivative.has_node_per_item
    return f"opforge_all_{argument.name}" if works_on_items else argument.name


def whole_call(derivative: Derivative) -> Call:
    spellings = {each.name: parameter_name(each, derivative) for each in derivative.operator.schema.arguments}
    if derivative.pairing is not None:
        spellings["result"] = "opforge_results"
    return Call(derivative.tensor_inputs, derivative.results, spellings, [])


def item_call(derivative: Derivative) -> Call:
    """Returns one item of a `_foreach_` operator that has no formulas of its own."""
    formulas, pairing = derivative.formulas, derivative.pairing
    if formulas is not None and pairing is not None:
        arguments = [argument for argument in formulas.schema.inputs if argument.name in pairing]
        lists = {argument.name for argument in arguments if is_list_of_items(argument.name, formulas, pairing)}
        tensors = [argument for argument in arguments if argument.is_tensor and argument.name not in formulas.ignored]
        (result,) = formulas.results
    else:
        pairing = {argument.name: argument for argument in derivative.tensor_inputs}
        lists = {argument.name for argument in derivative.tensor_inputs if argument.type.is_list}
        arguments = tensors = [Argument(name, type_named("Tensor")) for name in pairing]
        result = Argument("opforge_result", type_named("Tensor"))

    values = {}
    for argument in arguments:
        item = f"[{INDEX}]" if argument.name in lists else ""
        values[argument.name] = parameter_name(pairing[argument.name], derivative) + item
    mutated = arguments[0] if derivative.has_node_per_item else None
    values[result.name] = mutated.name if mutated else f"opforge_results[{INDEX}]"
    variables = [f"[[maybe_unused]] const auto& {name} = {value};" for name, value in values.items()]
    return Call(tensors, [Result(result, True, mutated)], {}, variables)


def indexed_lists(derivative: Derivative) -> list[Argument]:
    """Returns the arguments of a `_foreach_` operator that have a value for each item."""
    formulas, pairing = derivative.formulas, derivative.pairing
    if formulas is not None and pairing is not None:
        return [pairing[name] for name in pairing if is_list_of_items(name, formulas, pairing)]
    return [argument for argument in derivative.tensor_inputs if argument.type.is_list]


def for_each_item(body: str, count: str, variables: list[str], index: str = INDEX) -> str:
    """Returns a loop over `count` items, or "" if it would do nothing."""
    if not body:
        return ""
    lines = "".join(f"{variable}\n" for variable in variables) + body
    return f"for (size_t {index} = 0; {index} < {count}; ++{index}) {{\n{indent(lines, '  ')}}}\n"
