"""The functions that stand between the dispatcher and a kernel. ATen, libraries and backends share them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...cpp.convert import passing
from ...cpp.signatures import Signature, impl_signature, meta_signature
from ...model.operator import BackendIndex, Family, Group, Operator
from ...profiles.profile import NON_FUNCTIONAL, DispatchKey
from .. import native_aot
from ..api.kernels import meta_name
from ..context import Context


class Wrapper(NamedTuple):
    operator: Operator
    name: str
    signature: Signature
    definition: str
    #: The structured group whose meta function it calls.
    group: Group | None = None

    @property
    def registration(self) -> str:
        return f'm.impl("{self.operator.label}", TORCH_FN({self.name}));\n'


def wrapper_name(operator: Operator, key: DispatchKey) -> str:
    return f"wrapper_{key.name}_{operator.name.flat}"


def checked_tensors(operator: Operator) -> list[str]:
    """The arguments that must share a device."""
    return [a.name for a in (*operator.schema.outs, *operator.schema.positional) if a.is_tensor]


def guarded_tensor(operator: Operator) -> str:
    """The argument whose device becomes current, if there are no tensor options to say."""
    schema = operator.schema
    return next((a.name for a in (schema.self_argument, *schema.outs, *schema.positional) if a and a.is_tensor), "")


def call_wrapper(
    operator: Operator,
    key: DispatchKey,
    callee: str,
    symint: bool,
    context: Context,
    check: bool,
    guard: bool,
    **extra: object,
) -> Wrapper:
    """Calls the function `callee`. `extra` is for overrides of the template's blocks."""
    api, name = context.api(operator), wrapper_name(operator, key)
    definition = context.render(
        "register/wrapper.cpp.j2",
        operator=operator,
        name=name,
        head=api.dispatcher.head(name),
        callee=callee,
        arguments=passing(api.dispatcher.parameters, api.positional(symint).parameters),
        checked=checked_tensors(operator) if check else (),
        guards_options=guard and bool(operator.schema.options),
        guarded=guarded_tensor(operator) if guard else "",
        shortcut=native_aot.shortcut(operator, key, context),
        starts_cuda=key.device == "cuda",
        **extra,
    )
    return Wrapper(operator, name, api.dispatcher, definition)


def structured_wrapper(
    operator: Operator,
    group: Group,
    key: DispatchKey,
    base: str,
    context: Context,
    check: bool,
    device: str = "OutputDevice",
    through_out: bool = False,
    **extra: object,
) -> Wrapper:
    """Runs the `meta` of the struct `base`, and then its `impl`.

    Meta stops after the first. The NonFunctional key calls the out variant instead, which any backend may provide.
    `through_out` asks for the same on another key. `device` is a struct like the one in register/device.cpp.j2.
    """
    profile, schema, name = context.profile, operator.schema, wrapper_name(operator, key)
    # Meta functions take plain integers, and the dispatcher converts SymInt for such a kernel by itself.
    signature = context.api(operator).integers
    outs, precomputed = group.out.schema.outs, group.out.precomputed
    results = {out.name: f"kernel_.outputs[{n}].get()" for n, out in enumerate(outs)}
    given = [] if schema.kind == "functional" else [out.name for out in schema.outs] or ["self"]
    ends = [f"kernel_.outputs[{n}].finish()" for n in range(len(outs))]
    compute = ""
    if through_out or key.name == NON_FUNCTIONAL:
        compute = context.call(group.out, signature, results)
    elif key.name != "Meta":
        results.update(
            (value.name, f"precomputed_.{value.name}") for value in (precomputed.values if precomputed else ())
        )
        arguments = passing(signature.parameters, impl_signature(group, profile).parameters, results)
        compute = f"{native_aot.unless_taken(group, key, arguments, context)}kernel_.impl({arguments})"
    definition = context.render(
        "register/structured.cpp.j2",
        operator=operator,
        name=name,
        head=signature.head(name),
        kind=schema.kind,
        base=base,
        device=device,
        count=len(outs),
        inherits="true" if group.out.inherits else "false",
        given=given,
        result=ends[0] if len(ends) == 1 else f"{{{', '.join(ends)}}}",
        checked=checked_tensors(operator) if check else (),
        meta=passing(signature.parameters, meta_signature(group, profile).parameters),
        keeps="precomputed_." in compute,
        compute=compute,
        **extra,
    )
    return Wrapper(operator, name, signature, definition, group)


def _meta_inplace(operator: Operator, key: DispatchKey, context: Context) -> Wrapper:
    """An in-place operator changes no shape, so on meta tensors there is nothing to do."""
    signature, name = context.api(operator).dispatcher, wrapper_name(operator, key)
    check = (
        'TORCH_CHECK_NOT_IMPLEMENTED(self.is_meta(), "Cannot inplace into non-meta tensor with meta tensor argument");'
    )
    return Wrapper(operator, name, signature, f"{signature.head(name)} {{\n  {check}\n  return self;\n}}\n\n")


def wrappers(family: Family, backend: BackendIndex, context: Context) -> Iterator[Wrapper]:
    """Those of a key whose kernels stand in `dispatch:` tables."""
    key, kernels = backend.key, backend.kernels
    groups = {operator: group for group in family.groups if group.structured for operator in group.operators}
    for operator in family.operators:
        kernel, group = kernels.get(operator.label), groups.get(operator)
        check = bool(key.device) and operator.device_check
        if group and kernel and key.name == "Meta" and context.profile.switches.meta_kernels_on_structured:
            group = None
        if group and key.name in ("Meta", NON_FUNCTIONAL):
            if key.name == "Meta" or operator is not group.out:
                yield structured_wrapper(operator, group, key, f"at::meta::{meta_name(group)}", context, False)
        elif group and (shared := kernels.get(group.out.label)) and shared.structured:
            yield structured_wrapper(
                operator, group, key, f"{shared.namespace}::structured_{shared.name}", context, check
            )
        elif operator.manual_registration:
            continue
        elif kernel:
            guard = bool(key.device) and operator.device_guard
            yield call_wrapper(
                operator, key, f"{kernel.namespace}::{kernel.name}", kernel.symint, context, check, guard
            )
        elif key.name == "Meta" and operator.name.inplace and operator.schema.returns and not operator.has_composite:
            yield _meta_inplace(operator, key, context)
