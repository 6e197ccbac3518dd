"""Wrappers for a library's existing kernels, which keep their names and signatures: `CPU: ::fused::add`.

We never see such a kernel's signature. The compiler does, and templates/library/ExistingKernels.h.j2 converts to it.
"""

from ...model.operator import Kernel, Operator
from ...model.registration import Registration
from ..context import Context
from ..mutation_tracking import tracking_statement
from ..results import results_of, returning
from ..support_headers import SupportHeader
from .boxing import is_boxed, keeps_strings, registered_function
from .guards import guard_statements

HEADER = SupportHeader("ExistingKernels.h", "library/ExistingKernels.h.j2")


def definition(registration: Registration, kernel: Kernel, name: str, context: Context) -> str:
    """Returns the C++ of the wrapper of that name."""
    if registration.operator.schema.is_variadic:
        return ""  # The kernel is registered as it is.
    signature = context.api(registration.operator).dispatcher
    written = [argument.name for argument in registration.operator.returned_arguments]
    pairs = zip(results_of(len(written)), written, strict=True)
    return context.render(
        "library/existing_call.cpp.j2",
        name=name,
        signature=signature,
        kernel=kernel.qualified_name,
        guard=guard_statements(registration, name, context),
        mutation_tracking=tracking_statement(registration, context),
        result_type=signature.returns.replace("const at::Tensor &", "at::Tensor").replace("at::Tensor &", "at::Tensor"),
        returned=returning(
            [f"opforge::existing::returned({each}, {source})" for each, source in pairs], signature.returns
        ),
    )


def registered(operator: Operator, kernel: Kernel, wrapper: str, context: Context) -> str:
    """Returns what `m.impl` is given for the wrapper of that name."""
    if operator.schema.is_variadic:
        return registered_function(operator, kernel.qualified_name, context)
    if keeps_strings(operator, context) or is_boxed(operator, context):
        return f"opforge::boxed<&{wrapper}>()"
    return f"opforge::existing::registered<&{wrapper}, &{kernel.qualified_name}>()"
