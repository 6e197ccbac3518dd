"""Tells autograd of a custom operator's mutations, as PyTorch's own build does for ATen's operators.

Each mutating operator gets one boxed kernel for ADInplaceOrView, which stands beside its schema so that no build can
have one without the other. The Autograd keys stay free for derivatives. A kernel on one of those keys takes the call
before ADInplaceOrView does, so its wrapper does the same work. An operator that mutates nothing gets neither.
"""

from collections.abc import Iterable, Iterator

from ..base.forms import Fragment, Output
from ..cpp.types import string_literal
from ..model.operator import Family, Operator
from ..model.registration import Registration
from ..profiles.profile import IMPLICIT, IMPLICIT_NESTED, IN_PLACE_OR_VIEW
from .context import Context
from .library_blocks import impl_block
from .support_headers import SupportHeader

MUTATION_HEADER = SupportHeader("MutationSupport.h", "mutation/support.h.j2")


def tracking_kernel(operator: Operator, family: Family, source: Output, slot: str) -> Iterator[Fragment]:
    """Yields the block that registers the operator's ADInplaceOrView kernel, if it needs one."""
    if operator.schema.written and not family.kernel(operator, IN_PLACE_OR_VIEW):
        function = "track" if operator.autograd_checks else "bump_versions"
        kernel = f"torch::CppFunction::makeFromBoxedFunction<&opforge::mutation::{function}>()"
        yield from impl_block(operator, kernel, IN_PLACE_OR_VIEW, source, slot)


def tracking_beside_schema(
    operator: Operator, family: Family, source: Output, slot: str, context: Context
) -> Iterator[Fragment]:
    """Yields the `tracking_kernel`, the header, and the header's line for the slot `includes` of `source`."""
    if context.layout.support_prefix is not None and operator.schema.written:
        yield MUTATION_HEADER.needed(context)
        yield Fragment(source, "includes", MUTATION_HEADER.include(context))
        yield from tracking_kernel(operator, family, source, slot)


def tracking_statement(registration: Registration, context: Context) -> str:
    """Returns the statement by which a wrapper tracks its own call, or "" if it need not."""
    if not _wrapper_tracks(registration, context):
        return ""
    operator = registration.operator
    schema = operator.schema
    tensors = [argument for argument in schema.arguments if argument.is_tensor]
    return context.render(
        "mutation/call.cpp.j2",
        name=string_literal(f"{operator.namespace}::{operator.name.base}"),
        has_outs=bool(schema.outs),
        written=[argument.name for argument in tensors if argument.writes],
        read=[argument.name for argument in tensors if not argument.writes],
    )


def tracking_includes(registrations: Iterable[Registration], context: Context) -> str:
    """Returns the `#include` line that the wrappers' `tracking_statement` needs, or "" if none has one."""
    if any(_wrapper_tracks(registration, context) for registration in registrations):
        return MUTATION_HEADER.include(context)
    return ""


def _wrapper_tracks(registration: Registration, context: Context) -> bool:
    operator, key = registration.operator, registration.key.name
    if context.layout.support_prefix is None or not operator.conventions.tracks_mutations:
        return False
    if not operator.schema.written or not operator.autograd_checks:
        return False
    return key.startswith("Autograd") or key in (IMPLICIT, IMPLICIT_NESTED)
