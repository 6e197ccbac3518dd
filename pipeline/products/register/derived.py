"""The wrappers of variants that a backend does not write. What they call is in templates/backend/derived.h.j2."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...cpp.convert import options_like, passing
from ...model.derived_variants import reshapes
from ...model.operator import Group, Operator
from ...model.registration import Registration
from ...model.schema import Argument
from ...profiles.backend_facts import backend_facts
from ..context import Context
from .guards import guard_statements
from .wrapper import Wrapper, override_values, wrapper_name


class _Turns(NamedTuple):
    """What an in-place foreach wrapper needs in order to call itself for one index of its lists at a time."""

    #: The expressions for the lengths that must be that of `self`.
    lengths: list[str]
    #: The lists of tensors that it reads.
    lists: list[str]
    #: The single tensors that it reads at every index.
    shared: list[str]
    #: The arguments of the call for `opforge_index`.
    arguments: list[str]


def from_functional(registration: Registration, group: Group, context: Context) -> Wrapper:
    operator, functional = registration.operator, group.functional
    signature = context.api(operator).dispatcher
    name = wrapper_name(operator, registration.key, context)
    outputs = _outputs(operator)
    steps = [(_output_method(output, operator), output.name) for output in outputs]
    steps.extend(_overlap_checks(operator, group))
    values = _substituted_arguments(registration, functional, outputs, context)
    # A mutable variant returns the first results as they are, and assigns the others to its arguments.
    result_count = len(functional.schema.returns)
    returned_count = result_count - len(outputs)
    definition = context.render(
        "backend/from_functional.cpp.j2",
        operator=operator,
        name=name,
        head=signature.head(name),
        guard=_guard_for_outs(registration, name, context),
        turns=_turns(operator),
        cast=_cast(operator, context),
        strides="Contiguous" if _resizes_to_contiguous(operator) else "OfResult",
        steps=steps,
        callee=wrapper_name(functional, registration.key, context),
        arguments=passing(signature.parameters, context.api(functional).dispatcher.parameters, values),
        returned_results=range(returned_count),
        assigned_results=range(returned_count, result_count),
        returned_arguments=[output.name for output in outputs[: len(operator.schema.returns)]],
        **override_values(registration, context),
    )
    return Wrapper(registration, name, signature, definition)


def _guard_for_outs(registration: Registration, name: str, context: Context) -> str:
    """The functional kernel has a guard of its own, but sees no out, and an out may be all that is on the device."""
    if not registration.operator.schema.outs or not context.layout.finds_call_device:
        return ""
    return guard_statements(replace(registration, checks_device=False), name, context)


def _outputs(operator: Operator) -> list[Argument]:
    """Returns the arguments that take the functional variant's results, in its order."""
    schema = operator.schema
    aliased = [schema.source_of(result) for result in schema.returns]
    return [argument for argument in aliased if argument is not None] + schema.hidden_results()


def _output_method(output: Argument, operator: Operator) -> str:
    """Returns the method of `Outputs` that takes the argument."""
    if output in operator.schema.outs:
        return "resize"
    if reshapes(operator):
        return "reshape"
    if operator.label in backend_facts().fills:
        return "fill"
    return "update"


def _overlap_checks(operator: Operator, group: Group) -> Iterator[tuple[str, str]]:
    """Yields a method of `Outputs` and an input, for each input whose overlap with an output CPU refuses."""
    facts, label = backend_facts(), operator.label
    is_pointwise = any("pointwise" in variant.tags for variant in group.operators)
    # CPU's generated variants compute into a new tensor, as ours do, and so have nothing to refuse.
    is_elementwise = not operator.generated and (is_pointwise or label.startswith(facts.pointwise_over_lists))
    for argument in operator.schema.inputs:
        name = argument.name
        if not argument.is_tensor or argument.writes or name in facts.free_overlap.get(label, ()):
            continue
        if name in facts.no_overlap.get(label, ()):
            yield "refuse_overlap", name
        elif is_elementwise or name in facts.no_partial_overlap.get(label, ()):
            yield "refuse_partial_overlap", name


def _turns(operator: Operator) -> _Turns | None:
    if not operator.name.inplace or not operator.label.startswith(backend_facts().pointwise_over_lists):
        return None
    turns = _Turns(lengths=[], lists=[], shared=[], arguments=[])
    for argument in operator.schema.arguments:
        name = argument.name
        if argument.type.is_list:
            turns.arguments.append(f"{name}.slice(opforge_index, 1)")
            if name != "self":
                turns.lengths.append(f"{name}.size()")
            if name != "self" and argument.is_tensor:
                turns.lists.append(name)
        elif argument.is_tensor and name == "scalars":
            # This tensor stands for a list of numbers.
            turns.arguments.append(f"{name}.narrow(0, opforge_index, 1)")
            turns.lengths.append(f"static_cast<size_t>({name}.numel())")
        else:
            turns.arguments.append(name)
            if argument.is_tensor:
                turns.shared.append(name)
    return turns


def _first_tensor(operator: Operator) -> str:
    """Returns an expression for the first input that is a tensor, which must be a single one."""
    return next(argument.name for argument in operator.schema.inputs if argument.is_tensor)


def _cast(operator: Operator, context: Context) -> str:
    """Returns an expression for the `Cast` that says which dtypes an output may have."""
    scope = f"{context.layout.support_namespace}::Cast"
    rule = "Refused" if operator.generated else backend_facts().casts.get(operator.label, "Allowed")
    if rule == "IfInputIsComplex":
        return f"{_first_tensor(operator)}.is_complex() ? {scope}::Allowed : {scope}::Refused"
    if backend_facts().computes_in_output.get(operator.label, "").startswith("dtype"):
        return f"dtype.has_value() ? {scope}::Refused : {scope}::{rule}"
    return f"{scope}::{rule}"


def _resizes_to_contiguous(operator: Operator) -> bool:
    return operator.generated or operator.label in backend_facts().resizes_to_contiguous


def _computing_in(output: Argument, operator: Operator, context: Context) -> dict[str, str]:
    """Returns the arguments that make the functional kernel compute in the output's dtype, where CPU does that.

    The rule `inputs` converts the tensors to it, and `dtype` passes it as that argument. `dtype_if_floating` does so
    unless the first tensor holds integers.
    """
    rule = backend_facts().computes_in_output.get(operator.label)
    if rule is None:
        return {}
    if rule == "inputs":
        converted = f"{context.layout.support_namespace}::converted"
        tensors = [argument.name for argument in operator.schema.inputs if argument.is_tensor]
        return {name: f"{converted}({name}, {output.name}.scalar_type())" for name in tensors}
    dtype = f"std::optional(dtype.value_or({output.name}.scalar_type()))"
    if rule == "dtype_if_floating":
        holds_integers = f"at::isIntegralType({_first_tensor(operator)}.scalar_type(), /*includeBool=*/true)"
        return {"dtype": f"({holds_integers} ? dtype : {dtype})"}
    return {"dtype": dtype}


def _substituted_arguments(
    registration: Registration, functional: Operator, outputs: list[Argument], context: Context
) -> dict[str, str]:
    """Returns the expressions for those of the functional variant's arguments that are not simply passed on."""
    schema = registration.operator.schema
    values = {}
    if functional.schema.options and not schema.options:
        values.update(options_like(outputs[0].name))
    else:
        values.update(_computing_in(outputs[0], registration.operator, context))
    if registration.in_autograd:
        for argument in schema.inputs:
            if argument.writes:
                value = values.get(argument.name, argument.name)
                values[argument.name] = f"{context.layout.support_namespace}::unchanging({value})"
    return values


def from_out(registration: Registration, group: Group, context: Context) -> Wrapper:
    operator = registration.operator
    signature = context.api(operator).dispatcher
    name = wrapper_name(operator, registration.key, context)
    outputs = {out.name: f"opforge_result{number}" for number, out in enumerate(group.out.schema.outs)}
    dtype_rules = backend_facts().result_dtypes[operator.label]
    definition = context.render(
        "backend/from_out.cpp.j2",
        operator=operator,
        name=name,
        head=signature.head(name),
        inputs=[argument.name for argument in operator.schema.inputs if _has_dtype(argument)],
        results=dict(zip(outputs.values(), dtype_rules, strict=True)),
        layout=backend_facts().result_layouts.get(operator.label),
        callee=wrapper_name(group.out, registration.key, context),
        arguments=passing(signature.parameters, context.api(group.out).dispatcher.parameters, outputs),
        **override_values(registration, context),
    )
    return Wrapper(registration, name, signature, definition)


def _has_dtype(argument: Argument) -> bool:
    return argument.is_tensor or argument.type.text in ("Scalar", "Scalar?")
