"""Kernels that are written in terms of other operators: those of `autogen` variants, and those of view copies."""

from collections.abc import Iterator

from ..base.forms import Form, Fragment, Joining, Output, Role, Slot
from ..cpp.convert import options_like
from ..model.operator import Family, Group, Operator
from ..model.schema import Schema
from ..model.views import has_generated_copy
from ..profiles.profile import EXPLICIT, NON_FUNCTIONAL
from .context import Context, fact_about
from .overlap import overlap_check
from .product import Product
from .results import results_of, returning

_FORM = "CompositeViewCopyKernels.cpp"
_VIEW_COPIES = "CompositeViewCopyKernel_Definitions"
_FUNCTIONALS = "GeneratedCompositeFunctional_Definitions"
_OUTS = "GeneratedCompositeOut_Definitions"


def _source(context: Context) -> Output:
    return Output(context.layout.path_prefix + context.layout.generated_kernels_source, _FORM)


def _forms(context: Context) -> Iterator[Form]:
    slots = {
        "ops_headers": Slot(joining=Joining.SORTED_LINES),
        _VIEW_COPIES: Slot(),
        _FUNCTIONALS: Slot(),
        _OUTS: Slot(),
    }
    yield context.form(_FORM, slots)._replace(always=context.required_shards((_source(context).path,)))


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    kernels = list(_kernels(family, context))
    if not kernels:
        return
    source = _source(context)
    for operator, slot, definition in kernels:
        yield Fragment(source, slot, definition, fact_about(operator, Role.GENERATED_KERNEL))
    for root in family.by_root:
        yield Fragment(source, "ops_headers", context.include(root, "_ops"))
    if context.layout.exports:
        for line in _exporting_declarations(family, context):
            yield Fragment(source, "ops_headers", line)


def _kernels(family: Family, context: Context) -> Iterator[tuple[Operator, str, str]]:
    """Yields each operator whose kernel is generated, with the slot and the text of its definition."""
    for views in family.views:
        if views.copy and has_generated_copy(views):
            yield views.copy, _VIEW_COPIES, _view_copy_kernel(views.copy, views.view, family, context)
    for operator in family.operators:
        if operator.generated and not operator.schema.outs:
            yield operator, _FUNCTIONALS, _functional_kernel(operator, family, context)
    for group in family.groups:
        if group.out.generated:
            yield group.out, _OUTS, _out_kernel(group, family, context)


def _exporting_declarations(family: Family, context: Context) -> Iterator[str]:
    """Yields the declarations that give the generated kernels their export macro.

    The source does not include `_native.h` for them, since renaming any kernel of the family would then recompile it.
    """
    for key in (EXPLICIT, NON_FUNCTIONAL):
        for operator in family.operators:
            kernel = family.kernel(operator, key)
            if kernel and kernel.generated:
                yield f"namespace {kernel.namespace} {{ {context.export}{_head(operator, key, family, context)}; }}\n"


def _head(operator: Operator, key: str, family: Family, context: Context) -> str:
    kernel = family.indices[key].kernels[operator.label]
    return context.api(operator).positional(kernel.symint).head(kernel.name)


def _functional_kernel(functional: Operator, family: Family, context: Context) -> str:
    """Returns a kernel that runs the in-place or mutable variant on clones."""
    variants = family.variants[functional]
    mutation = variants.get("inplace") or variants["mutable"]
    api, schema = context.api(functional), mutation.schema
    clones = {argument.name: f"opforge_clone_{argument.name}" for argument in schema.written}
    makes_results = any(not result.writes for result in schema.returns)

    # A mutation that makes no result has nothing to do on meta tensors, so the user need not write a kernel for them.
    tensors_to_check = ""
    if context.layout.can_skip_meta_mutations and not makes_results and not family.has_meta_kernel(mutation):
        tensors_to_check = ", ".join([argument.name for argument in schema.inputs if argument.is_tensor])

    return context.render(
        "composites/functional.cpp.j2",
        head=_head(functional, EXPLICIT, family, context),
        clones=clones,
        unless_meta=tensors_to_check,
        makes_results=makes_results,
        call=context.call(mutation, api.dispatcher, clones),
        result=returning(_functional_results(schema, clones), api.returns),
    )


def _functional_results(mutation: Schema, clones: dict[str, str]) -> list[str]:
    """Returns what the mutation returns, followed by what it only writes, with clones in place of its arguments."""
    values = []
    for result, value in zip(mutation.returns, results_of(len(mutation.returns)), strict=True):
        argument = mutation.source_of(result) if result.writes else None
        values.append(clones[argument.name] if argument else value)
    return values + [clones[argument.name] for argument in mutation.hidden_results()]


def _out_kernel(group: Group, family: Family, context: Context) -> str:
    """Returns a kernel that calls the functional variant, and copies its results."""
    api, functional, schema = context.api(group.out), group.functional, group.out.schema
    outs = [out.name for out in schema.outs]
    destinations = list(outs)
    if functional.conventions.out_variant_updates_inputs:
        destinations += [argument.name for argument in schema.positional if argument.writes]
    options = options_like(outs[0]) if functional.schema.options else None
    # The mutable variant gives mutated inputs that overlap a meaning, which this kernel cannot keep.
    mutates_inputs = len(destinations) > len(outs)
    return context.render(
        "composites/out.cpp.j2",
        overlap_check=overlap_check(group.out, "opforge_aliasing", "overlap", context) if mutates_inputs else "",
        head=_head(group.out, EXPLICIT, family, context),
        call=context.call(functional, api.dispatcher, options),
        copies=list(zip(destinations, results_of(len(functional.schema.returns)), strict=False)),
        result=returning(outs, api.returns) if schema.returns else "",
    )


def _view_copy_kernel(copy: Operator, view: Operator, family: Family, context: Context) -> str:
    """Returns a kernel that makes the view, and clones it."""
    kernel = family.indices[NON_FUNCTIONAL].kernels[copy.label]
    signature = context.api(copy).positional(kernel.symint)
    head = signature.head(kernel.name)
    reshapes = context.profile.operators.reshaping_view_copies.includes(copy.label)
    if reshapes:
        # These are two names of one type. torchgen has the second here, and tools compare definitions as text.
        head = head.replace("c10::SymIntArrayRef", "at::SymIntArrayRef")
    return context.render(
        "composites/view_copy.cpp.j2",
        head=head,
        call=context.call(view, signature),
        many=view.schema.returns[0].type.is_list,
        reshapes=reshapes,
    )


GENERATED_KERNELS = Product("generated kernels", _forms, _emit)
