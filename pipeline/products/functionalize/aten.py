"""RegisterFunctionalization.cpp: kernels that turn a mutation or a view into a functional call and some bookkeeping."""

from __future__ import annotations

from collections.abc import Iterator

from ...base.forms import Form, Fragment, Output
from ...model.operator import Family, Operator, ViewGroup
from ...profiles.profile import IMPLICIT
from ..api.kernels import declaration_block, declarations
from ..context import Context, shard_of
from . import view_metas
from .mutations import kernel_name, mutation_kernel, renamed

# A form that registers for a key is named after it.
_FORM = "RegisterFunctionalize.cpp"


def _shards(context: Context) -> list[str]:
    return context.shard_paths("RegisterFunctionalization", fine=16, torchgen=4)


def forms(context: Context) -> Iterator[Form]:
    machinery = context.render("functionalization/machinery.cpp.j2")
    form = context.form(_FORM, "ops_headers", "func_registrations", frame="RegisterFunctionalization.cpp")
    form.frames["func_definitions"] = "namespace {\n\n${machinery}\n\n${kernels}\n\n} // namespace"
    form.fills["machinery"] = machinery
    yield form._replace(always=context.required(_shards(context)), key="Functionalize")


def _by_hand(operators: list[Operator], context: Context) -> bool:
    return any(o.is_aten and context.profile.operators.functionalized_by_hand.includes(o.label) for o in operators)


def _view(operator: Operator, group: ViewGroup, context: Context) -> str:
    assert group.copy is not None
    signature, inputs = context.api(operator).dispatcher, operator.schema.inputs
    tensors = [a.name for a in inputs if a.is_tensor]
    inner = renamed(tensors, "_inner_")
    return context.render(
        "functionalization/view.cpp.j2",
        head=signature.head(kernel_name(operator)),
        returns=signature.returns,
        in_place=operator is group.inplace,
        base=inputs[0].name,
        tensors=tensors,
        view=context.call(operator, signature, inner),
        copy=context.call(group.copy, signature, inner),
        on_meta=context.call(operator, signature, renamed(tensors, "_meta_")),
        meta=view_metas.class_name(operator),
        symbolic=", ".join([a.name for a in inputs if a.type.base == "SymInt"]),
        many=view_metas.has_many_outputs(operator),
        attributes=[a.name for a in inputs[1:]],
    )


def _kernels(family: Family, context: Context) -> Iterator[tuple[Operator, str]]:
    """Each operator that gets a kernel, with its definition. A view that decomposes needs none."""
    for group in family.groups:
        if not _by_hand(group.operators, context):
            for operator in group.operators[1:]:
                if not operator.implicit:
                    yield operator, mutation_kernel(operator, group.functional, context)
    for views in family.views:
        if not _by_hand([views.view], context):
            for operator in filter(None, (views.view, views.inplace)):
                if operator.implicit:
                    yield operator, ""
                elif view_metas.is_replayed(views):
                    yield operator, _view(operator, views, context)


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    if context.options.selected is not None or not (found := list(_kernels(family, context))):
        return
    shards = _shards(context)
    output = Output(shards[shard_of(family.name, len(shards))], _FORM)
    definitions, registrations = [], []
    for operator, definition in found:
        # A pointer, where TORCH_FN would instantiate the boxing code again for each kernel of one signature.
        function = f"&functionalization::{kernel_name(operator)}"
        if not definition:
            kernel = family.indices[IMPLICIT].kernels[operator.label]
            signature = context.api(operator).positional(kernel.symint)
            function = f"static_cast<{signature.returns} (*)({signature.types})>(&{kernel.namespace}::{kernel.name})"
        registration = f'm.impl("{operator.label}", {function});\n'
        definitions.append(definition)
        if operator.is_aten:
            registrations.append(registration)
        else:
            definitions.append(f"TORCH_LIBRARY_IMPL({operator.namespace}, Functionalize, m) {{\n  {registration}}}\n\n")
    yield Fragment(output, "kernels", "".join(definitions))
    yield Fragment(output, "func_registrations", "".join(registrations))
    if context.per_operator:
        needs = "".join([context.header(root, "_ops") for root in family.by_root])
        if decomposed := {operator for operator, definition in found if not definition}:
            # Not `_native.h`, which changes whenever any key's kernel is renamed.
            named = declarations(family, family.indices[IMPLICIT], context)
            needs += declaration_block([d for d in named if d.operator in decomposed], defaults=False)
        yield Fragment(output, "ops_headers", needs)
