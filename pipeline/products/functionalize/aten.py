"""ATen's RegisterFunctionalization.cpp: kernels that turn a mutation or a view into a functional call."""

from collections.abc import Iterator
from typing import NamedTuple

from ...base.forms import Form, Fragment, OwnFrame, Role, Slot
from ...model.operator import Family, Operator
from ...profiles.profile import IMPLICIT
from ..api.kernels import declaration_block, declarations
from ..context import Context, fact_about, shard_among
from ..library_blocks import impl_block, impl_line, needs_block
from ..product import Product
from ..register.boxing import boxing_include, registered_function
from .mutations import mutation_kernel
from .names import KEY, kernel_name, on_meta, unwrapped, view_meta_name
from .view_metas import has_many_outputs, replayed_copy, view_variants

# A form that registers for a key is named after it.
_FORM = f"Register{KEY}.cpp"


class _Kernel(NamedTuple):
    """What one operator registers for the Functionalize key."""

    operator: Operator
    #: None for a view that decomposes, which registers its CompositeImplicitAutograd kernel.
    definition: str | None


def _shard_paths(context: Context) -> tuple[str, ...]:
    return context.shard_paths("RegisterFunctionalization", fine=16, torchgen=4)


def _forms(context: Context) -> Iterator[Form]:
    slots = {
        "ops_headers": Slot(),
        "func_definitions": Slot(nested=OwnFrame("namespace {\n\n${machinery}\n\n${kernels}\n\n} // namespace")),
        "machinery": Slot(context.render("functionalization/machinery.cpp.j2")),
        "kernels": Slot(),
        "func_registrations": Slot(),
    }
    form = context.form(_FORM, slots, frame="RegisterFunctionalization.cpp")
    yield form._replace(always=context.required_shards(_shard_paths(context)), key=KEY)


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    # A selective build has no functionalization.
    if context.options.selected is not None:
        return
    kernels = [*_mutation_kernels(family, context), *_view_kernels(family, context)]
    if not kernels:
        return
    paths = _shard_paths(context)
    source = shard_among(paths, family.name, _FORM)
    for operator, definition in kernels:
        if definition is None:
            function = _decomposition(operator, family, context)
        else:
            yield Fragment(source, "kernels", definition, fact_about(operator, Role.GENERATED_KERNEL))
            name = f"functionalization::{kernel_name(operator)}"
            function = registered_function(operator, name, context, as_pointer=True)
        if needs_block(operator, context):
            yield from impl_block(operator, function, KEY, source, "kernels")
        else:
            yield impl_line(operator, function, source, "func_registrations")
    if context.options.per_operator_headers:
        yield Fragment(source, "ops_headers", _prerequisites(kernels, family, context))


def _is_written_by_hand(operator: Operator, context: Context) -> bool:
    by_hand = context.profile.operators.functionalized_by_hand
    return operator.conventions.special_treatment and by_hand.includes(operator.label)


def _mutation_kernels(family: Family, context: Context) -> Iterator[_Kernel]:
    for group in family.groups:
        if any(_is_written_by_hand(operator, context) for operator in group.operators):
            continue
        for operator in group.operators:
            if operator is group.functional or operator.implicit:
                continue
            definition = mutation_kernel(operator, group.functional, context, runs_on_meta=True, checks_absent=False)
            yield _Kernel(operator, definition)


def _view_kernels(family: Family, context: Context) -> Iterator[_Kernel]:
    for group in family.views:
        if _is_written_by_hand(group.view, context):
            continue
        copy = replayed_copy(group)
        for operator in view_variants(group):
            if operator.implicit:
                if context.profile.switches.functionalizes_composite_views:
                    yield _Kernel(operator, None)
            elif copy:
                yield _Kernel(operator, _view_kernel(operator, copy, context, in_place=operator is group.inplace))


def _view_kernel(view: Operator, copy: Operator, context: Context, *, in_place: bool) -> str:
    signature = context.api(view).dispatcher
    base, *attributes = view.schema.inputs
    tensors = [argument.name for argument in view.schema.inputs if argument.is_tensor]
    inner = unwrapped(tensors)
    return context.render(
        "functionalization/view.cpp.j2",
        head=signature.head(kernel_name(view)),
        returns=signature.returns,
        in_place=in_place,
        base=base.name,
        tensors=tensors,
        view_call=context.call(view, signature, inner),
        copy_call=context.call(copy, signature, inner),
        meta_call=context.call(view, signature, on_meta(tensors)),
        view_meta=view_meta_name(view),
        symbolic=", ".join([argument.name for argument in view.schema.inputs if argument.type.base == "SymInt"]),
        many=has_many_outputs(view),
        attributes=[argument.name for argument in attributes],
    )


def _decomposition(operator: Operator, family: Family, context: Context) -> str:
    """Returns a pointer to the operator's CompositeImplicitAutograd kernel. The cast chooses among C++ overloads."""
    kernel = family.indices[IMPLICIT].kernels[operator.label]
    signature = context.api(operator).positional(kernel.symint)
    return f"static_cast<{signature.returns} (*)({signature.types})>(&{kernel.namespace}::{kernel.name})"


def _prerequisites(kernels: list[_Kernel], family: Family, context: Context) -> str:
    """Returns the includes and the declarations that the family's kernels and registrations need."""
    text = "".join([context.include(root, "_ops") for root in family.by_root])
    text += "".join([boxing_include(kernel.operator, context) for kernel in kernels])
    decomposed = {kernel.operator for kernel in kernels if kernel.definition is None}
    if decomposed:
        # The source does not include `_native.h`, which changes whenever any key's kernel is renamed.
        implicit = declarations(family, family.indices[IMPLICIT], context)
        text += declaration_block([kernel for kernel in implicit if kernel.operator in decomposed], defaults=False)
    return text


FUNCTIONALIZATION = Product("functionalization", _forms, _emit)
