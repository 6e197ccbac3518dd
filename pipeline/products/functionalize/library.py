"""A library's RegisterFunctionalization.cpp.

torch.compile functionalizes most custom mutations itself, and Inductor then runs them in place again, but only while
they have no Functionalize kernel. `torch.func.functionalize` has no such fallback. So an operator gets that kernel if
it has a functional variant that can be traced. Otherwise its kernel is registered where only `torch.func` finds it.
"""

from collections.abc import Iterator

from ...base.forms import Form, Fragment, Joining, Role, Slot
from ...model.operator import Family, Operator
from ...model.schema import Argument, Schema
from ..context import Context, fact_about
from ..library_blocks import impl_line
from ..product import Product
from ..register.boxing import is_boxed, registered_function
from ..schemas import library_tags
from .mutations import mutation_kernel
from .names import KEY, kernel_name

_SOURCE = "RegisterFunctionalization.cpp"
#: The key of the frame's block that holds the slot `transform_registrations`.
_TRANSFORMS_KEY = "FuncTorchDynamicLayerFrontMode"


def _forms(context: Context) -> Iterator[Form]:
    slots = {
        "ops_headers": Slot(joining=Joining.SORTED_LINES),
        "kernels": Slot(),
        "registrations": Slot(),
        "transform_registrations": Slot(),
    }
    yield context.form(_SOURCE, slots)._replace(key=KEY)


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    mutations = [operator for operator in family.operators if _needs_kernel(operator, family, context)]
    if not mutations:
        return
    source = context.single_file(_SOURCE)
    for root in family.by_root:
        yield Fragment(source, "ops_headers", context.include(root, "_ops"))
    for operator in mutations:
        functional = _functional_variant(operator, family)
        runs_on_meta = family.has_meta_kernel(operator)
        definition = mutation_kernel(operator, functional, context, runs_on_meta=runs_on_meta, checks_absent=True)
        yield Fragment(source, "kernels", definition, fact_about(operator, Role.GENERATED_KERNEL))
        name = kernel_name(operator)
        if functional and _serves_torch_compile(operator, functional, family, context):
            function = registered_function(operator, name, context, as_pointer=True)
            yield impl_line(operator, function, source, "registrations")
        else:
            line = impl_line(operator, f"under_transforms<&{name}>()", source, "transform_registrations")
            yield line._replace(fact=fact_about(operator, Role.REGISTRATION)._replace(key=_TRANSFORMS_KEY))


def _needs_kernel(operator: Operator, family: Family, context: Context) -> bool:
    schema = operator.schema
    if not schema.written or operator.manual_registration or family.kernel(operator, KEY):
        return False
    # Tensors may hide in a boxed operator's other arguments, where the kernel would leave them wrapped.
    if is_boxed(operator, context) or "inplace_view" in operator.tags:
        return False
    return all(_is_written_argument(result, schema) for result in schema.returns if result.alias)


def _is_written_argument(result: Argument, schema: Schema) -> bool:
    """Whether a return is always the one tensor that an argument holds. A view is not, nor one that may be new."""
    sources = [argument.type.text for argument in schema.arguments if argument.alias == result.alias]
    return result.writes and result.type.text == "Tensor" and sources == ["Tensor"]


def _functional_variant(operator: Operator, family: Family) -> Operator | None:
    """Returns the variant that neither mutates nor aliases its arguments, if there is one."""
    functional = family.variants[operator].get("functional")
    if functional is None or functional.schema.written or functional.is_view:
        return None
    return functional


def _serves_torch_compile(operator: Operator, functional: Operator, family: Family, context: Context) -> bool:
    """Whether torch.compile is to trace the functional variant. It decomposes a composite operator by itself."""
    if operator.implicit:
        return False
    can_be_traced = functional.generated or family.has_meta_kernel(functional) or context.layout.has_fake_kernels
    return can_be_traced or not _torch_compile_handles(operator)


def _torch_compile_handles(operator: Operator) -> bool:
    """Whether torch.compile can functionalize the operator without help."""
    only_new_tensors = all(result.type.text == "Tensor" and not result.alias for result in operator.schema.returns)
    return only_new_tensors or not library_tags(operator).isdisjoint(("inplace", "out"))


LIBRARY_FUNCTIONALIZATION = Product("library functionalization", _forms, _emit)
