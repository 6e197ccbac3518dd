"""NativeAotStubs: the stubs through which a wrapper offers its call to a kernel that was compiled ahead of time."""

from __future__ import annotations

from collections.abc import Iterator

from ..base.forms import Form, Fragment
from ..cpp.signatures import impl_signature
from ..model.operator import Family, Group, Operator
from ..profiles.profile import DispatchKey
from .context import Context
from .options import AotHook

_HEADER, _SOURCE = "NativeAotStubs.h", "NativeAotStubs.cpp"


def _names(hook: AotHook, operator: Operator) -> bool:
    return hook.operator == operator.label or (hook.structured and hook.operator == operator.name.base)


def _returns_new_tensors(operator: Operator) -> bool:
    schema = operator.schema
    return schema.kind == "functional" and {(r.type.text, r.alias) for r in schema.returns} == {("Tensor", None)}


def hooked(hook: AotHook, family: Family) -> list[Operator]:
    """The functional operators that a declaration may mean. It is sound if there is just one."""
    if hook.structured:
        suitable = [group.functional for group in family.groups if group.structured]
    else:
        suitable = [o for o in family.operators if not o.delegate and _returns_new_tensors(o)]
    return [operator for operator in suitable if _names(hook, operator)]


def _stem(hook: AotHook) -> str:
    return f"{hook.operator.replace('.', '_')}_aot"


def _offer(operator: Operator, key: DispatchKey, structured: bool, arguments: str, context: Context) -> str:
    """A condition that runs the kernel, and holds if it took the call. Empty if none is declared."""
    for hook in context.options.aot_hooks:
        if hook.key == key.name and hook.structured == structured and _names(hook, operator):
            stub, device = f"at::native::{_stem(hook)}_stub", f"c10::DeviceType::{key.name}"
            allowed = "at::globalContext().allowNativeAot()"
            if hook.unconditional:
                allowed = "!at::globalContext().maskUnconditionalNativeAot()"
            return f"{allowed} && {stub}.is_device_supported({device}) &&\n      {stub}({device}, {arguments})"
    return ""


def unless_taken(group: Group, key: DispatchKey, arguments: str, context: Context) -> str:
    """What precedes a structured wrapper's call of `impl`, which has these arguments."""
    offer = _offer(group.functional, key, True, arguments, context)
    return offer and f"if (!({offer}))\n    "


def shortcut(operator: Operator, key: DispatchKey, context: Context) -> str:
    """The lines before an unstructured wrapper's call of its kernel."""
    if not context.options.aot_hooks:
        return ""
    api = context.api(operator)
    offer = _offer(operator, key, False, ", ".join(filter(None, (api.dispatcher.names, "aot_result_"))), context)
    return offer and f"  if ({api.returns} aot_result_; {offer}) {{\n    return aot_result_;\n  }}\n"


def forms(context: Context) -> Iterator[Form]:
    if context.profile.switches.native_aot:
        yield context.single(_HEADER, "native_aot_stub_declarations")
        yield context.single(_SOURCE, "native_aot_stub_definitions")


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    # One stub serves every device.
    for hook in {hook.operator: hook for hook in context.options.aot_hooks}.values():
        for operator in hooked(hook, family):
            api, stem = context.api(operator), _stem(hook)
            parameters = ", ".join(filter(None, (api.dispatcher.defined, f"{api.returns}& aot_result")))
            if hook.structured:
                group = next(group for group in family.groups if group.functional is operator)
                parameters = impl_signature(group, context.profile).defined
            declared = f"using {stem}_fn = bool (*)({parameters});\nDECLARE_DISPATCH({stem}_fn, {stem}_stub)\n"
            defined = f"DEFINE_DISPATCH({stem}_stub);\nREGISTER_NO_CPU_DISPATCH({stem}_stub)\n"
            yield Fragment(context.file(_HEADER), "native_aot_stub_declarations", declared)
            yield Fragment(context.file(_SOURCE), "native_aot_stub_definitions", defined)
