"""A `_foreach_X` operator without formulas takes those of `X`, and applies them to each item of its lists."""

from collections.abc import Iterable

from ..schema import Argument, Schema
from .formulas import DEFAULT, FOREACH_PREFIX, Formulas
from .nodes import Pairing


def find_reference(foreach: Schema, candidates: Iterable[Formulas]) -> tuple[Formulas, Pairing] | None:
    """Returns the formulas of the operator that `foreach` repeats, and how the arguments of the two pair up."""
    if foreach.outs or not _has_usual_shape(foreach):
        return None
    root = foreach.name.root.removeprefix(FOREACH_PREFIX)
    fitting = []
    for formulas in candidates:
        schema = formulas.schema
        is_namesake = schema.name.root == root and not schema.name.dunder
        if is_namesake and formulas.key == DEFAULT and _fits(formulas, foreach):
            fitting.append(formulas)
    if not fitting:
        return None
    reference = min(fitting, key=lambda formulas: (formulas.schema.name.inplace, len(formulas.schema.inputs)))
    names = [argument.name for argument in reference.schema.inputs]
    return reference, dict(zip(names, foreach.inputs, strict=False))


def _has_usual_shape(foreach: Schema) -> bool:
    """Whether the operator starts with a list of tensors, and either updates just that list or returns a new one."""
    if not foreach.inputs or foreach.inputs[0].type.text != "Tensor[]":
        return False
    if foreach.name.inplace:
        return foreach.written == [foreach.inputs[0]] and not foreach.returns
    return not foreach.written and [result.text for result in foreach.returns] == ["Tensor[]"]


def _fits(formulas: Formulas, foreach: Schema) -> bool:
    schema = formulas.schema
    if schema.written and not (schema.name.inplace and foreach.name.inplace):
        return False
    if len(schema.inputs) < len(foreach.inputs) or [result.type.text for result in formulas.results] != ["Tensor"]:
        return False
    if foreach.inputs[0].type.element is not schema.inputs[0].type or formulas.inputs[:1] != [schema.inputs[0]]:
        return False
    # `_foreach_add.Scalar` has no `alpha`, and the formulas of `add.Scalar` need none.
    left_out = schema.inputs[len(foreach.inputs) :]
    if any(argument.default is None or _is_used(argument, formulas) for argument in left_out):
        return False
    return all(
        one.type in (many.type, many.type.element) for one, many in zip(schema.inputs, foreach.inputs, strict=False)
    )


def _is_used(argument: Argument, formulas: Formulas) -> bool:
    expressions = [formula.expression for formula in (*formulas.reverse, *formulas.forward)]
    return argument.is_tensor or any(argument.name in expression.variables for expression in expressions)


def is_list_of_items(name: str, formulas: Formulas, pairing: Pairing) -> bool:
    """Whether the `_foreach_` operator has a value per item for an argument, rather than one for all items."""
    (argument,) = [each for each in formulas.schema.inputs if each.name == name]
    return pairing[name].type is not argument.type
