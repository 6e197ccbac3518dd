"""Which kernels torch cannot call boxed without our help. templates/support/boxing.h.j2 has that help."""

from ...model.operator import Operator
from ...model.type_rules import needs_boxing
from ..context import Context


def is_boxed(operator: Operator, context: Context) -> bool:
    """Whether the operator's kernels are registered with a boxed entry point alone."""
    schema = operator.schema
    return operator.conventions.takes_any_schema and (schema.is_variadic or needs_boxing(schema, context.profile))


def keeps_strings(operator: Operator, context: Context) -> bool:
    """Whether torch would free a string too early. The `torchgen` drop-in has no support code to prevent it."""
    strings = [argument.type for argument in operator.schema.inputs if argument.type.base == "str"]
    has_support_code = context.options.style.allows_own_files or context.layout.support_namespace is not None
    if not strings or not has_support_code:
        return False
    returns_string = any(result.type.base == "str" for result in operator.schema.returns)
    returns_view = returns_string and not operator.conventions.owns_returned_strings
    return returns_view or any(type.has_list for type in strings)


def registered_function(operator: Operator, function: str, context: Context, *, as_pointer: bool = False) -> str:
    """Returns what `m.impl` is given for the C++ function of that name.

    With `as_pointer`, kernels of one signature share their boxing code where they can, and a call costs a little more.
    """
    if operator.schema.is_variadic:
        return f"torch::CppFunction::makeFromBoxedFunction<&{function}>()"
    if is_boxed(operator, context):
        return f"opforge::boxed<&{function}>()"
    if keeps_strings(operator, context):
        return f"opforge::keeping_strings<&{function}>()"
    return f"&{function}" if as_pointer else f"TORCH_FN({function})"


def boxing_include(operator: Operator, context: Context) -> str:
    """Returns the line that a source of ATen or of a library needs in order to register the operator, or ''.

    Register<Key>.cpp has it anyway.
    """
    returns_scalars = any(result.type.base == "Scalar" and result.type.is_list for result in operator.schema.returns)
    needs_help = returns_scalars or keeps_strings(operator, context) or is_boxed(operator, context)
    if context.options.style.allows_own_files and needs_help:
        return f"#include {context.support_header}\n"
    return ""
