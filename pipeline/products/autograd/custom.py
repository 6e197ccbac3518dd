"""The files of a library's derivatives, and those of a backend's."""

from collections.abc import Iterator, Sequence

from ...base.forms import Form, Fragment, OwnFrame, Slot
from ...base.locations import Step
from ...model.registration import IndexedFamily
from ..context import BANNER, Context, shard_among
from ..product import Product
from ..support_headers import fixed_header_form
from ..unity import DERIVATIVES_FORM
from .standalone import SLOT, family_fragments, support_text
from .style import BACKEND, LIBRARY, AutogradStyle

_SUPPORT_FORM = "autograd support"


def _forms(
    support: str, includes: list[str], namespace: str, context: Context, used: Sequence[str] = ()
) -> Iterator[Form]:
    """`support` is the path of the support header, and `includes` are as `#include` spells them.

    Formulas see the names of `namespace`, and those of the `used` ones.
    """
    yield fixed_header_form(_SUPPORT_FORM, support_text(context), always=(support,))
    frame = context.render(
        "autograd/standalone.cpp.j2",
        banner=BANNER,
        includes=includes,
        namespace=namespace,
        helpers="opforge::formulas",
        used=used,
    )
    # The user's lines are a slot's text, so that a `$` in them stays text.
    yield Form(
        DERIVATIVES_FORM, OwnFrame(frame), {"user_includes": Slot(context.user_includes()), SLOT: Slot()}, Step.SOURCES
    )


def _derivatives(family: IndexedFamily, stem: str, style: AutogradStyle, context: Context) -> Iterator[Fragment]:
    autograd = family.autograd
    assert autograd is not None
    paths = context.shard_paths(stem)
    source = shard_among(paths, family.name, DERIVATIVES_FORM)
    yield from family_fragments(family.name, autograd, autograd.derivatives, autograd.views, source, style, context)


def _library_forms(context: Context) -> Iterator[Form]:
    prefix = context.layout.include_prefix
    support = f"{prefix}AutogradSupport.h"
    yield from _forms(support, [f"<{support}>", f"<{prefix}Functions.h>"], context.layout.cpp_namespace, context)


def _emit_library(family: IndexedFamily, context: Context) -> Iterator[Fragment]:
    yield from _derivatives(family, "Derivatives", LIBRARY, context)


def _backend_forms(context: Context) -> Iterator[Form]:
    backend = context.backend
    support = f"{backend.name}AutogradSupport.h"
    prefixes = [context.for_namespace(namespace).layout.include_prefix for namespace in backend.custom_namespaces]
    includes = [f'"{support}"', *(f'"{prefix}Functions.h"' for prefix in prefixes)]
    yield from _forms(support, includes, backend.cpp_namespace, context, backend.formula_namespaces)


def _emit_backend(family: IndexedFamily, context: Context) -> Iterator[Fragment]:
    yield from _derivatives(family, f"{context.backend.name}Derivatives", BACKEND, context)


LIBRARY_DERIVATIVES = Product("derivatives", _library_forms, _emit_library)
BACKEND_DERIVATIVES = Product("derivatives", _backend_forms, _emit_backend)
