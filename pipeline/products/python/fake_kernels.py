"""fake_kernels.py, which has a library's `outputs` in Python where C++ is held to the stable ABI."""

from collections.abc import Iterator

from ...base.forms import Form, Fragment, Slot
from ...model.operator import Operator
from ...model.outputs import Effect, Outputs, outcomes
from ...model.registration import IndexedFamily, Route
from ..context import Context
from ..product import Product
from ..terms import in_python
from .spelling import default_value, parameter_name

_MODULE = "fake_kernels.py"
_FUNCTIONS = {Effect.RESIZES: "_resize", Effect.UPDATES: "_update"}


def _forms(context: Context) -> Iterator[Form]:
    yield context.single_file_form(_MODULE, {"kernels": Slot()}, templates="python")


def _emit(family: IndexedFamily, context: Context) -> Iterator[Fragment]:
    for registration in family.registrations:
        if registration.route is Route.DESCRIBED and registration.origin.outputs:
            kernel = _kernel(registration.operator, registration.origin.outputs)
            yield Fragment(context.single_file(_MODULE), "kernels", kernel)


def _kernel(operator: Operator, outputs: Outputs) -> str:
    """torch leaves out the arguments that have their defaults, and passes keywords by the schema's names."""
    schema = operator.schema
    parameters, lines, results = [], [], []
    for argument in schema.positional:
        default = default_value(argument)
        parameters.append(parameter_name(argument) + (f"={default}" if default else ""))
    for argument in schema.keywords + schema.outs:
        lines.append(
            f'{parameter_name(argument)} = opforge_keywords.get("{argument.schema_name}", {default_value(argument)})'
        )
    found = list(outcomes(schema, outputs))
    lines += [
        f"opforge_output{position} = {in_python(outcome.term, parameter_name)}"
        for position, outcome in enumerate(found)
    ]
    for position, (effect, _, destination, is_returned) in enumerate(found):
        result = f"opforge_output{position}"
        if destination is not None:
            lines.append(f"{result} = {_FUNCTIONS[effect]}({parameter_name(destination)}, {result})")
        if is_returned:
            results.append(result)
    lines.append(f"return {', '.join(results) or None}")
    head = f'@torch.library.register_fake("{operator.namespace}::{operator.label}")\n'
    head += f"def _({', '.join([*parameters, '**opforge_keywords'])}):\n"
    return head + "".join(f"    {line}\n" for line in lines) + "\n\n"


FAKE_KERNELS = Product("fake kernels", _forms, _emit)
