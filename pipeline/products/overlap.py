"""The check by which a library's generated kernels refuse mutated arguments that alias each other."""

from ..cpp.types import string_literal
from ..model.operator import Operator
from .context import Context


def overlap_check(operator: Operator, scope: str, test: str, context: Context) -> str:
    """Returns a call of `refuse_overlap` with the function `test`, both in the C++ `scope`, or "" if none is needed."""
    written = operator.schema.written
    writes_several = len(written) > 1 or any(argument.type.has_list for argument in written)
    if not context.layout.refuses_overlap or not writes_several:
        return ""
    name = string_literal(f"{operator.namespace}::{operator.label}")
    arguments = ", ".join(f'{{"{argument.name}", {argument.name}}}' for argument in written)
    return f"{scope}::refuse_overlap({name}, {scope}::{test}, {{{arguments}}})"
