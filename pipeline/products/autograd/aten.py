"""ATen's backward nodes and autograd kernels, and its kernels for ADInplaceOrView.

A family's nodes are declared in a header of their own, and defined in the source that has its kernels. Only PyTorch's
own sources see all nodes, through Functions.h. So an edited formula recompiles one small source. The methods for
compiled autograd would take a third of that time and hold no formula, so they stand in sources of their own.
"""

from collections.abc import Iterator

from ...base.forms import Claim, Emitted, Form, Fragment, Joining, Output, OwnFrame, Role, Slot
from ...model.autograd.derivatives import Derivative, FamilyDerivatives
from ...model.autograd.nodes import Node
from ...model.autograd.scope import AUTOGRAD
from ...model.autograd.tables import Table
from ...model.names import family_of
from ...model.registration import IndexedFamily
from ...profiles.profile import IN_PLACE_OR_VIEW
from ..context import Context, fact_about
from ..library_blocks import impl_block, impl_line, needs_block
from ..product import Product
from . import views
from .aten_files import (
    include_line,
    own_form,
    registration,
    shard,
    shard_form,
    single_file,
    single_file_form,
    support_form,
)
from .kernels import kernel_definition, kernel_name, shared_kernel
from .nodes import node_class, node_methods
from .style import IN_TREE

KERNELS = "VariableType.cpp"
SUPPORT_HEADER = "AutogradSupport.h"
#: With this many, a source takes about twice as long to compile as an empty one with a precompiled header does.
_KERNEL_SHARDS = 128
_TRACING = "Functions.cpp"
_TRACING_SHARDS = 64
_NODE_HEADER = "nodes.h"
_ALL_NODES = "Nodes.h"
_TRACKING = "ADInplaceOrViewType.cpp"
_TRACKING_SHARDS = 8
_VIEW_SUPPORT = "ViewSupport.h"
_SORTED = Slot(joining=Joining.SORTED_LINES)


def _autograd_forms(context: Context) -> Iterator[Form]:
    yield support_form(SUPPORT_HEADER, "autograd/support.h.j2", context)
    yield single_file_form("VariableType.h", {})
    all_nodes = context.render("autograd/all_nodes.h.j2", include=include_line(_ALL_NODES).strip())
    yield single_file_form("Functions.h", {"autograd_function_declarations": Slot(all_nodes)})
    yield single_file_form(
        _ALL_NODES, {"includes": _SORTED}, OwnFrame("// ${generated_comment}\n#pragma once\n\n${includes}\n")
    )
    frame = OwnFrame(context.render("autograd/nodes.h.j2", include=include_line("Functions.h").strip()))
    yield own_form(_NODE_HEADER, frame, {"classes": Slot()})._replace(exclusive=True)
    blocks = OwnFrame("TORCH_LIBRARY_IMPL(aten, Autograd, m) {\n  ${registrations}\n}\n\n${blocks}")
    slots = {
        "user_includes": Slot(context.user_includes()),
        "autograd_function_definitions": Slot(),
        "type_derived_method_definitions": Slot(),
        "wrapper_registrations": Slot(nested=blocks),
        "registrations": Slot(),
        "blocks": Slot(),
    }
    yield shard_form(KERNELS, ["Functions.cpp", KERNELS], SUPPORT_HEADER, slots, AUTOGRAD, context)
    yield shard_form(_TRACING, [_TRACING], SUPPORT_HEADER, {"autograd_function_definitions": Slot()}, AUTOGRAD, context)


def _emit_autograd(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
    assert family.autograd is not None
    source = shard(KERNELS, family, _KERNEL_SHARDS, context)
    for node in family.autograd.nodes:
        yield from _node(node, family, family.autograd, source, context)
    for derivative in family.autograd.derivatives:
        yield from _kernel(derivative, family, source, context)


def _node_header(family: str) -> str:
    return f"nodes/{family}.h"


def _node(
    node: Node, family: IndexedFamily, autograd: FamilyDerivatives, source: Output, context: Context
) -> Iterator[Emitted]:
    label = str(node.formulas.schema.name)
    users = [derivative for derivative in autograd.derivatives if derivative.node is node]
    # The backward of a view ends in `as_strided`, which a trace cannot follow.
    is_view = any(Table.ROOT_VIEWS in user.tables for user in users if user.operator.label == label)
    header = _node_header(family.name)
    output = single_file(header)._replace(form=single_file(_NODE_HEADER).form)
    yield Claim(f"torch::autograd::generated::{node.name}", label)
    yield Fragment(output, "classes", node_class(node, IN_TREE, context, is_traceable=not is_view))
    yield Fragment(single_file(_ALL_NODES), "includes", include_line(header))
    yield Fragment(source, "includes", include_line(header))
    operator = users[0].operator if users else family.operators[0]
    methods = node_methods(node, IN_TREE, context, with_tracing=False)
    yield Fragment(source, "autograd_function_definitions", methods, fact_about(operator, Role.DERIVATIVE))
    tracing = shard(_TRACING, family, _TRACING_SHARDS, context)
    yield Fragment(tracing, "includes", include_line(header))
    yield Fragment(tracing, "autograd_function_definitions", node_methods(node, IN_TREE, context, with_formulas=False))


def _kernel(derivative: Derivative, family: IndexedFamily, source: Output, context: Context) -> Iterator[Fragment]:
    operator, node = derivative.operator, derivative.node
    kernel = shared_kernel(derivative, IN_TREE)
    if kernel is None:
        kernel = f"TORCH_FN(VariableType::{kernel_name(derivative)})"
        definition = kernel_definition(derivative, IN_TREE, context)
        yield Fragment(source, "type_derived_method_definitions", definition, fact_about(operator, Role.DERIVATIVE))
    if node is not None and derivative.has_node_per_item:
        yield Fragment(source, "includes", include_line(_node_header(family_of(node.formulas.schema.name.base))))
    if derivative.key == AUTOGRAD and not needs_block(operator, context):
        yield impl_line(operator, kernel, source, "registrations")
    else:
        yield from impl_block(operator, kernel, derivative.key, source, "blocks")


def _tracking_forms(context: Context) -> Iterator[Form]:
    yield support_form(_VIEW_SUPPORT, "autograd/view_support.h.j2", context)
    yield single_file_form("ViewFuncs.h", {"ops_headers": _SORTED, "view_func_declarations": Slot()})
    methods = shard_form(
        "ViewFuncs.cpp", ["ViewFuncs.cpp"], _VIEW_SUPPORT, {"view_func_definitions": Slot()}, IN_PLACE_OR_VIEW, context
    )
    yield methods._replace(always=(single_file("ViewFuncs.cpp").path,))
    slots = {
        "ops_headers": _SORTED,
        "inplace_or_view_method_definitions": Slot(),
        "inplace_or_view_wrapper_registrations": Slot(),
    }
    yield shard_form(_TRACKING, [_TRACKING], _VIEW_SUPPORT, slots, IN_PLACE_OR_VIEW, context)


def _emit_tracking(family: IndexedFamily, context: Context) -> Iterator[Fragment]:
    autograd = family.autograd
    assert autograd is not None
    source = shard(_TRACKING, family, _TRACKING_SHARDS, context)
    for operator in dict.fromkeys(derivative.operator for derivative in autograd.derivatives):
        include = context.include(operator.name.root, "_ops")
        if operator in autograd.views:
            definition = views.view_kernel(operator, autograd, IN_TREE, context)
        elif views.is_tracked_mutation(operator):
            definition = views.mutation_kernel(operator, context)
        else:
            continue
        if operator in autograd.views and views.can_be_replayed(operator):
            header = single_file("ViewFuncs.h")
            yield Fragment(header, "ops_headers", include)
            yield Fragment(header, "view_func_declarations", views.replay_class(operator, IN_TREE, context))
            yield Fragment(
                single_file("ViewFuncs.cpp"), "view_func_definitions", views.replay_methods(operator, IN_TREE, context)
            )
        yield Fragment(source, "ops_headers", include)
        yield Fragment(
            source, "inplace_or_view_method_definitions", definition, fact_about(operator, Role.GENERATED_KERNEL)
        )
        kernel = f"TORCH_FN(ADInplaceOrView::{views.kernel_name(operator)})"
        yield from registration(
            operator, kernel, IN_PLACE_OR_VIEW, source, "inplace_or_view_wrapper_registrations", context
        )


ATEN_AUTOGRAD = Product("autograd", _autograd_forms, _emit_autograd)
ATEN_TRACKING = Product("views and mutations", _tracking_forms, _emit_tracking)
