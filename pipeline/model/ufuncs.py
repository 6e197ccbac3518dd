"""Checks what the generated kernels of a ufunc need from its whole group."""

from ..base.diagnostics import Problems
from .located_schema import Fault
from .operator import Family, Operator, other_is_here

#: The dispatch keys whose kernels are generated for a ufunc.
UFUNC_KEYS = ("CPU", "CUDA")
#: The kinds of loop that serve every device.
SHARED_LOOPS = ("Generic", "ScalarOnly")
#: The kinds of CUDA loop in which one of two operands is a scalar.
SCALAR_OPERAND_LOOPS = ("CUDAFunctorOnSelf", "CUDAFunctorOnOther")
_BY_HAND = "name its kernels under 'dispatch' instead"


def dtypes_with_loop(operator: Operator, kinds: tuple[str, ...]) -> list[str]:
    """Returns the dtypes for which a ufunc has a loop of any of these kinds."""
    dtypes: list[str] = []
    for kind in kinds:
        if kind in operator.ufunc_loops:
            dtypes += operator.ufunc_loops[kind].dtypes
    return dtypes


def check_ufuncs(family: Family, problems: Problems) -> None:
    by_base: dict[str, Operator] = {}
    for group in family.groups:
        out = group.out
        if not out.ufunc_loops:
            continue
        place = out.place_of("ufunc_inner_loop")
        first = by_base.setdefault(out.name.base, out)
        if first is not out:
            message = f"'{out.label}' and '{first.label}' are both ufuncs, and their files would have one name"
            problems.error(message, place, "write the kernels of one by hand", other_is_here(first))
        elif fault := _schema_fault(out) or _cuda_fault(out):
            problems.error(fault.message, place, fault.fix)


def _schema_fault(out: Operator) -> Fault | None:
    if not out.conventions.allows_ufuncs:
        return Fault("only ATen's own operators can be ufuncs: their loops are compiled with PyTorch", _BY_HAND)
    if len(out.schema.outs) != 1:
        return Fault("a ufunc has one output", _BY_HAND)
    replaced = out.precomputed.replaced if out.precomputed else {}
    if any(argument.name in replaced and not argument.is_tensor for argument in out.schema.inputs):
        return Fault("a ufunc's loop takes the schema's arguments, so 'precomputed' cannot replace one", _BY_HAND)
    return None


def _cuda_fault(out: Operator) -> Fault | None:
    kinds = ("CUDAFunctor",) if "CUDAFunctor" in out.ufunc_loops else SHARED_LOOPS
    for_two_tensors = dtypes_with_loop(out, kinds)
    for dtype in dtypes_with_loop(out, SCALAR_OPERAND_LOOPS):
        if dtype not in for_two_tensors:
            message = f"{dtype} has a CUDA loop for a scalar operand, and none for two tensors"
            return Fault(message, "add it to CUDAFunctor")
    if not for_two_tensors:
        return Fault("this ufunc has no loop for CUDA", "add a Generic, ScalarOnly or CUDAFunctor loop")
    return None
