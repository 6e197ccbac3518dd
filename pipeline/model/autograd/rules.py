"""The rules that formulas must obey. A broken rule would give a wrong gradient, or C++ that cannot compile."""

from collections.abc import Iterator

from ...base.diagnostics import Diagnostic, Problems
from ...base.wording import counted
from ...syntax.cpp_expression import Expression
from ..schema import Argument
from .formulas import AUTO_ELEMENT_WISE, AUTO_LINEAR, Formula, Formulas, is_foreach
from .nodes import Node
from .saving import Property, can_be_saved

#: The variables that a reverse formula has besides the operator's arguments and results.
_REVERSE_VARIABLES = ("grad", "grads", "grad_input_mask", "retain_variables")
#: Each method that would fix a size which `torch.compile` wants to keep symbolic, with the method to call instead.
_SYMBOLIC_METHODS = {"sizes": "sym_sizes", "strides": "sym_strides", "size": "sym_size"}


def check_formulas(formulas: Formulas, node: Node | None, problems: Problems, *, as_torchgen: bool) -> None:
    """With `as_torchgen`, the rules that some of ATen's own entries break do not apply."""
    problems.extend(_check_names(formulas))
    problems.extend(_check_output_flags(formulas))
    problems.extend(_check_gradient_spellings(formulas))
    for formula in formulas.reverse:
        problems.extend(_check_reverse(formula, formulas))
    problems.extend(_check_forward_coverage(formulas))
    for formula in formulas.forward:
        problems.extend(_check_forward(formula, formulas))
    if node is not None:
        problems.extend(_check_saved(node))
    if not as_torchgen:
        problems.extend(_check_custom_gradients(formulas))
        problems.extend(_check_custom_mutation(formulas))


def _check_names(formulas: Formulas) -> Iterator[Diagnostic]:
    """Yields an error for each argument that is called as one of the formulas' own variables is."""
    schema = formulas.schema
    taken = {result.name: "a result" for result in formulas.results}
    taken |= {name: "a variable" for name in _REVERSE_VARIABLES if formulas.reverse_uses(name)}
    if formulas.forward:
        for argument in formulas.inputs:
            taken[f"{argument.name}_p"] = f"the primal of '{argument.name}'"
            taken[f"{argument.name}_t"] = f"the tangent of '{argument.name}'"
    for argument in schema.arguments:
        if argument.name in taken:
            message = f"'{argument.name}' is {taken[argument.name]} in a formula, and so cannot be an argument"
            fix = "rename the argument, for instance to 'grad_output'" if argument.name == "grad" else "rename it"
            yield Diagnostic(message, formulas.located.at(argument, "name"), fix)


def _check_output_flags(formulas: Formulas) -> Iterator[Diagnostic]:
    flags, results, place = formulas.output_flags, formulas.results, formulas.flags_place
    if flags is not None and len(flags) != len(results):
        message = f"'output_differentiability' has {counted(len(flags), 'item')}, for {counted(len(results), 'result')}"
        yield Diagnostic(message, place, "write one True or False for each result")
        return
    for result, flag in zip(results, flags or [], strict=False):
        if flag and not result.is_tensor:
            yield Diagnostic(f"'{result.name}' is no tensor, and cannot be differentiable", place, "write False for it")
        elif result.writes and not flag:
            message = f"'{result.name}' is written in place, and would keep the history of its old value"
            yield Diagnostic(message, place, "write True for it, with the gradient zeros_like(grad)")
            return
    if formulas.reverse and not formulas.differentiable_results:
        fix = "remove the formulas, or make a result differentiable"
        yield Diagnostic("no result is differentiable, so no formula would be used", formulas.reverse[0].place, fix)


def _check_gradient_spellings(formulas: Formulas) -> Iterator[Diagnostic]:
    """Yields an error if the formulas name the results' gradients in more than one way."""
    ways = {"grad": "grad", "grads": "grads"} | dict.fromkeys(formulas.named_gradients, "named")
    first = None
    for formula in formulas.reverse:
        for name, token in formula.expression.variables.items():
            if name not in ways:
                continue
            first = first or name
            if ways[name] != ways[first]:
                message = f"these formulas say both '{first}' and '{name}'"
                fix = "with one differentiable result write 'grad', and with several 'grads[0]', 'grads[1]' and so on"
                yield Diagnostic(message, formula.expression.place_of(token), fix)
                return


def _indices_of(variable: str, expression: Expression) -> Iterator[tuple[int, int | None]]:
    """Yields the position of each mention of an array, with the number in its brackets if it has one."""
    tokens = expression.tokens
    for position, token in enumerate(tokens):
        if token.text == variable and expression.is_variable(position):
            has_number = expression.has(position + 1, "[") and expression.has(position + 3, "]")
            number = tokens[position + 2].text if has_number else ""
            yield position, int(number) if number.isdecimal() and len(number) < 10 else None


def _check_reverse(formula: Formula, formulas: Formulas) -> Iterator[Diagnostic]:
    expression, tokens = formula.expression, formula.expression.tokens
    if expression.text in (AUTO_ELEMENT_WISE, AUTO_LINEAR):
        message = f"'{expression.text}' gives the tangent of a result, and '{formula.names[0]}' is an argument"
        yield Diagnostic(message, expression.place, "write it after 'result:'")
    results = formulas.differentiable_results
    lengths = {"grad_input_mask": len(formula.names)}
    if not any(result.type.is_list for result in results):
        lengths["grads"] = len(results)
    for variable, length in lengths.items():
        for position, index in _indices_of(variable, expression):
            if index is not None and index >= length:
                message = f"'{variable}' has {counted(length, 'item')} here, so there is no {variable}[{index}]"
                what = "differentiable result" if variable == "grads" else "name before the colon"
                fix = f"it has an item for each {what}, counted from 0"
                yield Diagnostic(message, expression.place_of(tokens[position + 2]), fix)
    for position, token in enumerate(tokens):
        is_call = position > 0 and tokens[position - 1].text in (".", "->") and expression.has(position + 1, "(")
        if is_call and token.text in _SYMBOLIC_METHODS and _asks_for_fixed_sizes(position, expression):
            message = f"'{token.text}' would fix sizes that torch.compile keeps symbolic"
            yield Diagnostic(message, expression.place_of(token), f"call '{_SYMBOLIC_METHODS[token.text]}'")
    for argument in formulas.inputs:
        for name in (f"{argument.name}_p", f"{argument.name}_t"):
            if name in expression.variables and not _is_argument(name, formulas):
                place = expression.place_of(expression.variables[name])
                fix = f"write '{argument.name}' for its value, and 'grad' for the result's gradient"
                yield Diagnostic(f"only the formula of a result has '{name}'", place, fix)


def _is_argument(name: str, formulas: Formulas) -> bool:
    return any(argument.name == name for argument in formulas.schema.arguments)


def _asks_for_fixed_sizes(position: int, expression: Expression) -> bool:
    """A list has a `size()` too, so that method counts only with a number as its argument."""
    if expression.tokens[position].text != "size":
        return expression.has(position + 2, ")")
    number = position + 3 if expression.has(position + 2, "-") else position + 2
    return expression.has(number + 1, ")") and expression.tokens[number].text.isdecimal()


def _check_forward_coverage(formulas: Formulas) -> Iterator[Diagnostic]:
    """Yields errors unless all the differentiable results have a tangent, or none has."""
    differentiable = [result.name for result in formulas.differentiable_results]
    given = [name for formula in formulas.forward for name in formula.names]
    for formula in formulas.forward:
        for name in formula.names:
            if name not in differentiable:
                fix = "remove its formula, or list the differentiable results under 'output_differentiability'"
                yield Diagnostic(f"'{name}' is not differentiable, and so has no tangent", formula.place, fix)
    missing = [name for name in differentiable if name not in given]
    if given and missing:
        message = f"'{given[0]}' has a forward formula, so '{missing[0]}' needs one too"
        yield Diagnostic(message, formulas.forward[0].place, f"add '{missing[0]}: ...'")


def _check_forward(formula: Formula, formulas: Formulas) -> Iterator[Diagnostic]:
    expression = formula.expression
    if expression.text in (AUTO_ELEMENT_WISE, AUTO_LINEAR):
        if reason := _against_automatic(formula, formulas):
            yield Diagnostic(f"'{expression.text}' {reason}", expression.place, "write the tangent out")
        return
    ambiguous = {}
    for argument in formulas.inputs:
        if not argument.type.is_list or is_foreach(formulas.schema):
            ambiguous[argument.name] = (
                f"write '{argument.name}_p' for its value, or '{argument.name}_t' for its tangent"
            )
    for name, token in expression.variables.items():
        place = expression.place_of(token)
        if name in ambiguous:
            yield Diagnostic(f"in the formula of a result, '{name}' could mean two things", place, ambiguous[name])
        elif name in ("grad", "grads") and not _is_argument(name, formulas):
            fix = "write an argument's name with '_t' for its tangent"
            yield Diagnostic(f"the formula of a result has no '{name}'", place, fix)
        elif formulas.mutated and name == f"{formulas.mutated.name}_p":
            fix = f"write 'original_{name}' for the old value, or '{formula.names[0]}' for the new one"
            yield Diagnostic(f"'{formulas.mutated.name}' has been overwritten when this is evaluated", place, fix)
    types = [result.type.text for result in formulas.results if result.name in formula.names]
    if len(types) > 1 and set(types) != {"Tensor"}:
        yield Diagnostic(
            "one formula cannot give the tangents of a list and of other results", formula.place, "split it"
        )


def _against_automatic(formula: Formula, formulas: Formulas) -> str | None:
    """Returns why a forward formula cannot be derived, or None if it can."""
    if len(formulas.results) != 1:
        return "is for an operator with one result"
    if not formulas.inputs:
        return "needs a reverse formula"
    if formula.expression.text == AUTO_LINEAR:
        return "cannot be used for a '_foreach_' operator" if is_foreach(formulas.schema) else None
    if formulas.mutated:
        return "cannot be used for an in-place operator"
    if [argument.type.text for argument in formulas.inputs] != ["Tensor"]:
        return "is for an operator with one differentiable Tensor"
    if (
        not formulas.reverse[0]
        .expression.variables.keys()
        .isdisjoint(["grads", "grad_input_mask", *formulas.named_gradients])
    ):
        return "needs a reverse formula that says 'grad'"
    return None


def _check_saved(node: Node) -> Iterator[Diagnostic]:
    for gradient in node.gradients:
        formula, expression = gradient.formula, gradient.formula.expression
        for saved in gradient.needs.saved:
            source = saved.source
            token = expression.variables.get(source.name)
            place = expression.place_of(token) if token else expression.place
            if saved.property is None and not can_be_saved(source.type):
                message = f"a '{source.type}' cannot be kept for the backward pass"
                yield Diagnostic(message, place, "have the operator return what the formula needs")
            elif saved.property is not None and _is_argument(saved.name(), node.formulas):
                message = f"this property of '{source.name}' is kept as '{saved.name()}', which is also an argument"
                yield Diagnostic(message, place, "rename that argument")
            elif saved.property is Property.STRIDES and formula.names != (source.name,):
                message = f"the strides of '{source.name}' are kept only for the formula of '{source.name}' alone"
                yield Diagnostic(message, place, f"write TensorGeometry({source.name}).sym_strides()")


def _check_custom_gradients(formulas: Formulas) -> Iterator[Diagnostic]:
    """Yields what is almost surely a mistake, though some of ATen's entries do it on purpose."""
    results = formulas.differentiable_results
    names = ["grad", "grads", *formulas.named_gradients]
    has_several = len(results) > 1 or any(result.type.is_list for result in results)
    for formula in formulas.reverse:
        expression = formula.expression
        if has_several and "grad" in expression.variables:
            message = "'grad' is the gradient of one tensor, and this operator has several that are differentiable"
            yield Diagnostic(message, expression.place_of(expression.variables["grad"]), "write 'grads[0]' and so on")
        is_constant = any(token.text.startswith(("zeros", "not_implemented", "Tensor")) for token in expression.tokens)
        if not is_constant and expression.variables.keys().isdisjoint(names) and len(expression.tokens) > 1:
            message = f"the gradient of '{formula.names[0]}' does not depend on the gradient of the result"
            yield Diagnostic(message, expression.place, "multiply the derivative by 'grad'", "warning")


def _check_custom_mutation(formulas: Formulas) -> Iterator[Diagnostic]:
    mutated, place = formulas.mutated, formulas.located.place
    if sum(result.writes for result in formulas.results) > 1:
        fix = "give the formulas to a functional variant"
        yield Diagnostic("an operator with formulas can return only one of the tensors that it writes to", place, fix)
    elif mutated is not None and mutated not in formulas.inputs:
        fix = f"if the old value does not matter, add '{mutated.name}: zeros_like(grad)'"
        yield Diagnostic(f"'{mutated.name}' is written in place, and needs a formula", place, fix)
    for argument in formulas.inputs:
        if argument.writes and argument is not mutated:
            yield _mutated_without_history(argument, formulas)


def _mutated_without_history(argument: Argument, formulas: Formulas) -> Diagnostic:
    formula = next(formula for formula in formulas.reverse if argument.name in formula.names)
    message = f"'{argument.name}' is written to and is no result, so it cannot have a gradient"
    return Diagnostic(
        message, formula.place, "mark it non_differentiable, or give the formulas to a functional variant"
    )
