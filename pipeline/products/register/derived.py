"""The wrappers of variants that a backend does not write. What they call is in templates/backend/derived.h.j2."""

from collections.abc import Iterator

from ...cpp.convert import options_like, passing
from ...model.derived_variants import reshapes
from ...model.operator import Group, Operator
from ...model.registration import Registration
from ...model.schema import Argument
from ...profiles.backend_facts import backend_facts
from ..context import Context
from .wrapper import Wrapper, override_values, wrapper_name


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
        casts=_may_cast(operator, functional),
        steps=steps,
        callee=wrapper_name(functional, registration.key, context),
        arguments=passing(signature.parameters, context.api(functional).dispatcher.parameters, values),
        returned_results=range(returned_count),
        assigned_results=range(returned_count, result_count),
        returned_arguments=[output.name for output in outputs[: len(operator.schema.returns)]],
        **override_values(registration, context),
    )
    return Wrapper(registration, name, signature, definition)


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


def _may_cast(operator: Operator, functional: Operator) -> bool:
    """Whether an output may have another dtype than the functional variant's result."""
    facts = backend_facts()
    return not (
        operator.generated or functional.label in facts.same_dtype or functional.label in facts.dtype_from_output
    )


def _substituted_arguments(
    registration: Registration, functional: Operator, outputs: list[Argument], context: Context
) -> dict[str, str]:
    """Returns the expressions for those of the functional variant's arguments that are not simply passed on."""
    schema = registration.operator.schema
    values = {}
    if functional.schema.options and not schema.options:
        values.update(options_like(outputs[0].name))
    elif functional.label in backend_facts().dtype_from_output:
        values["dtype"] = f"dtype.value_or({outputs[0].name}.scalar_type())"
    if registration.in_autograd:
        for argument in schema.inputs:
            if argument.writes:
                values[argument.name] = f"{context.layout.support_namespace}::unchanging({argument.name})"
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
        callee=wrapper_name(group.out, registration.key, context),
        arguments=passing(signature.parameters, context.api(group.out).dispatcher.parameters, outputs),
        **override_values(registration, context),
    )
    return Wrapper(registration, name, signature, definition)


def _has_dtype(argument: Argument) -> bool:
    return argument.is_tensor or argument.type.text in ("Scalar", "Scalar?")
