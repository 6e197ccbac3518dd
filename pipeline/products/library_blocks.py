"""Where `m.def` and `m.impl` lines stand.

A frame opens a `TORCH_LIBRARY` block only for the namespace of the layout. ATen's YAML may also hold operators of other
namespaces, and each of those brings a block of its own.
"""

from collections.abc import Iterator

from ..base.forms import Fragment, Output, Role
from ..model.operator import Operator
from .context import Context, fact_about


def needs_block(operator: Operator, context: Context) -> bool:
    """Whether the operator's lines cannot stand in the block that the frame opens."""
    return operator.namespace != context.layout.namespace


def in_block(macro: str, lines: list[Fragment]) -> Iterator[Fragment]:
    """Yields a block that `macro` opens around one-line fragments of one slot. Each line keeps its fact."""
    output, slot = lines[0].output, lines[0].slot
    yield Fragment(output, slot, f"{macro} {{\n")
    for line in lines:
        yield line._replace(text=f"  {line.text}")
    yield Fragment(output, slot, "}\n")


def impl_line(operator: Operator, function: str, output: Output, slot: str) -> Fragment:
    """Returns the line that registers the C++ expression `function` for the operator."""
    return Fragment(output, slot, f'm.impl("{operator.label}", {function});\n', fact_about(operator, Role.REGISTRATION))


def backend_impl_line(
    operator: Operator, function: str, key: str, output: Output, slot: str, context: Context
) -> Fragment:
    """Returns a backend's `m.impl` line. Its templates may put a condition on it."""
    values = {"backend": context.backend, "operator": operator, "dispatch_key": key, "function": function}
    text = context.render("backend/registration.cpp.j2", **values)
    return Fragment(output, slot, text, fact_about(operator, Role.REGISTRATION)._replace(key=key))


def impl_block(operator: Operator, function: str, key: str, output: Output, slot: str) -> Iterator[Fragment]:
    """Yields the operator's `m.impl` line in a block of its own, and an empty line after that."""
    macro = f"TORCH_LIBRARY_IMPL({operator.namespace}, {key}, m)"
    line = impl_line(operator, function, output, slot)
    yield from in_block(macro, [line._replace(fact=fact_about(operator, Role.REGISTRATION)._replace(key=key))])
    yield Fragment(output, slot, "\n")
