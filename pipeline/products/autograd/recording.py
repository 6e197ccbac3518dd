"""The parts of a kernel that serve reverse mode: making the node, attaching it to the results, and saving for it."""

import re
from typing import NamedTuple

from ...cpp.types import string_literal
from ...model.autograd.derivatives import Derivative
from ...model.autograd.nodes import Gradient, Node
from ...model.autograd.saving import Saved
from ...model.autograd.tables import Table
from ...model.operator import default_kernel_name
from ...model.schema import Argument
from ..context import Context
from .calls import Call
from .fields import Holds, field_of, length_member
from .style import AutogradStyle

#: Matches `wrap_opt_if(name, condition)`, where the condition looks only at `grad_input_mask`.
_SAVE_ONLY_IF = r"wrap_opt_if\( *{name} *,((?:grad_input_mask\[\d+\]|[ |&!])+)\)"


class Assignment(NamedTuple):
    """One statement that fills a field of the node."""

    member: str
    value: str
    #: The field is needed only if this holds. "" says that it always is.
    condition: str = ""


class Recording:
    """Each method returns whole lines, or "" if there is nothing to do."""

    def __init__(self, derivative: Derivative, call: Call, style: AutogradStyle, context: Context) -> None:
        self._derivative = derivative
        self._call = call
        self._style = style
        self._context = context
        self._name = string_literal(default_kernel_name(derivative.operator.schema))

    @property
    def node_class(self) -> str:
        node = self._derivative.node
        return node.name if node else "torch::autograd::NotImplemented"

    def before_call(self, keeping_original: str) -> str:
        """`keeping_original` is forward mode's statement that copies the mutated tensor, if it has one."""
        call, node, formulas = self._call, self._derivative.node, self._derivative.formulas
        edges = node.inputs if node else call.tensors
        assignments = (
            [self._assignment(saved, node) for saved in node.saved if not self._is_late(saved)] if node else []
        )
        if node is not None:
            lists = [argument for argument in edges if argument.type.is_list]
            assignments += [
                Assignment(length_member(each, self._style), f"{call.spell(each)}.size()") for each in lists
            ]
        return self._context.render(
            "autograd/before_call.cpp.j2",
            name=self._name,
            node_class=self.node_class,
            has_formulas=node is not None,
            edges=call.spell_all(edges),
            condition=formulas.condition.text if formulas and formulas.condition else "",
            mutated=call.mutated.name if call.mutated else "",
            keeping_original=keeping_original,
            refused=[(call.spell(each), string_literal(each.name)) for each in self._refused(edges)],
            as_torchgen=self._style.as_torchgen,
            assignments=assignments,
        )

    def _refused(self, edges: list[Argument]) -> list[Argument]:
        """Returns the tensors that must not need a derivative, because the formulas have none for them."""
        names = {argument.name for argument in edges}
        refused = [argument for argument in self._call.tensors if argument.name not in names]
        if self._style.as_torchgen:
            # Some of ATen's backward operators take the forward result as `output`, and differentiate through `self`.
            return [argument for argument in refused if argument.name != "output"]
        # A buffer that is written would keep the history of its old value, even if it is `non_differentiable`.
        return refused + buffers_outside(self._derivative, [*edges, *refused])

    def after_call(self) -> str:
        call, derivative = self._call, self._derivative
        results = [result for result in call.results if result.is_differentiable]
        is_complex_refused = self._style.as_torchgen and Table.DIFFERENTIABLE_IF_COMPLEX not in derivative.tables
        real_results = [each.value for each in results if each.value.type.text == "Tensor" and not each.mutated]
        return self._context.render(
            "autograd/after_call.cpp.j2",
            # An in-place view stays a view of the same base, whose history must not change.
            results=[(each.value.name, each.mutated and Table.VIEWS not in derivative.tables) for each in results],
            real_results=[each.name for each in real_results] if is_complex_refused else [],
            root=string_literal(derivative.operator.name.root),
        )

    def at_end(self) -> str:
        """A result is saved last, once it has its tangent."""
        node = self._derivative.node
        assignments = [self._assignment(saved, node) for saved in node.saved if self._is_late(saved)] if node else []
        return self._context.render("autograd/at_end.cpp.j2", assignments=assignments)

    def _is_late(self, saved: Saved) -> bool:
        """Outside ATen a buffer gets a new version from the call, and would look outdated if it were saved before."""
        mutated = self._call.mutated
        formulas = self._derivative.formulas
        is_result_too = formulas is not None and saved.source is formulas.mutated
        is_buffer = saved.source.writes and not is_result_too and not (mutated and saved.source.name == mutated.name)
        return saved.is_result or (is_buffer and not self._style.as_torchgen)

    def _assignment(self, saved: Saved, node: Node) -> Assignment:
        field = field_of(saved, self._style, self._context.profile)
        value, mutated = self._call.spell(saved.source), self._call.mutated
        if mutated and saved.source.name == mutated.name and field.holds is Holds.TENSOR:
            value = f"opforge_step.original({value})"
        is_mutated = any(each.mutated and each.value.name == saved.source.name for each in self._call.results)
        return Assignment(field.member, field.filled_from(value, is_mutated=is_mutated), _when_needed(saved, node))


def buffers_outside(derivative: Derivative, known: list[Argument]) -> list[Argument]:
    """Returns the arguments that are written to and are neither a result nor among `known`."""
    if derivative.has_node_per_item:
        return []
    names = {argument.name for argument in known}
    return [argument for argument in derivative.operator.schema.written if argument.name not in names]


def _when_needed(saved: Saved, node: Node) -> str:
    """Returns the condition under which an input tensor is needed, if only one of several gradients needs it."""
    is_plain_input = saved.source.type.text == "Tensor" and saved.property is None and not saved.is_result
    if not is_plain_input or len(node.inputs) == 1 or any(argument.type.is_list for argument in node.inputs):
        return ""
    users = [gradient for gradient in node.gradients if saved in gradient.needs.whole]
    if len(users) != 1:
        return ""
    (gradient,) = users
    if len(gradient.positions) == 1:
        return _has_edge(gradient.positions[0])
    return _wrapping_condition(saved.source.name, gradient)


def _has_edge(position: int) -> str:
    return f"opforge_step.node->should_compute_output({position})"


def _wrapping_condition(name: str, gradient: Gradient) -> str:
    """Returns the condition of the `wrap_opt_if` that is a formula's one mention of a tensor, or "" without one."""
    expression = gradient.formula.expression
    wrapping = re.search(_SAVE_ONLY_IF.format(name=name), expression.text)
    if wrapping is None or sum(token.text == name for token in expression.tokens) > 1:
        return ""
    return re.sub(
        r"grad_input_mask\[(\d+)\]", lambda mask: _has_edge(gradient.positions[int(mask[1])]), wrapping[1]
    ).strip()
