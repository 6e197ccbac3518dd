"""The CPU and CUDA kernels of an operator with `ufunc_inner_loop`: one case per dtype around the user's function."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..base.forms import Form, Fragment, Output
from ..cpp.signatures import Signature, impl_signature, structured_parameters
from ..model.operator import Family, Group, UfuncLoop
from ..model.schema import Argument
from .api.kernels import declarations, meta_struct
from .context import Context

_CPU, _CPU_KERNEL, _CUDA = "UfuncCPU.cpp", "UfuncCPUKernel.cpp", "UfuncCUDA.cu"
_DECLARATIONS = ("meta_declaration", "native_declaration")
#: Each kind of CUDA functor, and which of two tensor inputs it holds as a value because that one is a CPU scalar.
_FUNCTORS = {"CUDAFunctorOnOther": 0, "CUDAFunctorOnSelf": 1, "CUDAFunctor": None}


class Functor(NamedTuple):
    """A CUDA functor that is generated around `function`."""

    name: str
    function: str
    #: The type and name of each value that it is made with.
    held: tuple[tuple[str, str], ...]
    applied: tuple[str, ...]
    arguments: str


class Launch(NamedTuple):
    functor: str
    arguments: str
    #: The iterator's operand that must be a CPU scalar; 0 for the general case.
    operand: int


def forms(context: Context) -> Iterator[Form]:
    if "CPU" in context.keys:
        yield context.form(_CPU, *_DECLARATIONS, "native_definitions")._replace(exclusive=True)
        form = context.form(_CPU_KERNEL, "name", "native_definitions")
        yield form._replace(exclusive=True, listing="cpu_vec_")
    if "CUDA" in context.keys:
        loops = f"#include <ATen/native/{'hip' if context.options.rocm else 'cuda'}/Loops.cuh>"
        form = context.form(_CUDA, "name", *_DECLARATIONS, "native_definitions", cuda_headers=loops)
        yield form._replace(exclusive=True, listing="cuda_")


def _by_dtype(loops: dict[str, UfuncLoop], *kinds: str) -> dict[str, str]:
    """The function for each dtype, from the first of `kinds` that lists it."""
    found: dict[str, str] = {}
    for kind in kinds:
        for dtype in loops[kind].dtypes if kind in loops else ():
            found.setdefault(dtype, loops[kind].name)
    return found


def _cpu_cases(group: Group) -> list[tuple[str, str, str]]:
    loops = group.out.ufunc_loops
    scalar, vector = _by_dtype(loops, "CPUScalar", "ScalarOnly", "Generic"), _by_dtype(loops, "CPUVector", "Generic")
    return [(dtype, function, vector.get(dtype, "")) for dtype, function in scalar.items()]


def _functor(name: str, function: str, scalar: Argument | None, group: Group, context: Context) -> Functor:
    inputs = group.functional.schema.inputs
    held = [a for a in inputs if a is scalar or not a.is_tensor]
    types = [
        "opmath_t" if a.type.text in ("Tensor", "Scalar") else p.type
        for a, p in zip(held, structured_parameters(held, context.profile), strict=True)
    ]
    return Functor(
        name,
        function,
        tuple(zip(types, [a.name for a in held], strict=True)),
        tuple(a.name for a in inputs if a not in held),
        ", ".join([f"{a.name}_" if a in held else f"static_cast<opmath_t>({a.name})" for a in inputs]),
    )


def _cuda_cases(group: Group, context: Context) -> tuple[list[Functor], dict[str, list[Launch]]]:
    loops, inputs = group.out.ufunc_loops, group.functional.schema.inputs
    tensors = [a for a in inputs if a.is_tensor]
    functors: dict[str, Functor] = {}
    cases: dict[str, list[Launch]] = {}
    for kind, index in _FUNCTORS.items():
        if index is not None and len(tensors) != 2:
            continue
        scalar, operand = (None, 0) if index is None else (tensors[index], index + 1)
        values = [
            f"iter.scalar_value<opmath_t>({operand})"
            if a is scalar
            else a.name + ".to<opmath_t>()" * (a.type.text == "Scalar")
            for a in inputs
            if a is scalar or not a.is_tensor
        ]
        given = kind in loops
        for dtype, function in (_by_dtype(loops, kind) if given else _by_dtype(loops, "ScalarOnly", "Generic")).items():
            name = function if given else f"{kind}_{function}"
            if not given and name not in functors:
                functors[name] = _functor(name, function, scalar, group, context)
            cases.setdefault(dtype, []).append(Launch(name, ", ".join(values), operand))
    return list(functors.values()), {dtype: found for dtype, found in cases.items() if not found[-1].operand}


def _sources(group: Group, family: Family, context: Context) -> Iterator[tuple[str, dict[str, str]]]:
    """The form of each file, and what fills its slots."""
    name, inputs = group.functional.name.base, group.functional.schema.inputs
    stub = Signature("void", structured_parameters([a for a in inputs if not a.is_tensor], context.profile))
    shared = {"name": name, "stub": stub, "inputs": inputs, "impl": impl_signature(group, context.profile)}
    for key in ("CPU", "CUDA"):
        if key not in context.keys:
            continue
        own = next(d for d in declarations(family, family.indices[key], context) if d.group is group)
        slots = {"meta_declaration": meta_struct(group, context), "native_declaration": own.text()}
        if key == "CPU":
            text = context.render("ufuncs/cpu.cpp.j2", kernel=own.kernel.name, **shared)
            yield _CPU, slots | {"native_definitions": text}
            text = context.render("ufuncs/cpu_kernel.cpp.j2", cases=_cpu_cases(group), **shared)
            yield _CPU_KERNEL, {"name": name, "native_definitions": text}
        else:
            functors, cases = _cuda_cases(group, context)
            text = context.render("ufuncs/cuda.cu.j2", kernel=own.kernel.name, functors=functors, cases=cases, **shared)
            yield _CUDA, slots | {"name": name, "native_definitions": text}


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    for group in family.groups:
        for form, slots in _sources(group, family, context) if group.out.ufunc_loops else ():
            output = Output(context.folder + form.replace(".", f"_{group.functional.name.base}."), form)
            for slot, text in slots.items():
                yield Fragment(output, slot, text)
