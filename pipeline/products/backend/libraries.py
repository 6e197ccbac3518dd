"""A backend's custom operators get the products of a library, once for each of their namespaces."""

from collections.abc import Iterator

from ...base.forms import Emitted, Form, Fragment
from ...model.registration import IndexedFamily
from ..api.functions import FUNCTIONS
from ..api.kernels import meta_claim, meta_form, meta_fragment, meta_struct
from ..api.operators import OPERATOR_STRUCTS
from ..composites import GENERATED_KERNELS
from ..context import Context
from ..functionalize.library import LIBRARY_FUNCTIONALIZATION
from ..product import Product
from ..python.functions import PYTHON_FUNCTIONS


def _meta_forms(context: Context) -> Iterator[Form]:
    yield meta_form(context)


def _emit_meta(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
    for group in family.groups:
        if group.structured:
            yield meta_fragment(group.out.name.root, meta_struct(group, context), context)
            yield meta_claim(group)


def _for_each_namespace(product: Product) -> Product:
    """Returns a product that runs a library's product. Each namespace has its own forms, whose names say so."""

    def forms(context: Context) -> Iterator[Form]:
        for namespace in context.backend.custom_namespaces:
            for form in product.forms(context.for_namespace(namespace)):
                yield form._replace(name=f"{namespace}::{form.name}")

    def emit(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
        for namespace, library in family.libraries.items():
            for item in product.emit(library, context.for_namespace(namespace)):
                if isinstance(item, Fragment):
                    item = item._replace(output=item.output._replace(form=f"{namespace}::{item.output.form}"))
                yield item

    return Product(product.name, forms, emit, product.reads)


_META_FUNCTIONS = Product("meta functions", _meta_forms, _emit_meta)
LIBRARY_PRODUCTS = [
    _for_each_namespace(product)
    for product in (
        OPERATOR_STRUCTS,
        FUNCTIONS,
        _META_FUNCTIONS,
        GENERATED_KERNELS,
        LIBRARY_FUNCTIONALIZATION,
        PYTHON_FUNCTIONS,
    )
]
