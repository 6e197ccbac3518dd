"""c_shim_<device>.cpp: the C functions through which AOTInductor's compiled models call operators.

Their headers are checked in, as the record of a stable ABI. The declarations therefore go to an output that no step
writes, each operator's in a slot of its own, for `shim_headers` to compare or to merge.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from ...base.forms import Form, Fragment, Output
from ...cpp import c_abi
from ...cpp.types import default_value
from ...model.operator import Family, Operator
from ...profiles.profile import EXPLICIT, IMPLICIT, NON_FUNCTIONAL
from ..composites import results_of
from ..context import BANNER, Context
from ..options import SHIM_FOLDER, Shim, ShimVersion, shim_devices


def _output(device: str, suffix: str, context: Context) -> Output:
    name = f"c_shim_{device}.{suffix}"
    return Output(f"{'@aoti' if context.options.drop_in else SHIM_FOLDER}/{name}", name)


def forms(context: Context) -> Iterator[Form]:
    options = context.options
    for device, key in shim_devices(options).items() if options.shims is not None else ():
        source, header = _output(device, "cpp", context), _output(device, "h", context)
        frame = context.render(
            "shims/source.cpp.j2",
            banner=BANNER,
            header=f"{SHIM_FOLDER}/{'extend/' * options.extend_shims}{header.form}",
            key=key,
            composites=(EXPLICIT, NON_FUNCTIONAL, IMPLICIT),
        )
        # torchgen lists no shim: PyTorch's CMake names them itself.
        listing = "-" if options.drop_in else context.listing(context.profile.keys[key]) if key else ""
        yield Form(source.form, {"": frame}, sets={"includes": "sorted"}, always=(source.path,), listing=listing)
        frame = context.render("shims/header.h.j2", banner=BANNER)
        yield Form(header.form, {"": frame}, always=(header.path,), step="none", listing="-")


@lru_cache(maxsize=4)
def _listed(context: Context) -> dict[tuple[str, bool], Shim]:
    return {(shim.operator, shim.dispatched): shim for shim in context.options.shims or ()}


def _serving_key(operator: Operator, key: str, family: Family, context: Context) -> str:
    """The key whose kernel runs on this one's device; empty if there is none."""
    own = family.indices[key].kernels if key in family.indices else {}
    if operator.label in own or operator.delegate in own:
        return key
    composites = () if context.options.extend_shims else (EXPLICIT, NON_FUNCTIONAL, IMPLICIT)
    return next((composite for composite in composites if family.kernel(operator, composite)), "")


def _callee(operator: Operator, key: str, context: Context) -> str:
    name = [overload.name for overload in context.api(operator).overloads if not overload.faithful][-1]
    if key:
        return f"at::{key.lower()}::{name}"
    if operator.is_function:
        return f"at::{name}"
    if operator.schema.has_symint:
        return f"at::symint::{operator.name.base}<c10::SymInt>"
    return f"{context.struct(operator)}::call"


def _functions(operator: Operator, shim: Shim, device: str, key: str, context: Context) -> tuple[str, str]:
    """The declarations and the definitions of every version. Empty if C cannot express the operator."""
    schema, declarations, definitions = operator.schema, "", ""
    resolve = not context.profile.switches.shims_keep_math_bits or not (key in ("", IMPLICIT) or operator.is_view)
    returns = () if schema.kind in ("out", "inplace") else schema.returns
    values = results_of(len(returns))
    results = [found for n, r in enumerate(returns) if (found := c_abi.outward(r, f"ret{n}", values[n]))]
    arguments = [(a, found) for a in (*schema.outs, *schema.inputs) if (found := c_abi.inward(a, resolve))]
    if len(results) < len(returns) or len(arguments) < len(schema.arguments):
        return "", ""
    for version in shim.versions:
        name = f"aoti_torch_{device}_{operator.name.flat}" + f"_v{version.number}" * (version.number > 1)
        parameters = [found.parameters for _, found in arguments] + [found.parameters for found in results]
        head = f"AOTITorchError {name}({', '.join(filter(None, parameters))})"
        declarations += _declaration(head, version)
        definitions += context.render(
            "shims/function.cpp.j2",
            head=head,
            callee=_callee(operator, key, context),
            arguments=[found.value for _, found in arguments],
            results=[found.value for found in results],
        )
        # An older version has no parameter for what this one added, and passes the default.
        arguments = [
            (a, c_abi.Crossing("", default_value(a.default or "None", a.type, False)) if a.name in version.added else c)
            for a, c in arguments
        ]
    return declarations, definitions


def _declaration(head: str, version: ShimVersion) -> str:
    line, condition = f"AOTI_TORCH_EXPORT {head};\n", f"TORCH_FEATURE_VERSION >= {version.since}"
    return f"#if {condition}\n{line}#endif // {condition}\n" if version.since else line


def emit(family: Family, context: Context) -> Iterator[Fragment]:
    listed = _listed(context)
    for operator in family.operators if listed else ():
        name = f"{operator.namespace}.{operator.name.base}.{operator.name.overload or 'default'}"
        for device, own in shim_devices(context.options).items():
            if (shim := listed.get((name, not own))) is None:
                continue
            key = own and _serving_key(operator, own, family, context)
            if own and not key:
                continue
            declarations, definitions = _functions(operator, shim, device, key, context)
            if definitions:
                source = _output(device, "cpp", context)
                suffix = f"_{key.lower()}_dispatch" if key else ""
                yield Fragment(source, "includes", context.header(operator.name.root, suffix))
                yield Fragment(source, "definitions", definitions)
                yield Fragment(_output(device, "h", context), name, declarations)
