"""A library's Unity.cc, which includes all of its generated sources, for builds that would compile them as one.

Its suffix is not .cpp, since a build may compile every .cpp file in the folder.
"""

from collections.abc import Iterator, Sequence

from ..base.forms import Emitted, Form, Fragment, Joining, Listing, Slot
from ..model.registration import IndexedFamily
from .context import Context
from .product import Product

UNITY_FORM = "Unity.cc"
#: The form of the sources with formulas. `compile` keeps them out of its own unity source.
DERIVATIVES_FORM = "Derivatives.cpp"


def _forms(context: Context) -> Iterator[Form]:
    lines = Slot(joining=Joining.SORTED_LINES)
    # A build may also compile every file of a CMake list.
    yield context.single_file_form(UNITY_FORM, {"sources": lines, "cuda_sources": lines})._replace(listing=None)


def _emit(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
    """A family's lines depend on what the other products give it, so `source_includes` makes them afterwards."""
    yield from ()


def source_includes(emitted: Sequence[Emitted], context: Context) -> Iterator[Fragment]:
    """Yields an include of each source to which a family adds. `emitted` is all that the family gives."""
    cuda_forms = {item.name for item in emitted if isinstance(item, Form) and item.listing is Listing.CUDA}
    outputs = {item.output for item in emitted if isinstance(item, Fragment) and item.output.path.endswith(".cpp")}
    for output in sorted(outputs):
        slot = "cuda_sources" if output.form in cuda_forms else "sources"
        yield Fragment(context.single_file(UNITY_FORM), slot, f"#include <{output.path}>\n")


UNITY = Product("Unity.cc", _forms, _emit)
