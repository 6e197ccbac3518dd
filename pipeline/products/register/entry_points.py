"""Entry points such as `at::cpu::add`, which call a key's wrappers without the dispatcher, and their headers."""

from collections.abc import Iterator

from ...base.forms import Form, Fragment, Output, Role, Slot
from ...cpp.convert import passing
from ...model.operator import Family
from ...model.registration import META_ROUTES
from ...profiles.profile import DispatchKey
from ..api.spelling import header_suffix
from ..context import Context, fact_about
from .wrapper import Wrapper

_DECLARATIONS = "dispatch_namespaced_declarations"
_INCLUDES = "DispatchKeyFunctions_inl_includes"


def has_entry_points(key: DispatchKey, context: Context) -> bool:
    return context.layout.has_entry_points and (key.functions or key.name in context.options.static_dispatch)


def _per_operator_form_name(key: DispatchKey) -> str:
    return f"{key.name.lower()}_dispatch.h"


def _aggregate_header(key: DispatchKey) -> str:
    return f"{key.name}Functions_inl.h"


def entry_point_forms(key: DispatchKey, context: Context) -> Iterator[Form]:
    listing = context.listing_of(key)
    slots = {_DECLARATIONS: Slot(), _INCLUDES: Slot(), "dispatch_namespace": Slot(key.name.lower())}
    yield context.per_operator_form(_per_operator_form_name(key), slots, frame="DispatchKeyFunction.h")
    aggregate = context.single_file_form(_aggregate_header(key), slots, frame="DispatchKeyFunctions_inl.h")
    yield aggregate._replace(listing=listing)
    slots = {"dispatch_key": Slot(key.name), "inline_headers": Slot(f"#include <ATen/{_aggregate_header(key)}>")}
    public = context.single_file_form(f"{key.name}Functions.h", slots, frame="DispatchKeyFunctions.h")
    yield public._replace(listing=listing)


def entry_points(
    wrappers: list[Wrapper], family: Family, key: DispatchKey, source: Output, context: Context
) -> Iterator[Fragment]:
    """Yields the declarations of the entry points, and their definitions for the Register file `source`."""
    aggregate = context.single_file(_aggregate_header(key))
    per_operator = context.options.per_operator_headers
    suffix, form_name = header_suffix(key.name), _per_operator_form_name(key)
    for wrapper in wrappers:
        operator = wrapper.registration.operator
        fact = fact_about(operator, Role.ENTRY_POINT)
        declarations = _declarations(wrapper, context)
        yield Fragment(source, "dispatch_namespaced_definitions", _definitions(wrapper, wrapper.name, context), fact)
        if per_operator:
            yield Fragment(
                context.per_operator_file(operator.name.root, suffix, form_name), _DECLARATIONS, declarations
            )
        else:
            yield Fragment(aggregate, _DECLARATIONS, f"namespace at::{key.name.lower()} {{\n{declarations}}}\n")
        if namespace := _namespace_beside_kernel(wrapper, family):
            yield Fragment(source, "ns_epilogue", f"namespace {namespace} {{\n")
            yield Fragment(source, "ns_epilogue", _definitions(wrapper, f"at::{wrapper.name}", context), fact)
            yield Fragment(source, "ns_epilogue", "}\n")
            if not per_operator:
                yield Fragment(aggregate, _DECLARATIONS, f"namespace {namespace} {{\n{declarations}}}\n")
    if per_operator:
        for root in dict.fromkeys(wrapper.registration.operator.name.root for wrapper in wrappers):
            yield Fragment(aggregate, _INCLUDES, context.include(root, suffix))


def _declarations(wrapper: Wrapper, context: Context) -> str:
    api = context.api(wrapper.registration.operator)
    export = wrapper.registration.key.export
    lines = [f"{export} {api.returns} {overload.name}({overload.signature.declared});\n" for overload in api.overloads]
    return "".join(lines)


def _definitions(wrapper: Wrapper, callee: str, context: Context) -> str:
    api = context.api(wrapper.registration.operator)
    text = ""
    for overload in api.overloads:
        if wrapper.signature is api.dispatcher:
            arguments = overload.forwarded
        else:
            arguments = passing(overload.signature.parameters, wrapper.signature.parameters)
        text += f"{overload.signature.head(overload.name)} {{\n  return {callee}({arguments});\n}}\n\n"
    return text


def _namespace_beside_kernel(wrapper: Wrapper, family: Family) -> str | None:
    """Returns `my::cpu` for a CPU kernel in `my::native`, and None for one in `at::native`.

    torchgen has the entry point in that namespace, so callers may look for it there.
    """
    registration = wrapper.registration
    operator = registration.operator
    if registration.group is not None and registration.route in META_ROUTES:
        operator = registration.group.out
    kernel = family.kernel(operator, registration.key.name)
    if kernel is None or kernel.namespace == "at::native":
        return None
    return kernel.namespace.removesuffix("native") + registration.key.name.lower()
