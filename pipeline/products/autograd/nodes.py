"""The class of a backward node, and the definitions of its methods."""

from typing import NamedTuple

from ...model.autograd.foreach import is_list_of_items
from ...model.autograd.formulas import Formula, is_foreach
from ...model.autograd.nodes import Gradient, Node
from ...model.autograd.saving import Property, replace_questions
from ..context import Context
from .fields import Field, field_of, length_member
from .style import SUPPORT, AutogradStyle


class _Gradient(NamedTuple):
    """What the template needs for one reverse formula."""

    positions: list[int]
    code: str
    #: The formula is left out if no result has a gradient.
    needs_gradient: bool
    uses_mask: bool
    #: For a `_foreach_` operator, the declarations that stand for one item of its lists. Otherwise it is None.
    item_variables: list[str] | None


def reverse_code(gradient: Gradient, node: Node) -> str:
    """Returns a formula as its node evaluates it, which is with what was saved in place of each question."""
    expression, questions = gradient.formula.expression, gradient.needs.questions
    if node.pairing is not None:
        return expression.text
    answers = []
    for question in questions:
        name = question.answer.name()
        answers.append(f"{SUPPORT}::zeros_of({name})" if question.answer.property is Property.ZEROS else name)
    return replace_questions(expression, questions, answers)


def node_class(node: Node, style: AutogradStyle, context: Context, *, is_traceable: bool = True) -> str:
    fields = [field_of(saved, style, context.profile) for saved in node.saved]
    declarations = [declaration for field in fields for declaration in field.declarations(style)]
    declarations += [f"size_t {length_member(each, style)};" for each in node.inputs if each.type.is_list]
    return context.render(
        "autograd/node.h.j2",
        name=node.name,
        base="TraceableFunction" if is_traceable else "Node",
        is_exported=style.is_in_tree,
        retains=node.formulas.reverse_uses("retain_variables"),
        declarations=declarations,
    )


def node_methods(
    node: Node, style: AutogradStyle, context: Context, *, with_formulas: bool = True, with_tracing: bool = True
) -> str:
    """Returns the node's definitions: those that run its formulas, those that compiled autograd calls, or both."""
    fields = [field_of(saved, style, context.profile) for saved in node.saved]
    formulas = node.formulas
    lengths = [length_member(each, style) if each.type.is_list else None for each in node.inputs]
    named_gradients = {"grad": 0, **formulas.named_gradients} if node.pairing is None else {}
    return context.render(
        "autograd/node.cpp.j2",
        with_formulas=with_formulas,
        with_tracing=with_tracing,
        name=node.name,
        fields=[(field, _variable(field, node)) for field in fields],
        lengths=lengths,
        retains=formulas.reverse_uses("retain_variables"),
        named_gradients={name: position for name, position in named_gradients.items() if formulas.reverse_uses(name)},
        gradients=[_gradient(gradient, node, style) for gradient in node.gradients],
        # A hand-written formula of a `_foreach_` operator picks its items with `i`.
        index="i" if node.pairing is None else "opforge_i",
        is_in_tree=style.is_in_tree,
    )


def _variable(field: Field, node: Node) -> str:
    """Returns the parameter that holds a field's value. A whole list leaves its name to its items."""
    name = field.saved.name()
    return name if node.pairing is None else f"opforge_all_{name}"


def _gradient(gradient: Gradient, node: Node, style: AutogradStyle) -> _Gradient:
    formula = gradient.formula
    item_variables = None
    if node.pairing is not None:
        item_variables = _item_variables(gradient, node)
    elif is_foreach(node.formulas.schema) and "i" in formula.expression.variables:
        item_variables = []
    return _Gradient(
        positions=gradient.positions,
        code=reverse_code(gradient, node),
        needs_gradient=not style.as_torchgen or _torchgen_skips_without_gradient(formula, node),
        uses_mask="grad_input_mask" in formula.expression.variables,
        item_variables=item_variables,
    )


def _torchgen_skips_without_gradient(formula: Formula, node: Node) -> bool:
    """ATen's other formulas are evaluated even then, and must cope."""
    types = [argument.type for argument in node.formulas.inputs if argument.name in formula.names]
    return len(types) == 1 and not types[0].is_list and "not_implemented" not in formula.expression.text


def _item_variables(gradient: Gradient, node: Node) -> list[str]:
    """Returns the declarations that give the repeated operator's names to one item of each list."""
    assert node.pairing is not None
    values = dict.fromkeys(("grad", *node.formulas.named_gradients), "grads[opforge_i]")
    for saved in gradient.needs.saved:
        name = saved.source.name
        if saved.is_result:
            values[name] = "opforge_all_result[opforge_i]"
        else:
            item = "[opforge_i]" if is_list_of_items(name, node.formulas, node.pairing) else ""
            values[name] = f"opforge_all_{node.pairing[name].name}{item}"
    used = gradient.formula.expression.variables
    return [f"const auto& {name} = {value};" for name, value in values.items() if name in used]
