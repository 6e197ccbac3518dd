"""Wrappers for a library's existing kernels, which keep their names and signatures: `CPU: ::fused::add`.

We never see such a kernel's signature. The compiler does, and templates/library/ExistingKernels.h.j2 converts to it.
"""

from collections.abc import Iterator

from ...base.forms import Emitted, Form, Fragment, Output, OwnFrame, Slot
from ...base.locations import Step
from ...model.operator import Kernel, Operator
from ...model.registration import IndexedFamily, Registration
from ..context import BANNER, Context
from ..mutation_tracking import tracking_statement
from ..product import Product
from ..results import results_of, returning
from .boxing import SUPPORT_HEADER, keeps_strings
from .guards import guard_statements

HEADER = "ExistingKernels.h"


def definition(registration: Registration, kernel: Kernel, name: str, context: Context) -> str:
    """Returns the C++ of the wrapper of that name."""
    schema, signature = registration.operator.schema, context.api(registration.operator).dispatcher
    written = [source.name for result in schema.returns if result.writes and (source := schema.source_of(result))]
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
    keeps = "true" if keeps_strings(operator, context) else "false"
    return f"opforge::existing::registered<&{wrapper}, &{kernel.qualified_name}, /*KeepsStrings=*/{keeps}>()"


def _forms(context: Context) -> Iterator[Form]:
    text = context.render(
        "library/ExistingKernels.h.j2", banner=BANNER, support=context.layout.include_prefix + SUPPORT_HEADER
    )
    yield Form(HEADER, OwnFrame("${text}\n"), {"text": Slot(text)}, Step.HEADERS)


def _emit(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
    """The header exists only if some operator needs it."""
    if any(registration.kernel and registration.kernel.existing for registration in family.registrations):
        yield Fragment(Output(context.layout.path_prefix + HEADER, HEADER), "text", "")


EXISTING_KERNELS = Product("existing kernels", _forms, _emit)
