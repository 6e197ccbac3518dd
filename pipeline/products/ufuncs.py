"""The CPU and CUDA kernels of an operator with `ufunc_inner_loop`: one case per dtype around the user's function."""

from collections.abc import Iterator
from typing import NamedTuple

from ..base.forms import Form, Fragment, Listing, Output, Slot
from ..cpp.signatures import Signature, impl_signature, structured_parameters
from ..model.operator import Family, Group, UfuncLoop
from ..model.schema import Argument
from .api.kernels import Declaration, declarations, meta_struct
from .context import Context
from .product import Product

_CPU = "UfuncCPU.cpp"
_CPU_KERNEL = "UfuncCPUKernel.cpp"
_CUDA = "UfuncCUDA.cu"


class _CpuCase(NamedTuple):
    """The user's functions for one dtype."""

    dtype: str
    scalar_function: str
    vector_function: str | None


class _FunctorKind(NamedTuple):
    """One way to launch a CUDA kernel."""

    #: The entry of `ufunc_inner_loop` that gives such a functor by hand.
    loop: str
    #: The tensor input that is a CPU scalar, so that the functor holds it as a value. The general kind has none.
    cpu_scalar: Argument | None
    #: The number of that input among the iterator's operands, or 0 for the general kind.
    operand: int


class _Functor(NamedTuple):
    """A CUDA functor that is generated around the user's `function`."""

    name: str
    function: str
    #: The type and name of each value that it is made with.
    held: list[tuple[str, str]]
    #: The names of the tensors whose elements it is applied to.
    applied: list[str]
    #: What it passes to `function`.
    arguments: str


class _Launch(NamedTuple):
    """One call of `gpu_kernel`."""

    functor: str
    #: What the functor is made with.
    arguments: str
    #: The iterator's operand that must be a CPU scalar, or 0 for the general case.
    operand: int


def _generates(key: str, context: Context) -> bool:
    return context.generates(context.profile.keys[key])


def _forms(context: Context) -> Iterator[Form]:
    declared = {"meta_declaration": Slot(), "native_declaration": Slot(), "native_definitions": Slot()}
    if _generates("CPU", context):
        yield context.form(_CPU, declared)._replace(exclusive=True)
        slots = {"name": Slot(), "native_definitions": Slot()}
        yield context.form(_CPU_KERNEL, slots)._replace(exclusive=True, listing=Listing.CPU_VEC)
    if _generates("CUDA", context):
        folder = "hip" if context.options.rocm else "cuda"
        slots = {**declared, "name": Slot(), "cuda_headers": Slot(f"#include <ATen/native/{folder}/Loops.cuh>")}
        yield context.form(_CUDA, slots)._replace(exclusive=True, listing=Listing.CUDA)


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    for group in family.groups:
        if not group.out.ufunc_loops:
            continue
        if _generates("CPU", context):
            yield from _cpu_sources(group, _declaration(group, "CPU", family, context), context)
        if _generates("CUDA", context):
            yield from _cuda_source(group, _declaration(group, "CUDA", family, context), context)


def _declaration(group: Group, key: str, family: Family, context: Context) -> Declaration:
    return next(kernel for kernel in declarations(family, family.indices[key], context) if kernel.group is group)


def _source(form: str, group: Group, context: Context) -> Output:
    stem, _, extension = form.partition(".")
    return Output(f"{context.layout.path_prefix}{stem}_{group.functional.name.base}.{extension}", form)


def _definitions(source: Output, template: str, group: Group, context: Context, **values: object) -> Fragment:
    """Renders a source's template with `values`, and with what all three templates need."""
    inputs = group.functional.schema.inputs
    non_tensors = [argument for argument in inputs if not argument.is_tensor]
    text = context.render(
        template,
        name=group.functional.name.base,
        inputs=inputs,
        stub=Signature("void", structured_parameters(non_tensors, context.profile)),
        impl=impl_signature(group, context.profile),
        **values,
    )
    return Fragment(source, "native_definitions", text)


def _struct_declarations(source: Output, group: Group, declaration: Declaration, context: Context) -> list[Fragment]:
    return [
        Fragment(source, "meta_declaration", meta_struct(group, context)),
        Fragment(source, "native_declaration", declaration.text(defaults=True, guarded=False)),
    ]


def _functions_by_dtype(loops: dict[str, UfuncLoop], *kinds: str) -> dict[str, str]:
    """Returns the user's function for each dtype, from the first of these kinds of loop that lists the dtype."""
    functions: dict[str, str] = {}
    for kind in kinds:
        if kind in loops:
            for dtype in loops[kind].dtypes:
                functions.setdefault(dtype, loops[kind].name)
    return functions


def _cpu_sources(group: Group, declaration: Declaration, context: Context) -> Iterator[Fragment]:
    """Yields the source that calls the dispatch stub, and the one that is compiled for each instruction set."""
    source = _source(_CPU, group, context)
    yield from _struct_declarations(source, group, declaration, context)
    yield _definitions(source, "ufuncs/cpu.cpp.j2", group, context, kernel=declaration.kernel.name)

    scalar = _functions_by_dtype(group.out.ufunc_loops, "CPUScalar", "ScalarOnly", "Generic")
    vector = _functions_by_dtype(group.out.ufunc_loops, "CPUVector", "Generic")
    cases = [_CpuCase(dtype, function, vector.get(dtype)) for dtype, function in scalar.items()]
    source = _source(_CPU_KERNEL, group, context)
    yield Fragment(source, "name", group.functional.name.base)
    yield _definitions(source, "ufuncs/cpu_kernel.cpp.j2", group, context, cases=cases)


def _cuda_source(group: Group, declaration: Declaration, context: Context) -> Iterator[Fragment]:
    source, kernel = _source(_CUDA, group, context), declaration.kernel.name
    functors, cases = _cuda_cases(group, context)
    yield Fragment(source, "name", group.functional.name.base)
    yield from _struct_declarations(source, group, declaration, context)
    yield _definitions(source, "ufuncs/cuda.cu.j2", group, context, kernel=kernel, functors=functors, cases=cases)


def _functor_kinds(group: Group) -> list[_FunctorKind]:
    """Returns the kinds in the order in which a kernel tries them. Only a binary operator takes CPU scalars."""
    general = _FunctorKind("CUDAFunctor", cpu_scalar=None, operand=0)
    tensors = [argument for argument in group.functional.schema.inputs if argument.is_tensor]
    if len(tensors) != 2:
        return [general]
    return [
        _FunctorKind("CUDAFunctorOnOther", cpu_scalar=tensors[0], operand=1),
        _FunctorKind("CUDAFunctorOnSelf", cpu_scalar=tensors[1], operand=2),
        general,
    ]


def _cuda_cases(group: Group, context: Context) -> tuple[list[_Functor], dict[str, list[_Launch]]]:
    """Returns the functors to generate, and the launches for each dtype."""
    loops = group.out.ufunc_loops
    generated: dict[str, _Functor] = {}
    launches: dict[str, list[_Launch]] = {}
    for kind in _functor_kinds(group):
        if kind.loop in loops:
            functor_names = _functions_by_dtype(loops, kind.loop)
        else:
            functor_names = {}
            for dtype, function in _functions_by_dtype(loops, "ScalarOnly", "Generic").items():
                name = f"{kind.loop}_{function}"
                functor_names[dtype] = name
                if name not in generated:
                    generated[name] = _functor(name, function, kind, group, context)
        arguments = ", ".join([_held_value(argument, kind) for argument in _held_inputs(group, kind)])
        for dtype, name in functor_names.items():
            launches.setdefault(dtype, []).append(_Launch(name, arguments, kind.operand))
    # A dtype gets a case only if its launches end in the general one.
    cases = {dtype: tried for dtype, tried in launches.items() if tried[-1].operand == 0}
    return list(generated.values()), cases


def _held_inputs(group: Group, kind: _FunctorKind) -> list[Argument]:
    """Returns the inputs that are the same for every element, and so are members of the functor."""
    inputs = group.functional.schema.inputs
    return [argument for argument in inputs if argument is kind.cpu_scalar or not argument.is_tensor]


def _held_value(argument: Argument, kind: _FunctorKind) -> str:
    if argument is kind.cpu_scalar:
        return f"iter.scalar_value<opmath_t>({kind.operand})"
    if argument.type.text == "Scalar":
        return f"{argument.name}.to<opmath_t>()"
    return argument.name


def _functor(name: str, function: str, kind: _FunctorKind, group: Group, context: Context) -> _Functor:
    held_inputs = _held_inputs(group, kind)
    held = []
    for argument, parameter in zip(held_inputs, structured_parameters(held_inputs, context.profile), strict=True):
        cpp_type = "opmath_t" if argument.type.text in ("Tensor", "Scalar") else parameter.type
        held.append((cpp_type, argument.name))
    applied, arguments = [], []
    for argument in group.functional.schema.inputs:
        if argument in held_inputs:
            arguments.append(f"{argument.name}_")
        else:
            applied.append(argument.name)
            arguments.append(f"static_cast<opmath_t>({argument.name})")
    return _Functor(name, function, held, applied, ", ".join(arguments))


UFUNCS = Product("ufuncs", _forms, _emit)
