"""RedispatchFunctions.h: the functions in `at::redispatch`, which enter the dispatcher with a given set of keys."""

from collections.abc import Iterator

from ...base.forms import Form, Fragment, Slot
from ...model.operator import Family, Operator
from ..context import Context
from ..product import Product
from .spelling import public_name, schema_comment, with_key_set

_HEADER = "RedispatchFunctions.h"


def _forms(context: Context) -> Iterator[Form]:
    yield context.single_file_form(_HEADER, {"function_redispatch_definitions": Slot()})


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    text = "".join([_functions(operator, context) for operator in family.operators])
    yield Fragment(context.single_file(_HEADER), "function_redispatch_definitions", text)


def _functions(operator: Operator, context: Context) -> str:
    api, struct = context.api(operator), context.struct(operator)
    text = schema_comment(operator)
    for overload in api.overloads:
        parameters = with_key_set(overload.signature.declared)
        arguments = f"dispatchKeySet, {overload.forwarded}" if overload.forwarded else "dispatchKeySet"
        text += (
            f"inline {api.returns} {public_name(operator, overload.name)}({parameters}) {{\n"
            f"  return {struct}::redispatch({arguments});\n"
            "}\n\n"
        )
    return text


REDISPATCH = Product("redispatch", _forms, _emit)
