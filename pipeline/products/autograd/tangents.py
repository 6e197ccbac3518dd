"""The part of a kernel that serves forward mode.

A formula's text is never rewritten for a variant. Each name in it is declared with the value that it must have there.
"""

from typing import NamedTuple

from ...cpp.types import default_value
from ...model.autograd.derivatives import Derivative
from ...model.autograd.formulas import AUTO_ELEMENT_WISE, AUTO_LINEAR, Formula, Formulas
from ...model.schema import Argument
from ..context import Context
from .calls import Call
from .style import SUPPORT, AutogradStyle


class _Tangent(NamedTuple):
    """What the template needs for one forward formula."""

    #: The variable and the C++ type of each tangent that it gives.
    variables: list[tuple[str, str]]
    condition: str
    #: The statements that declare the names in the formula.
    statements: list[str]
    code: str


class Tangents:
    """Writes the forward formulas of one derivative, which must have some."""

    def __init__(self, derivative: Derivative, call: Call, style: AutogradStyle, context: Context) -> None:
        assert derivative.formulas is not None
        self._derivative = derivative
        self._formulas: Formulas = derivative.formulas
        self._call = call
        self._style = style
        self._context = context

    def keeping_original(self) -> str:
        """Returns the statement that copies the mutated tensor before the call, or "" if no formula needs that."""
        mutated = self._call.mutated
        conditions = [self._has_tangent(formula) for formula in self._formulas.forward if self._needs_original(formula)]
        if mutated is None or not conditions:
            return ""
        return f"if ({' || '.join(conditions)}) {{\n  opforge_step.original({mutated.name});\n}}\n"

    def after_call(self) -> str:
        """All the tangents are computed before any is set, since a formula may use another result."""
        names = {name for formula in self._formulas.forward for name in formula.names}
        results = [result for result in self._call.results if result.value.name in names]
        return self._context.render(
            "autograd/tangents.cpp.j2",
            tangents=[self._tangent(formula) for formula in self._formulas.forward],
            results=[(self._call.spell(each.value), _variable(each.value), bool(each.mutated)) for each in results],
        )

    def _tangent(self, formula: Formula) -> _Tangent:
        results = [result.value for name in formula.names for result in self._call.results if result.value.name == name]
        conditions = [self._has_tangent(formula)]
        if self._formulas.condition is not None:
            conditions.append(f"{SUPPORT}::as<bool>({self._formulas.condition.text})")
        if [result.type.text for result in results] == ["Tensor"]:
            conditions.append(f"{self._call.spell(results[0])}.defined()")
        types = ["std::vector<at::Tensor>" if result.type.is_list else "at::Tensor" for result in results]
        variables = list(zip(map(_variable, results), types, strict=True))
        return _Tangent(variables, " && ".join(conditions), self._statements(formula), self._code(formula))

    # What a formula says, once `auto_element_wise` and `auto_linear` are spelt out.

    def _code(self, formula: Formula) -> str:
        formulas, text = self._formulas, formula.expression.text
        if text == AUTO_ELEMENT_WISE:
            # The Jacobian is diagonal, so the reverse formula serves, but for the conjugates that it takes.
            return f"{SUPPORT}::as<at::Tensor>({formulas.reverse[0].expression.text}).conj()"
        if text == AUTO_LINEAR:
            operator = self._derivative.operator
            # The tangent of a view's copy must be a copy too.
            is_copy = self._derivative.pairing is None and formulas.schema.name.root != operator.name.root
            struct = self._style.struct(operator, self._context, operator.name if is_copy else formulas.schema.name)
            arguments = [
                f"{each.name}_t" if each in formulas.inputs else self._given(each) for each in formulas.schema.inputs
            ]
            return f"{struct}::call({', '.join(arguments)})"
        return text

    def _given(self, argument: Argument) -> str:
        """Returns an argument's value. A `_foreach_` operator may leave one of the repeated operator's unset."""
        pairing = self._derivative.pairing
        if pairing is None or argument.name in pairing:
            return argument.name
        assert argument.default is not None
        return default_value(argument.default, argument.type, symint=True)

    def _names(self, formula: Formula) -> set[str]:
        """Returns the names that the formula's code uses."""
        formulas, text = self._formulas, formula.expression.text
        if text == AUTO_LINEAR:
            return {f"{argument.name}_t" for argument in formulas.inputs}
        if text == AUTO_ELEMENT_WISE:
            name, reverse_names = formulas.inputs[0].name, set(formulas.reverse[0].expression.variables)
            return reverse_names | {f"{name}_t"} | ({f"{name}_p"} if name in reverse_names else set())
        return set(formula.expression.variables)

    def _has_tangent(self, formula: Formula) -> str:
        """Returns the condition under which the formula's tangent is not known to be zero."""
        names, call = self._names(formula), self._call
        causes = []
        for argument in call.tensors:
            name = argument.name
            is_whole_list = argument.type.is_list and name in names
            if f"{name}_t" in names or f"original_{name}_t" in names or is_whole_list:
                causes.append(argument)
        causes = causes or list(call.tensors)
        # The old tangent of a mutated tensor must be replaced, even if the new one does not depend on it.
        if call.mutated and all(argument.name != call.mutated.name for argument in causes):
            causes.append(call.mutated)
        return f"{SUPPORT}::has_tangent({call.spell_all(causes)})"

    def _needs_original(self, formula: Formula) -> bool:
        if self._call.mutated is None:
            return False
        name = self._call.mutated.name
        return not self._names(formula).isdisjoint([f"{name}_p", f"original_{name}_p", f"original_{name}_t"])

    # The declarations of the names in a formula.

    def _statements(self, formula: Formula) -> list[str]:
        names, call = self._names(formula), self._call
        values: dict[str, str] = {}
        for argument in call.tensors:
            values |= self._values_of(argument, formula)
        values |= {each.value.name: f"{SUPPORT}::primal({each.mutated.name})" for each in call.results if each.mutated}
        statements = [f"auto {name} = {value};" for name, value in values.items() if name in names]
        if call.mutated and not self._style.as_torchgen:
            others = [each for each in call.tensors if each.name != call.mutated.name and f"{each.name}_p" in names]
            statements[:0] = [
                f"{SUPPORT}::refuse_overwritten({call.spell(each)}, {call.mutated.name});" for each in others
            ]
        if formula.expression.text == AUTO_ELEMENT_WISE:
            name = self._formulas.inputs[0].name
            statements.append(f"[[maybe_unused]] const at::Tensor grad = {name}_t.conj();")
            if name in names:
                statements.append(f"const at::Tensor& {name} = {name}_p;")
        return statements

    def _values_of(self, argument: Argument, formula: Formula) -> dict[str, str]:
        """Returns the expression for each name under which a formula may know a tensor's primal or tangent."""
        name, value = argument.name, self._call.spell(argument)
        is_mutated = self._call.mutated is not None and self._call.mutated.name == name
        is_formula_in_place = self._formulas.mutated is not None and self._formulas.mutated.name == name
        old = f"opforge_step.original({value})" if is_mutated else value
        primal = _applied("primal", old, argument)
        tangent = _applied("writable_tangent" if self._style.is_for_device else "tangent", old, argument)
        values = {f"{name}_p": primal, f"{name}_t": tangent}
        if is_mutated or is_formula_in_place:
            values |= {f"original_{name}_p": primal, f"original_{name}_t": tangent}
        if is_formula_in_place:
            # Such a formula may write to the tangent, which is not a functional variant's to change.
            values[f"{name}_t"] = f"{SUPPORT}::writable_tangent({value})" + ("" if is_mutated else ".clone()")
        elif is_mutated and not self._needs_original(formula):
            values[f"{name}_t"] = f"{SUPPORT}::tangent_to_be_overwritten({value})"
        return values


def _applied(function: str, value: str, argument: Argument) -> str:
    """Returns the call of a function for one tensor, on an argument that may also be optional or a list."""
    if argument.type.text == "Tensor":
        return f"{SUPPORT}::{function}({value})"
    return f"{SUPPORT}::of_each({SUPPORT}::{function}, {value})"


def _variable(result: Argument) -> str:
    return f"opforge_tangent_of_{result.name}"
