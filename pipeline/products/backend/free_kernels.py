"""The headers that declare a backend's kernels which are free functions: one for each operator, and one for all."""

from collections.abc import Iterator

from ...base.forms import Form, Fragment, Joining, Listing, Output, Slot
from ...model.registration import IndexedFamily
from ..context import Context
from ..product import Product
from .declarations import free_declarations, is_free, meta_includes
from .forms import backend_form

_HEADER = "kernel header"
_UMBRELLA = "kernel headers"


def _forms(context: Context) -> Iterator[Form]:
    slots = {"includes": Slot(joining=Joining.SORTED_LINES), "declarations": Slot()}
    yield backend_form(_HEADER, "kernels.h", slots, context)._replace(listing=Listing.OPS)
    yield backend_form(_UMBRELLA, "kernels.h", slots, context)


def _emit(family: IndexedFamily, context: Context) -> Iterator[Fragment]:
    backend = context.backend
    # Another generator that defines kernels declares them too.
    free = [
        each
        for each in family.registrations
        if each.kernel
        and is_free(each.kernel, backend)
        and not each.kernel.generated
        and each.kernel.namespace != backend.quirks.generated_namespace
    ]
    for root in dict.fromkeys(registration.operator.name.root for registration in free):
        of_root = [registration for registration in free if registration.operator.name.root == root]
        header = Output(f"{backend.name}Kernels/{root}.h", _HEADER)
        # This header is one folder below those that it includes in quotes.
        yield Fragment(header, "includes", meta_includes(of_root, context).replace('#include "', '#include "../'))
        yield Fragment(header, "declarations", free_declarations(of_root, context, defaults=backend.default_arguments))
        yield Fragment(Output(f"{backend.name}Kernels.h", _UMBRELLA), "includes", f'#include "{header.path}"\n')


FREE_KERNEL_HEADERS = Product("headers of free kernels", _forms, _emit)
