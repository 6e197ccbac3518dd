"""A library's RegisterFunctionalization.cpp.

torch.compile functionalizes most custom mutations itself, and Inductor then runs them in place again, but only while
they have no Functionalize kernel. `torch.func.functionalize` has no such fallback. So an operator gets that kernel if
it has a functional variant that can be traced. Otherwise its kernel is registered where only `torch.func` finds it.
"""

from __future__ import annotations

from collections.abc import Iterator

from ...base.forms import Form, Fragment
from ...model.operator import Family, Operator
from ..composites import has_shapes, variants_of
from ..context import Context
from ..schemas import library_tags
from .mutations import kernel_name, mutation_kernel

_FILE = "RegisterFunctionalization.cpp"


def forms(context: Context) -> Iterator[Form]:
    form = context.single(_FILE, "ops_headers", "kernels", "registrations", "transform_registrations")
    yield form._replace(key="Functionalize", sets={"ops_headers": "sorted"}, always=())


def _needs_kernel(operator: Operator, family: Family) -> bool:
    schema = operator.schema
    if not schema.written or operator.implicit or operator.manual_registration or "inplace_view" in operator.tags:
        return False
    return not family.kernel(operator, "Functionalize") and not any(r.alias and not r.writes for r in schema.returns)


def _torch_compiles(operator: Operator) -> bool:
    """Whether torch.compile can functionalize it without help."""
    plain = all(result.type.text == "Tensor" and not result.alias for result in operator.schema.returns)
    return plain or not library_tags(operator).isdisjoint(("inplace", "out"))


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    output = context.file(_FILE)
    for operator in family.operators:
        if not _needs_kernel(operator, family):
            continue
        functional = variants_of(operator, family, context.profile).get("functional")
        if functional and (functional.schema.written or functional.is_view):
            functional = None
        kernel = mutation_kernel(operator, functional, context, has_shapes(operator, family))
        yield Fragment(output, "kernels", kernel)
        yield Fragment(output, "ops_headers", "".join([context.header(root, "_ops") for root in family.by_root]))
        if functional and (functional.generated or has_shapes(functional, family) or not _torch_compiles(operator)):
            slot, function = "registrations", f"&{kernel_name(operator)}"
        else:
            slot, function = "transform_registrations", f"under_transforms<&{kernel_name(operator)}>()"
        yield Fragment(output, slot, f'm.impl("{operator.label}", {function});\n')
