"""The Autocast kernels of a custom operator that states a policy. They stand beside its schema."""

from collections.abc import Iterator

from ..base.forms import Fragment, Output, Role
from ..model.operator import Operator
from .context import Context, fact_about
from .library_blocks import in_block
from .support_headers import SupportHeader

AUTOCAST_HEADER = SupportHeader("AutocastSupport.h", "support/autocast.h.j2")


def autocast_beside_schema(operator: Operator, source: Output, slot: str, context: Context) -> Iterator[Fragment]:
    """Yields the block that registers the kernels, the header, and its line for the slot `includes` of `source`."""
    if not operator.autocast:
        return
    yield AUTOCAST_HEADER.needed(context)
    yield Fragment(source, "includes", AUTOCAST_HEADER.include(context))
    line = f'opforge::autocast::add<opforge::autocast::Policy::{operator.autocast}>(m, "{operator.label}");\n'
    fact = fact_about(operator, Role.REGISTRATION)._replace(key="Autocast")
    yield from in_block(f"TORCH_LIBRARY_FRAGMENT({operator.namespace}, m)", [Fragment(source, slot, line, fact)])
    yield Fragment(source, slot, "\n")
