"""Derivatives outside torch: those of a library, of a backend and of an overlay.

Their nodes are private to the source that has their kernels. Only what the wheel exports is used.
"""

from collections.abc import Collection, Iterator

from ...base.forms import Fragment, Output, Role
from ...model.autograd.derivatives import Derivative, FamilyDerivatives
from ...model.operator import Operator
from ...profiles.profile import IN_PLACE_OR_VIEW
from ..context import BANNER, Context, fact_about
from ..library_blocks import backend_impl_line, impl_block, in_block
from ..register.boxing import is_boxed
from . import views
from .kernels import kernel_definition, kernel_name, shared_kernel
from .nodes import node_class, node_methods
from .style import AutogradStyle

#: The slot of a frame that takes all of a family's code.
SLOT = "derivatives"


def support_text(context: Context) -> str:
    templates = ("autograd/support.h.j2", "autograd/view_support.h.j2", "autograd/custom_support.h.j2")
    return "\n".join(context.render(template, banner=BANNER, is_in_tree=False) for template in templates)


def family_fragments(
    family: str,
    autograd: FamilyDerivatives,
    derivatives: Collection[Derivative],
    tracked_views: Collection[Operator],
    source: Output,
    style: AutogradStyle,
    context: Context,
) -> Iterator[Fragment]:
    """Yields the code of some of a family's derivatives and views, with all the nodes that they need.

    A `_foreach_` operator has its own copy of a node that it repeats, so each family has a C++ namespace.
    """
    if not derivatives and not tracked_views:
        return
    yield Fragment(source, SLOT, f"namespace opforge_of_{family} {{\n\n")
    users = {derivative.node: derivative.operator for derivative in reversed(list(derivatives))}
    for node, operator in reversed(users.items()):
        if node is not None:
            code = node_class(node, style, context) + node_methods(node, style, context)
            yield Fragment(source, SLOT, code, fact_about(operator, Role.DERIVATIVE))
    for derivative in derivatives:
        yield from _kernel(derivative, source, style, context)
    for view in tracked_views:
        yield from _view(view, autograd, source, style, context)
    yield Fragment(source, SLOT, f"}} // namespace opforge_of_{family}\n\n")


def _kernel(derivative: Derivative, source: Output, style: AutogradStyle, context: Context) -> Iterator[Fragment]:
    kernel = shared_kernel(derivative, style)
    if kernel is None:
        kernel = _registered(derivative.operator, kernel_name(derivative), context)
        definition = kernel_definition(derivative, style, context)
        yield Fragment(source, SLOT, definition, fact_about(derivative.operator, Role.DERIVATIVE))
    operator, key = derivative.operator, derivative.key
    if style.is_for_device:
        line = backend_impl_line(operator, kernel, key, source, SLOT, context)
        yield from in_block(f"TORCH_LIBRARY_IMPL({operator.namespace}, {key}, m)", [line])
        yield Fragment(source, SLOT, "\n")
    else:
        yield from impl_block(operator, kernel, key, source, SLOT)


def _view(
    view: Operator, autograd: FamilyDerivatives, source: Output, style: AutogradStyle, context: Context
) -> Iterator[Fragment]:
    code = ""
    if views.can_be_replayed(view):
        code = views.replay_class(view, style, context) + views.replay_methods(view, style, context)
    code += views.view_kernel(view, autograd, style, context)
    yield Fragment(source, SLOT, code, fact_about(view, Role.GENERATED_KERNEL))
    yield from impl_block(view, _registered(view, views.kernel_name(view), context), IN_PLACE_OR_VIEW, source, SLOT)


def _registered(operator: Operator, function: str, context: Context) -> str:
    return f"opforge::boxed<&{function}>()" if is_boxed(operator, context) else f"TORCH_FN({function})"
