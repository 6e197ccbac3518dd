"""The Meta kernels of custom operators that keep sizes symbolic: from an entry's `outputs`, or from a fake kernel."""

from ...cpp.signatures import Signature
from ...model.outputs import Effect, Outputs, outcomes
from ...model.registration import Registration, Route
from ..context import Context
from ..results import results_of, returning
from ..support_headers import SupportHeader
from ..terms import in_cpp

SHAPE_HEADER = SupportHeader("ShapeSupport.h", "support/shapes.h.j2")
_FUNCTIONS = {Effect.RESIZES: "opforge::shapes::resize", Effect.UPDATES: "opforge::shapes::update"}


def definition(registration: Registration, outputs: Outputs, name: str, context: Context) -> str:
    """Returns the C++ of the wrapper of that name. It computes all shapes before it resizes an argument."""
    operator = registration.operator
    schema, signature = operator.schema, context.api(operator).dispatcher
    values, statements, results = [], [], []
    for position, (effect, term, destination, is_returned) in enumerate(outcomes(schema, outputs)):
        values.append(in_cpp(term))
        result = f"opforge_output{position}"
        if destination is not None:
            result = f"{_FUNCTIONS[effect]}({destination.name}, {result})"
            if not is_returned or destination in operator.returned_arguments:
                statements.append(result)
                result = destination.name
        if is_returned:
            results.append(result)
    if results:
        statements.append(f"return {returning(results, signature.returns)}")
    return context.render(
        "register/described.cpp.j2",
        head=signature.head(name),
        # A factory's out variant has no tensor options.
        options_from=schema.outs[0].name if outputs.schema.options and not schema.options else "",
        values=values,
        statements=statements,
    )


def defers_to_functional(registration: Registration, context: Context) -> bool:
    """Whether it is the Meta kernel of a structured custom operator that writes to its outputs.

    The meta function would fix symbolic sizes, while the functional variant may have a fake kernel that does not.
    """
    operator = registration.operator
    is_custom = operator.conventions.takes_any_schema and context.layout.support_prefix is not None
    return registration.route is Route.META_ONLY and is_custom and bool(operator.schema.written)


def deferring_statements(registration: Registration, signature: Signature, context: Context) -> str:
    """Returns the lines that open a structured wrapper with that signature, or "" if it needs none."""
    if registration.group is None or not defers_to_functional(registration, context):
        return ""
    schema = registration.operator.schema
    tensors = [argument.name for argument in schema.inputs if argument.is_tensor]
    outputs = [argument.name for argument in schema.written]
    return context.render(
        "register/deferring.cpp.j2",
        tensors=tensors,
        call=context.call(registration.group.functional, signature),
        function=_FUNCTIONS[Effect.RESIZES if schema.outs else Effect.UPDATES],
        outputs=list(zip(outputs, results_of(len(outputs)), strict=True)),
        result=returning(outputs, signature.returns),
    )
