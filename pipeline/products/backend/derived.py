"""The wrappers of variants that a backend does not write. What they call is in templates/backend/derived.h.j2."""

from __future__ import annotations

from collections.abc import Iterator

from ...cpp.convert import options_like, passing
from ...model.backend_registrations import Served, reshapes
from ...model.operator import Group, Operator
from ...model.schema import Argument
from ...profiles.backend_facts import backend_facts
from ...profiles.profile import DispatchKey
from ..register.wrappers import Wrapper, wrapper_name
from .files import BackendContext


def _written(operator: Operator) -> list[Argument]:
    """The arguments that take the functional variant's results, in its order."""
    schema = operator.schema
    return [source for result in schema.returns if (source := schema.source_of(result))] + schema.hidden_results()


def _role(argument: Argument, operator: Operator) -> str:
    """The method of `Outputs` that takes the argument."""
    if argument in operator.schema.outs:
        return "resize"
    return "reshape" if reshapes(operator) else "fill" if operator.label in backend_facts().fills else "update"


def _overlap_checks(operator: Operator, group: Group) -> Iterator[tuple[str, str]]:
    """A method of `Outputs` and an input, for each input whose overlap with an output CPU refuses."""
    facts, label = backend_facts(), operator.label
    # CPU's generated variants compute into a new tensor, as ours do, and so have nothing to refuse.
    pointwise = any("pointwise" in variant.tags for variant in group.operators)
    elementwise = not operator.generated and (pointwise or label.startswith(facts.pointwise_over_lists))
    for argument in operator.schema.inputs:
        name = argument.name
        if not argument.is_tensor or argument.writes or name in facts.free_overlap.get(label, ()):
            continue
        if name in facts.no_overlap.get(label, ()):
            yield "refuse_overlap", name
        elif elementwise or name in facts.no_partial_overlap.get(label, ()):
            yield "refuse_partial_overlap", name


def from_functional(served: Served, group: Group, key: DispatchKey, context: BackendContext) -> Wrapper:
    operator, functional, facts = served.operator, group.functional, backend_facts()
    schema, signature, written = operator.schema, context.api(operator).dispatcher, _written(operator)
    values = {}
    if functional.schema.options and not schema.options:
        values = options_like(written[0].name)
    elif functional.label in facts.dtype_from_output:
        values["dtype"] = f"dtype.value_or({written[0].name}.scalar_type())"
    if served.listed.in_autograd:
        values |= {a.name: f"{context.vendor.support}::unchanging({a.name})" for a in schema.inputs if a.writes}
    name = wrapper_name(operator, key)
    definition = context.render(
        "backend/from_functional.cpp.j2",
        operator=operator,
        name=name,
        head=signature.head(name),
        casts=not operator.generated and functional.label not in (*facts.same_dtype, *facts.dtype_from_output),
        steps=[*((_role(a, operator), a.name) for a in written), *_overlap_checks(operator, group)],
        callee=wrapper_name(functional, key),
        arguments=passing(signature.parameters, context.api(functional).dispatcher.parameters, values),
        # A mutable variant returns the first results as they are.
        fresh=len(functional.schema.returns) - len(written),
        positions=range(len(functional.schema.returns)),
        returned=[argument.name for argument in written[: len(schema.returns)]],
        **context.extras(served),
    )
    return Wrapper(operator, name, signature, definition)


def from_out(served: Served, group: Group, key: DispatchKey, context: BackendContext) -> Wrapper:
    operator = served.operator
    signature, name = context.api(operator).dispatcher, wrapper_name(operator, key)
    rules = backend_facts().result_dtypes[operator.label]
    outputs = {out.name: f"result{number}_" for number, out in enumerate(group.out.schema.outs)}
    definition = context.render(
        "backend/from_out.cpp.j2",
        operator=operator,
        name=name,
        head=signature.head(name),
        inputs=[a.name for a in operator.schema.inputs if a.is_tensor or a.type.text in ("Scalar", "Scalar?")],
        results=dict(zip(outputs.values(), rules, strict=True)),
        callee=wrapper_name(group.out, key),
        arguments=passing(signature.parameters, context.api(group.out).dispatcher.parameters, outputs),
        **context.extras(served),
    )
    return Wrapper(operator, name, signature, definition)
