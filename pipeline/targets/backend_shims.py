"""What a backend's lists `shims` and `without_shims` say about the operators of one family."""

from collections.abc import Sequence

from ..base.diagnostics import Problems
from ..cpp import c_abi
from ..model.backend import Item
from ..model.operator import Operator
from ..model.registration import IndexedFamily
from ..read.backend_lists import named_by


def shim_choices(items: Sequence[Item], family: IndexedFamily, problems: Problems) -> dict[Operator, bool]:
    """Returns whether each operator that the two lists name gets a shim."""
    choices: dict[Operator, bool] = {}
    for item in items:
        operator = named_by(item, family.operators) if item.section in ("shims", "without_shims") else None
        if operator is None:
            continue
        is_wanted = item.section == "shims"
        if choices.setdefault(operator, is_wanted) != is_wanted:
            message = f"'{item.label}' is listed in both 'shims' and 'without_shims'"
            problems.error(message, item.place, "keep it in one of the two")
        elif is_wanted and (reason := _obstacle(operator, family)):
            problems.error(f"'{item.label}' cannot have a shim: {reason}", item.place, "remove it from 'shims'")
    return choices


def _obstacle(operator: Operator, family: IndexedFamily) -> str | None:
    schema = operator.schema
    with_functions = [each for library in family.libraries.values() for each in library.operators]
    if schema.is_variadic or (operator.namespace != "aten" and operator not in with_functions):
        return "it has no C++ function to call"
    without_form = [argument for argument in schema.arguments if c_abi.inward(argument, True) is None]
    if schema.kind not in ("out", "inplace"):
        without_form += [result for result in schema.returns if c_abi.outward(result, "", "") is None]
    return f"the type {without_form[0].type} has no form in C" if without_form else None
