"""Static dispatch, for mobile builds: `call` goes straight to a backend's function, past the dispatcher."""

from __future__ import annotations

from ...cpp.convert import passing
from ...model.operator import Family, Operator
from ...profiles.profile import COMPOSITES, EXPLICIT, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL
from ..context import Context


def _composite(operator: Operator) -> str:
    return next(
        (key for key in (EXPLICIT, NON_FUNCTIONAL, IMPLICIT, IMPLICIT_NESTED) if key in operator.composites), ""
    )


def umbrella_headers(context: Context) -> str:
    keys = context.options.static_dispatch
    return "".join(f"#include <ATen/{key}Functions.h>\n" for key in (*keys, *COMPOSITES)) if keys else ""


def operator_headers(operators: list[Operator], family: Family, context: Context) -> str:
    keys = {
        key if operator.delegate or family.kernel(operator, key) else _composite(operator)
        for operator in operators
        for key in context.options.static_dispatch
        if not operator.manual_registration
    }
    return "".join(context.header(operators[0].name.root, f"_{key.lower()}_dispatch") for key in sorted(keys) if key)


def body(operator: Operator, family: Family, context: Context) -> str:
    if operator.manual_registration:
        return ""
    api, schema, listed = context.api(operator), operator.schema, context.options.static_dispatch
    # The last overload takes SymInt and the schema's order, so nothing is converted on the way.
    overload = api.overloads[-1]
    call = f"{overload.name}({passing(api.dispatcher.parameters, overload.signature.parameters)})"
    keys = [
        k for k in listed if family.kernel(operator, k) or (operator.delegate and context.profile.keys[k].structured)
    ]
    tensors = ", ".join(argument.name for argument in schema.arguments if argument.is_tensor)
    key_sets = ["c10::DispatchKeySet(c10::computeDispatchKey(dtype, layout, device))"] * bool(schema.options)
    key_sets += [f"c10::detail::multi_dispatch_key_set({tensors})"] * bool(tensors)
    return context.render(
        "operators/static_call.cpp.j2",
        call=call,
        keys=keys,
        composite=_composite(operator),
        key_set=" | ".join(key_sets) or "c10::DispatchKeySet()",
        name=overload.name,
        listed=", ".join(listed),
    )
