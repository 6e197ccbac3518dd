"""Kernels written in terms of other operators: those of `autogen` variants, and of view copies."""

from __future__ import annotations

from collections.abc import Iterator

from ..base.forms import Form, Fragment, Output
from ..cpp.convert import options_like
from ..model.groups import Variants, signature
from ..model.operator import Family, Group, Operator, ViewGroup
from ..model.views import has_generated_copy
from ..profiles.profile import EXPLICIT, NON_FUNCTIONAL, Profile
from .context import Context

_FRAME = "CompositeViewCopyKernels.cpp"
_COPIES = "CompositeViewCopyKernel_Definitions"
_FUNCTIONALS = "GeneratedCompositeFunctional_Definitions"
_OUTS = "GeneratedCompositeOut_Definitions"


def _output(context: Context) -> Output:
    return Output(context.folder + ("GeneratedKernels.cpp" if context.library else _FRAME), _FRAME)


def forms(context: Context) -> Iterator[Form]:
    form = context.single(_FRAME, "ops_headers", _COPIES, _FUNCTIONALS, _OUTS)
    yield form._replace(sets={"ops_headers": "sorted"}, always=() if context.library else form.always)


def results_of(count: int, variable: str = "result_") -> list[str]:
    """Each of the `count` values that a call returned."""
    return [variable] if count == 1 else [f"std::get<{n}>({variable})" for n in range(count)]


def returning(values: list[str], type: str) -> str:
    """The expression that returns `values`; empty for none."""
    return f"{type}({', '.join(values)})" if len(values) > 1 else "".join(values)


def _head(operator: Operator, family: Family, key: str, context: Context) -> str:
    kernel = family.indices[key].kernels[operator.label]
    return context.api(operator).positional(kernel.symint).head(kernel.name)


def variants_of(operator: Operator, family: Family, profile: Profile) -> Variants:
    """A library's variants need not make a whole `Group`."""
    own = signature(operator, profile)
    return {other.schema.kind: other for other in family.operators if signature(other, profile) == own}


def has_shapes(operator: Operator, family: Family) -> bool:
    """Whether the YAML gives it a kernel for meta tensors."""
    return bool(operator.structured or operator.delegate or family.kernel(operator, "Meta"))


def _is_shapeless(operator: Operator, family: Family) -> bool:
    """Whether it makes no result, and has no kernel for meta tensors."""
    makes_nothing = all(result.writes for result in operator.schema.returns)
    return makes_nothing and not has_shapes(operator, family)


def _functional(functional: Operator, family: Family, context: Context) -> str:
    variants = variants_of(functional, family, context.profile)
    target = variants.get("inplace") or variants["mutable"]
    api, schema = context.api(functional), target.schema
    clones = {argument.name: f"{argument.name}_clone" for argument in schema.written}
    tensors = [argument.name for argument in schema.inputs if argument.is_tensor]
    returned = zip(schema.returns, results_of(len(schema.returns)), strict=True)
    values = [clones[source.name] if r.writes and (source := schema.source_of(r)) else value for r, value in returned]
    values += [clones[argument.name] for argument in schema.hidden_results()]
    return context.render(
        "composites/functional.cpp.j2",
        head=_head(functional, family, EXPLICIT, context),
        clones=clones,
        # Such a kernel has nothing to do on meta tensors, so the library need not write one for them.
        unless_meta=", ".join(tensors) if context.library and _is_shapeless(target, family) else "",
        keeps=any(not result.writes for result in schema.returns),
        call=context.call(target, api.dispatcher, clones),
        result=returning(values, api.returns),
    )


def _out(group: Group, family: Family, context: Context) -> str:
    api, functional, schema = context.api(group.out), group.functional, group.out.schema
    options = options_like(schema.outs[0].name) if functional.schema.options else None
    results = results_of(len(functional.schema.returns))
    # ATen's own out variants leave their other mutable arguments as they were, and ours must give ATen's results.
    others = [] if functional.is_aten else [a.name for a in schema.positional if a.writes]
    return context.render(
        "composites/out.cpp.j2",
        head=_head(group.out, family, EXPLICIT, context),
        call=context.call(functional, api.dispatcher, options),
        copies=list(zip([out.name for out in schema.outs] + others, results, strict=False)),
        result=returning([out.name for out in schema.outs if schema.returns], api.returns),
    )


def _view_copy(group: ViewGroup, family: Family, context: Context) -> str:
    assert group.copy is not None
    own = context.api(group.copy).positional(family.indices[NON_FUNCTIONAL].kernels[group.copy.label].symint)
    head = _head(group.copy, family, NON_FUNCTIONAL, context)
    reshapes = context.profile.operators.reshaping_view_copies.includes(group.copy.label)
    return context.render(
        "composites/view_copy.cpp.j2",
        # One type under two names. torchgen has the second here, and tools compare definitions as text.
        head=head.replace("c10::SymIntArrayRef", "at::SymIntArrayRef") if reshapes else head,
        call=context.call(group.view, own),
        many=group.view.schema.returns[0].type.is_list,
        reshapes=reshapes,
    )


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    found = [(_COPIES, _view_copy(group, family, context)) for group in family.views if has_generated_copy(group)]
    functionals = [o for o in family.operators if o.generated and not o.schema.outs]
    found += [(_FUNCTIONALS, _functional(operator, family, context)) for operator in functionals]
    found += [(_OUTS, _out(group, family, context)) for group in family.groups if group.out.generated]
    if not found:
        return
    output = _output(context)
    for slot, text in found:
        yield Fragment(output, slot, text)
    # The declarations carry the export macro. They stand here so that no kernel's rename recompiles this file.
    for root in family.by_root:
        yield Fragment(output, "ops_headers", context.header(root, "_ops"))
    for key in (EXPLICIT, NON_FUNCTIONAL) if context.export else ():
        for operator in family.operators:
            if (kernel := family.kernel(operator, key)) and kernel.generated:
                line = f"namespace {kernel.namespace} {{ {context.export}{_head(operator, family, key, context)}; }}\n"
                yield Fragment(output, "ops_headers", line)
