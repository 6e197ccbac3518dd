"""Static dispatch, for mobile builds: `call` goes straight to a backend's function, past the dispatcher."""

from ...cpp.convert import passing
from ...model.operator import Family, Operator
from ...model.schema import Schema
from ...profiles.profile import COMPOSITES, EXPLICIT, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL
from ..context import Context
from .spelling import header_suffix


def umbrella_includes(context: Context) -> str:
    """Returns the lines that include the functions of every key that a `call` may go to."""
    keys = context.options.static_dispatch
    if not keys:
        return ""
    return "".join(f"#include <ATen/{key}Functions.h>\n" for key in (*keys, *COMPOSITES))


def operator_includes(root: str, family: Family, context: Context) -> str:
    """Returns the lines that include the functions that the operators of one root go to."""
    keys = set()
    for operator in family.by_root[root]:
        if operator.manual_registration:
            continue
        for key in context.options.static_dispatch:
            if operator.delegate or family.kernel(operator, key):
                keys.add(key)
            elif composite := _composite_key(operator):
                keys.add(composite)
    return "".join(context.include(root, header_suffix(key)) for key in sorted(keys))


def call_body(operator: Operator, family: Family, context: Context) -> str:
    """Returns the body of the operator's `call`, or "" if that enters the dispatcher."""
    static_keys = context.options.static_dispatch
    if not static_keys or operator.manual_registration:
        return ""
    api = context.api(operator)
    # The last overload takes SymInt and the schema's order, so nothing is converted on the way.
    overload = api.overloads[-1]
    return context.render(
        "operators/static_call.cpp.j2",
        name=overload.name,
        call=f"{overload.name}({passing(api.dispatcher.parameters, overload.signature.parameters)})",
        keys=[key for key in static_keys if _has_kernel(operator, key, family, context)],
        composite=_composite_key(operator),
        key_set=_key_set(operator.schema),
        listed=", ".join(static_keys),
    )


def _has_kernel(operator: Operator, key: str, family: Family, context: Context) -> bool:
    if operator.delegate and context.profile.keys[key].structured:
        return True
    return family.kernel(operator, key) is not None


def _composite_key(operator: Operator) -> str | None:
    """Returns the key whose kernel serves a backend that has none for the operator."""
    for key in (EXPLICIT, NON_FUNCTIONAL, IMPLICIT, IMPLICIT_NESTED):
        if key in operator.composites:
            return key
    return None


def _key_set(schema: Schema) -> str:
    """Returns the C++ expression for the dispatch keys of a call's arguments."""
    key_sets = []
    if schema.options:
        key_sets.append("c10::DispatchKeySet(c10::computeDispatchKey(dtype, layout, device))")
    tensors = [argument.name for argument in schema.arguments if argument.is_tensor]
    if tensors:
        key_sets.append(f"c10::detail::multi_dispatch_key_set({', '.join(tensors)})")
    return " | ".join(key_sets) if key_sets else "c10::DispatchKeySet()"
