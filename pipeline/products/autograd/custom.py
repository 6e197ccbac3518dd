"""The files of a library's derivatives, and those of a backend's."""

from collections import Counter
from collections.abc import Iterator

from ...base.forms import Form, Fragment, Output, OwnFrame, Slot
from ...base.locations import Step
from ...model.names import cpp_namespace_of
from ...model.operator import Operator
from ...model.registration import IndexedFamily
from ..context import BANNER, Context, shard_of
from ..product import Product
from ..results import returning
from ..unity import DERIVATIVES_FORM
from .standalone import SLOT, family_fragments, support_text
from .style import BACKEND, LIBRARY, AutogradStyle

_SUPPORT_FORM = "autograd support"
_CALLS_FORM = "custom calls"


def _forms(support: str, includes: list[str], namespace: str, context: Context) -> Iterator[Form]:
    """`support` is the path of the support header, and `includes` are as `#include` spells them."""
    yield Form(_SUPPORT_FORM, OwnFrame("${text}\n"), {"text": Slot(support_text(context))}, Step.HEADERS, (support,))
    frame = context.render(
        "autograd/standalone.cpp.j2", banner=BANNER, includes=includes, namespace=namespace, helpers="opforge::formulas"
    )
    # The user's lines are a slot's text, so that a `$` in them stays text.
    yield Form(
        DERIVATIVES_FORM, OwnFrame(frame), {"user_includes": Slot(context.user_includes()), SLOT: Slot()}, Step.SOURCES
    )


def _derivatives(family: IndexedFamily, stem: str, style: AutogradStyle, context: Context) -> Iterator[Fragment]:
    autograd = family.autograd
    assert autograd is not None
    paths = context.shard_paths(stem, fine=1, torchgen=1)
    source = Output(paths[shard_of(family.name, len(paths))], DERIVATIVES_FORM)
    yield from family_fragments(family.name, autograd, autograd.derivatives, autograd.views, source, style, context)


def _library_forms(context: Context) -> Iterator[Form]:
    prefix = context.layout.include_prefix
    support = f"{prefix}AutogradSupport.h"
    yield from _forms(support, [f"<{support}>", f"<{prefix}Functions.h>"], context.layout.cpp_namespace, context)


def _emit_library(family: IndexedFamily, context: Context) -> Iterator[Fragment]:
    yield from _derivatives(family, "Derivatives", LIBRARY, context)


def _calls_header(context: Context) -> Output:
    return Output(f"{context.backend.name}CustomCalls.h", _CALLS_FORM)


def _backend_forms(context: Context) -> Iterator[Form]:
    support, calls = f"{context.backend.name}AutogradSupport.h", _calls_header(context).path
    yield from _forms(support, [f'"{support}"', f'"{calls}"'], context.backend.cpp_namespace, context)
    frame = OwnFrame(context.render("autograd/custom_calls.h.j2", banner=BANNER, support=support))
    yield Form(_CALLS_FORM, frame, {"calls": Slot()}, Step.HEADERS, (calls,))


def _emit_backend(family: IndexedFamily, context: Context) -> Iterator[Fragment]:
    custom = [operator for operator in family.operators if operator.namespace != context.layout.namespace]
    spellings = Counter(
        (operator.namespace, overload.name, overload.signature.types)
        for operator in custom
        for overload in context.api(operator).overloads
    )
    for operator in custom:
        if operator.schema.is_variadic:
            continue
        yield Fragment(_calls_header(context), "calls", _custom_call(operator, spellings, context))
    yield from _derivatives(family, f"{context.backend.name}Derivatives", BACKEND, context)


def _custom_call(operator: Operator, spellings: Counter[tuple[str, str, str]], context: Context) -> str:
    """Returns the struct and the functions by which formulas call a backend's custom operator.

    Overloads that C++ could not tell apart get only their structs.
    """
    api = context.api(operator)
    return context.render(
        "autograd/custom_call.h.j2",
        operator=operator,
        cpp_namespace=cpp_namespace_of(operator.namespace),
        signature=api.dispatcher,
        returned=returning([argument.name for argument in operator.returned_arguments], api.returns),
        overloads=[
            each for each in api.overloads if spellings[operator.namespace, each.name, each.signature.types] == 1
        ],
    )


LIBRARY_DERIVATIVES = Product("derivatives", _library_forms, _emit_library)
BACKEND_DERIVATIVES = Product("derivatives", _backend_forms, _emit_backend)
