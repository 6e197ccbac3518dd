"""Turns a registration into its wrapper, for ATen, libraries and backends alike."""

from ...cpp.convert import passing
from ...cpp.signatures import Signature, impl_signature, meta_signature
from ...model.operator import Group, Operator
from ...model.registration import META_ROUTES, Registration, Route
from .. import native_aot
from ..api.kernels import meta_name
from ..context import Context
from ..mutation_tracking import tracking_statement
from . import described, existing
from .guards import guard_statements
from .wrapper import Wrapper, override_values, wrapper_name

_META_IN_PLACE_BODY = """\
  TORCH_CHECK_NOT_IMPLEMENTED(self.is_meta(), "Cannot inplace into non-meta tensor with meta tensor argument");
  return self;
"""


def wrapper_of(registration: Registration, context: Context) -> Wrapper:
    """Returns the wrapper that takes the registration's route. The calling product must declare `AOT_HOOKS`."""
    route = registration.route
    if route is Route.KERNEL:
        return _call_kernel(registration, context)
    if route is Route.META_IN_PLACE:
        return _meta_in_place(registration, context)
    if route is Route.DESCRIBED:
        return _described(registration, context)
    if route in (Route.TO_CPU, Route.UNSUPPORTED):
        return _without_kernel(registration, context)
    assert registration.group is not None
    if route in META_ROUTES:
        return _structured(registration, registration.group, context)
    # Only backends take the remaining routes, so other runs are spared this import.
    from .derived import from_functional, from_out

    if route is Route.FROM_FUNCTIONAL:
        return from_functional(registration, registration.group, context)
    return from_out(registration, registration.group, context)


def _call_kernel(registration: Registration, context: Context) -> Wrapper:
    operator, kernel = registration.operator, registration.kernel
    assert kernel is not None
    api = context.api(operator)
    name = wrapper_name(operator, registration.key, context)
    if kernel.existing:
        return Wrapper(registration, name, api.dispatcher, existing.definition(registration, kernel, name, context))
    definition = context.render(
        "register/wrapper.cpp.j2",
        operator=operator,
        name=name,
        head=api.dispatcher.head(name),
        callee=kernel.qualified_name,
        arguments=passing(api.dispatcher.parameters, api.positional(symint=kernel.symint).parameters),
        guard=guard_statements(registration, name, context),
        mutation_tracking=tracking_statement(registration, context),
        aot_shortcut=native_aot.shortcut(operator, registration.key, context),
        **override_values(registration, context),
    )
    return Wrapper(registration, name, api.dispatcher, definition)


def _without_kernel(registration: Registration, context: Context) -> Wrapper:
    operator = registration.operator
    name = wrapper_name(operator, registration.key, context)
    template = "backend/to_cpu.cpp.j2" if registration.route is Route.TO_CPU else "backend/unsupported.cpp.j2"
    definition = context.render(template, operator=operator, name=name, **override_values(registration, context))
    return Wrapper(registration, name, context.api(operator).dispatcher, definition)


def _meta_in_place(registration: Registration, context: Context) -> Wrapper:
    signature = context.api(registration.operator).dispatcher
    name = wrapper_name(registration.operator, registration.key, context)
    return Wrapper(registration, name, signature, f"{signature.head(name)} {{\n{_META_IN_PLACE_BODY}}}\n\n")


def _described(registration: Registration, context: Context) -> Wrapper:
    operator, outputs = registration.operator, registration.origin.outputs
    assert outputs is not None
    name = wrapper_name(operator, registration.key, context)
    definition = described.definition(registration, outputs, name, context)
    return Wrapper(registration, name, context.api(operator).dispatcher, definition)


def _structured(registration: Registration, group: Group, context: Context) -> Wrapper:
    """Returns a wrapper that runs the group's meta function, and then whatever its route computes the outputs with."""
    operator = registration.operator
    name = wrapper_name(operator, registration.key, context)
    # Meta functions take plain integers, and the dispatcher converts SymInt for such a kernel by itself.
    signature = context.api(operator).integers
    meta = meta_signature(group, context.profile)
    definition = context.render(
        "register/structured.cpp.j2",
        operator=operator,
        name=name,
        head=signature.head(name),
        guard=guard_statements(registration, name, context)
        + described.deferring_statements(registration, signature, context),
        struct=_struct(registration, group),
        output_device=_output_device(registration, context),
        output_count=len(group.out.schema.outs),
        inherits="true" if group.out.inherits else "false",
        given_outputs=_given_outputs(operator),
        takes_output="resize" if operator.schema.outs else "update",
        uses_precomputed=registration.route is Route.STRUCTURED and _has_precomputed_values(group),
        meta_arguments=passing(signature.parameters, meta.parameters),
        computation=_computation(registration, group, signature, context),
        result=_result(group),
        **override_values(registration, context),
    )
    return Wrapper(registration, name, signature, definition, meta_signature=meta)


def _struct(registration: Registration, group: Group) -> str:
    """Returns the struct whose `meta` the wrapper runs."""
    if registration.route is not Route.STRUCTURED:
        return f"at::meta::{meta_name(group)}"
    assert registration.kernel is not None
    return f"{registration.kernel.namespace}::{registration.kernel.struct_name}"


def _output_device(registration: Registration, context: Context) -> str:
    """Returns the struct that allocates the outputs and guards their device, like the one in device.cpp.j2."""
    support = context.layout.support_namespace
    if support is None:
        # Without the keyword, an argument of that name would hide the struct.
        return f"struct {context.layout.output_device(registration.key.name)}"
    guards_outputs = registration.guards_device and not context.layout.finds_call_device
    guard = "c10::OptionalDeviceGuard" if guards_outputs else "opforge::NoGuard"
    return f"{support}::OutputDevice<{guard}>"


def _given_outputs(operator: Operator) -> list[str]:
    """Returns the arguments that take the results. A functional variant has none, and creates its outputs."""
    schema = operator.schema
    if schema.kind == "functional":
        return []
    if schema.outs:
        return [out.name for out in schema.outs]
    return ["self"]


def _has_precomputed_values(group: Group) -> bool:
    return group.out.precomputed is not None and bool(group.out.precomputed.values)


def _computation(registration: Registration, group: Group, signature: Signature, context: Context) -> str | None:
    """Returns the statement that fills the outputs once `meta` has shaped them, or None if nothing does."""
    if registration.route is Route.META_ONLY:
        return None
    values = {out.name: f"opforge_kernel.outputs[{number}].get()" for number, out in enumerate(group.out.schema.outs)}
    if registration.route is Route.META_THEN_OUT:
        return context.call(group.out, signature, values)
    if registration.route is Route.META_THEN_KERNEL:
        assert registration.kernel is not None
        values = {name: f"const_cast<at::Tensor &>({value})" for name, value in values.items()}
        parameters = context.api(group.out).positional(registration.kernel.symint).parameters
        return f"{registration.kernel.qualified_name}({passing(signature.parameters, parameters, values)})"
    if group.out.precomputed:
        for value in group.out.precomputed.values:
            values[value.name] = f"opforge_precomputed.{value.name}"
    arguments = passing(signature.parameters, impl_signature(group, context.profile).parameters, values)
    condition = native_aot.unless_taken(group.functional, registration.key, arguments, context)
    return f"{condition}opforge_kernel.impl({arguments})"


def _result(group: Group) -> str:
    outputs = [f"opforge_kernel.outputs[{number}].finish()" for number in range(len(group.out.schema.outs))]
    if len(outputs) == 1:
        return outputs[0]
    return "{" + ", ".join(outputs) + "}"
