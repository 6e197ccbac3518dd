"""How the derivatives of one of the user's ATen families differ from the wheel's.

Two derivatives are the same if they give the same C++, so an edit of white space or of another entry changes nothing.
"""

from ..model.registration import IndexedFamily
from ..products.autograd import views
from ..products.autograd.kernels import kernel_definition, shared_kernel
from ..products.autograd.nodes import node_class, node_methods
from ..products.autograd.style import IN_TREE, OVERLAY
from ..products.context import Context
from ..profiles.profile import IN_PLACE_OR_VIEW


def derivative_texts(family: IndexedFamily | None, context: Context) -> dict[tuple[str, str], str]:
    """Returns the code that an overlay would have for each registration, by its key and its operator's label."""
    if family is None or family.autograd is None:
        return {}
    texts = {}
    for derivative in family.autograd.derivatives:
        text = shared_kernel(derivative, OVERLAY) or kernel_definition(derivative, OVERLAY, context)
        if node := derivative.node:
            # A new entry renumbers the nodes of those after it, which is no reason to replace them.
            text = (text + node_methods(node, OVERLAY, context)).replace(node.name, "")
        texts[derivative.key, derivative.operator.label] = text
    for view in family.autograd.views:
        texts[IN_PLACE_OR_VIEW, view.label] = views.view_kernel(view, family.autograd, OVERLAY, context)
    return texts


def changed_nodes(stock: IndexedFamily | None, family: IndexedFamily, context: Context) -> list[str]:
    """Returns the names of the family's nodes that are not just the wheel's nodes of these names."""
    stock_texts = _node_texts(stock, context)
    return [name for name, text in _node_texts(family, context).items() if stock_texts.get(name) != text]


def _node_texts(family: IndexedFamily | None, context: Context) -> dict[str, str]:
    nodes = family.autograd.nodes if family and family.autograd else []
    return {node.name: node_class(node, IN_TREE, context) + node_methods(node, IN_TREE, context) for node in nodes}
