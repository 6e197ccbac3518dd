"""One family's part of an out-of-tree backend: declarations, wrappers, registrations and custom schemas."""

from __future__ import annotations

from collections.abc import Iterator

from ...base.forms import Claim, Emitted, Fragment
from ...cpp.types import string_literal
from ...model.backend_registrations import Served
from ...model.operator import Operator
from ...profiles.profile import DispatchKey
from ..register.wrappers import Wrapper, call_wrapper, structured_wrapper
from .derived import from_functional, from_out
from .files import SCHEMAS, BackendContext, register_form, schema_form
from .kernels import prototypes, struct_name, structs

#: A wrapper that calls another must come after it.
_ORDER = {"kernel": 0, "structured": 0, "meta": 0, "out": 1, "functional": 2}


def _wrapper(one: Served, context: BackendContext) -> Wrapper:
    operator, kernel, extras = one.operator, one.kernel, context.extras(one)
    # The name goes into the wrapper's, and a custom operator may be called as one of ATen's is.
    key = DispatchKey(one.key if operator.is_aten else f"{one.key}_{operator.namespace}")
    if one.how == "kernel":
        callee = f"{kernel.namespace}::{kernel.name}"
        return call_wrapper(operator, key, callee, kernel.symint, context, one.checks, one.guards, **extras)
    assert one.group is not None
    if one.how == "functional":
        return from_functional(one, one.group, key, context)
    if one.how == "out":
        return from_out(one, one.group, key, context)
    base = f"{kernel.namespace}::{struct_name(one)}"
    if one.how == "meta":
        base = f"at::meta::structured_{one.group.functional.name.flat}"
    guard = "c10::OptionalDeviceGuard" if one.guards else "opforge::NoGuard"
    device = f"{context.vendor.support}::OutputDevice<{guard}>"
    return structured_wrapper(operator, one.group, key, base, context, one.checks, device, one.how == "meta", **extras)


def _includes(served: list[Served], context: BackendContext) -> str:
    lines = ""
    for one in served:
        if one.how in ("structured", "meta") and one.group:
            root = one.group.out.name.root
            lines += context.header(root, "_meta") if one.group.structured else "#include <ATen/TensorMeta.h>\n"
            lines += context.header(root, "_ops") if one.how == "meta" else ""
    return lines


def _schemas(family: str, operators: list[Operator], context: BackendContext) -> Iterator[Fragment]:
    for operator in operators:
        tags = ", ".join([f"at::Tag::{tag}" for tag in sorted(operator.tags)])
        definition = f"m.def({string_literal(operator.schema.text)}{tags and f', {{{tags}}}'});"
        block = f"TORCH_LIBRARY_FRAGMENT({operator.namespace}, m) {{\n  {definition}\n}}\n\n"
        yield Fragment(context.register_file(SCHEMAS, family), "schemas", block)


def emit(family: str, served: list[Served], context: BackendContext, step: str) -> Iterator[Emitted]:
    header, profile = context.class_header, context.profile
    defined = structs(served, context)
    yield Fragment(header, "functions", "".join([f"static {line}" for line in prototypes(served, profile)]))
    yield Fragment(header, "structs", "".join([f"{struct}\n" for struct in defined.values()]))
    yield Fragment(header, "includes", _includes([one for one in served if one.how == "structured"], context))
    for one in served:
        if one.how == "structured":
            yield Claim(f"{one.kernel.namespace}::{struct_name(one)}", one.listed.operator.label)
    if custom := list(dict.fromkeys(one.operator for one in served if not one.operator.is_aten)):
        yield schema_form(context)._replace(step=step)
        yield from _schemas(family, custom, context)
        for operator in custom:
            yield Claim(f"{operator.namespace}::_ops::{operator.name.flat}", operator.label)
    for key in dict.fromkeys(one.key for one in served):
        if not context.is_own(key):
            yield register_form(key, context)._replace(step=step)
        ours = sorted([one for one in served if one.key == key], key=lambda one: _ORDER[one.how])
        yield from _register(family, key, ours, context)


def _register(family: str, key: str, served: list[Served], context: BackendContext) -> Iterator[Fragment]:
    source = context.register_file(key, family)
    yield Fragment(source, "includes", _includes(served, context))
    yield Fragment(
        source, "declarations", "".join([*prototypes(served, context.profile), *structs(served, context).values()])
    )
    for one in served:
        wrapper, operator = _wrapper(one, context), one.operator
        yield Fragment(source, "wrappers", wrapper.definition)
        if operator.is_aten:
            yield Fragment(source, "registrations", wrapper.registration)
        else:
            block = f"TORCH_LIBRARY_IMPL({operator.namespace}, {key}, m) {{\n  {wrapper.registration}}}\n\n"
            yield Fragment(source, "custom_registrations", block)
