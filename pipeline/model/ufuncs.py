"""What the generated kernels of a ufunc need from its whole group."""

from __future__ import annotations

from ..base.diagnostics import Problems
from .operator import Family, Group, Operator


def check_ufuncs(family: Family, problems: Problems) -> None:
    seen: dict[str, Operator] = {}
    for group in family.groups:
        out = group.out
        if not out.ufunc_loops:
            continue
        place, first = out.place_of("ufunc_inner_loop"), seen.setdefault(out.name.base, out)
        if first is not out:
            message = f"'{out.label}' and '{first.label}' are both ufuncs, and their files would have one name"
            problems.error(message, place, "write the kernels of one by hand", (first.place, "the other is here"))
        elif fault := _fault(group):
            problems.error(fault[0], place, fault[1])


def _fault(group: Group) -> tuple[str, str] | None:
    out, by_hand = group.out, "name its kernels under 'dispatch' instead"
    if not out.is_aten:
        return "only ATen's own operators can be ufuncs: their loops are compiled with PyTorch", by_hand
    if len(out.schema.outs) != 1:
        return "a ufunc has one output", by_hand
    if out.precomputed and any(not a.is_tensor and a.name in out.precomputed.replaced for a in out.schema.inputs):
        return "a ufunc's loop takes the schema's arguments, so 'precomputed' cannot replace one", by_hand
    loops = out.ufunc_loops
    shared = [d for kind in ("Generic", "ScalarOnly") if kind in loops for d in loops[kind].dtypes]
    general = loops["CUDAFunctor"].dtypes if "CUDAFunctor" in loops else shared
    special = [d for kind in ("CUDAFunctorOnSelf", "CUDAFunctorOnOther") if kind in loops for d in loops[kind].dtypes]
    if lacking := [dtype for dtype in special if dtype not in general]:
        return f"{lacking[0]} has a CUDA loop for a scalar operand, and none for two tensors", "add it to CUDAFunctor"
    if not general:
        return "this ufunc has no loop for CUDA", "add a Generic, ScalarOnly or CUDAFunctor loop"
    return None
