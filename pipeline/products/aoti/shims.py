"""c_shim_<device>.cpp: the C functions through which AOTInductor's compiled models call operators.

Their headers are checked in, as the record of a stable ABI, so they are not outputs. Each fragment's fact carries its
declarations instead, for `headers` to compare or to merge.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...base.forms import Fact, Form, Fragment, Joining, Listing, Output, OwnFrame, Role, Slot
from ...base.locations import SHIM_FOLDER, Step
from ...cpp import c_abi
from ...cpp.types import default_value
from ...model.names import family_of
from ...model.operator import Family, Operator
from ...model.shims import Shim, ShimVersion
from ...profiles.profile import EXPLICIT, IMPLICIT, NON_FUNCTIONAL
from ..api.spelling import header_suffix
from ..context import BANNER, Context
from ..options import shim_devices
from ..product import Product
from ..reads import Project, Read
from ..results import results_of
from .names import listed_name, shim_source_name, shim_source_path

#: The keys that serve a device that has no kernel for an operator, in order of preference.
_COMPOSITE_KEYS = (EXPLICIT, NON_FUNCTIONAL, IMPLICIT)


class _Crossings(NamedTuple):
    """How an operator's values cross between C and C++."""

    #: By name, with the out arguments first.
    arguments: dict[str, c_abi.Crossing]
    results: list[c_abi.Crossing]


class ShimCode(NamedTuple):
    """The C++ of one operator's shims."""

    declarations: str
    definitions: str


def _shims_by_family(project: Project) -> dict[str, tuple[Shim, ...]]:
    file = project.files.shim_lists
    if file is None:
        return {}
    # The reader imports `ast`, which a run without shims need not load.
    from ...read.shim_lists import read_shim_lists

    by_family: dict[str, list[Shim]] = {}
    are_lists = project.profile.switches.shim_versions_are_lists
    for shim in read_shim_lists(file.path, file.data, versions_are_lists=are_lists):
        _, _, label = shim.operator.partition(".")
        by_family.setdefault(family_of(label), []).append(shim)
    return {family: tuple(shims) for family, shims in by_family.items()}


#: What fallback_ops.py says about a family's operators. An edit to that file renders only the families that it affects.
SHIMS: Read[tuple[Shim, ...]] = Read("shim lists", _shims_by_family, ())


def _source(device: str, context: Context) -> Output:
    return Output(shim_source_path(device, context.options), shim_source_name(device))


def _forms(context: Context) -> Iterator[Form]:
    header_folder = f"{SHIM_FOLDER}/extend" if context.options.extend_shims else SHIM_FOLDER
    slots = {"includes": Slot(joining=Joining.SORTED_LINES), "definitions": Slot()}
    for device, key in shim_devices(context.options).items():
        header = f"{header_folder}/c_shim_{device}.h"
        frame = context.render("shims/source.cpp.j2", banner=BANNER, header=header, key=key, composites=_COMPOSITE_KEYS)
        source, listing = _source(device, context), _listing(key, context)
        yield Form(source.form, OwnFrame(frame), slots, Step.SOURCES, always=(source.path,), listing=listing)


def _listing(key: str | None, context: Context) -> Listing | None:
    if not context.options.style.lists_shims:
        return None
    if key is None:
        return Listing.MAIN
    return context.listing_of(context.profile.keys[key])


def _emit(family: Family, context: Context) -> Iterator[Fragment]:
    shims = context.read(SHIMS)
    if not shims:
        return
    for operator in family.operators:
        name = listed_name(operator.namespace, operator.label)
        for shim in shims:
            if shim.operator != name:
                continue
            for device, key in _devices(shim, operator, family, context):
                yield from _functions(shim, operator, device, key, context)


def _devices(shim: Shim, operator: Operator, family: Family, context: Context) -> Iterator[tuple[str, str | None]]:
    """Yields each device that gets the shim, with the key whose kernel it calls, or None for the dispatcher."""
    for device, device_key in shim_devices(context.options).items():
        if device_key is None:
            if shim.dispatched:
                yield device, None
        elif not shim.dispatched:
            key = _kernel_key(operator, device_key, family, context)
            if key is not None:
                yield device, key


def _kernel_key(operator: Operator, device_key: str, family: Family, context: Context) -> str | None:
    """Returns the key whose kernel runs on the device, or None if there is none."""
    index = family.indices.get(device_key)
    if index and (operator.label in index.kernels or operator.delegate in index.kernels):
        return device_key
    if context.options.extend_shims:
        return None
    return next((key for key in _COMPOSITE_KEYS if family.kernel(operator, key)), None)


def _functions(shim: Shim, operator: Operator, device: str, key: str | None, context: Context) -> Iterator[Fragment]:
    code = shim_code(shim, operator, device, key, context)
    if code is None:
        return
    source = _source(device, context)
    suffix = header_suffix(key) if key else ""
    yield Fragment(source, "includes", context.include(operator.name.root, suffix))
    fact = Fact(Role.SHIM, operator.namespace, operator.label, declarations=code.declarations)
    yield Fragment(source, "definitions", code.definitions, fact)


def shim_code(shim: Shim, operator: Operator, device: str, key: str | None, context: Context) -> ShimCode | None:
    """Returns every version of one device's shim, or None if C cannot express the operator.

    The shim calls the kernel of `key`, or the dispatcher if that is None.
    """
    crossings = _crossings(operator, key, context)
    if crossings is None:
        return None
    declarations, definitions = "", ""
    for version in shim.versions:
        head = _head(operator, device, version, crossings)
        declarations += _declaration(head, version)
        definitions += context.render(
            "shims/function.cpp.j2",
            head=head,
            callee=_callee(operator, key, context),
            arguments=[crossing.value for crossing in crossings.arguments.values()],
            results=[crossing.value for crossing in crossings.results],
        )
        crossings = _before(version, operator, crossings, context)
    return ShimCode(declarations, definitions)


def _crossings(operator: Operator, key: str | None, context: Context) -> _Crossings | None:
    """Returns None if an argument or a result has no form in C."""
    schema = operator.schema
    callee_handles_math_bits = key is None or key == IMPLICIT or operator.is_view
    resolve = not (callee_handles_math_bits and context.profile.switches.shims_keep_math_bits)
    crossings = _Crossings(arguments={}, results=[])
    for argument in (*schema.outs, *schema.inputs):
        crossing = c_abi.inward(argument, resolve)
        if crossing is None:
            return None
        crossings.arguments[argument.name] = crossing
    # The caller of an out or in-place operator already holds what that returns.
    if schema.kind in ("out", "inplace"):
        return crossings
    for position, value in enumerate(results_of(len(schema.returns))):
        crossing = c_abi.outward(schema.returns[position], f"ret{position}", value)
        if crossing is None:
            return None
        crossings.results.append(crossing)
    return crossings


def _before(version: ShimVersion, operator: Operator, crossings: _Crossings, context: Context) -> _Crossings:
    """Returns the crossings of the next older version, which passes defaults for what `version` added."""
    arguments = dict(crossings.arguments)
    for argument in operator.schema.arguments:
        if argument.name in version.added:
            default = "std::nullopt"
            if context.profile.switches.old_shims_pass_defaults:
                default = default_value(argument.default or "None", argument.type, symint=False)
            arguments[argument.name] = c_abi.Crossing(parameters="", value=default)
    return crossings._replace(arguments=arguments)


def _head(operator: Operator, device: str, version: ShimVersion, crossings: _Crossings) -> str:
    name = f"aoti_torch_{device}_{operator.name.flat}"
    if version.number > 1:
        name += f"_v{version.number}"
    values = [*crossings.arguments.values(), *crossings.results]
    parameters = ", ".join([crossing.parameters for crossing in values if crossing.parameters])
    return f"AOTITorchError {name}({parameters})"


def _declaration(head: str, version: ShimVersion) -> str:
    line = f"AOTI_TORCH_EXPORT {head};\n"
    if not version.since:
        return line
    condition = f"TORCH_FEATURE_VERSION >= {version.since}"
    return f"#if {condition}\n{line}#endif // {condition}\n"


def _callee(operator: Operator, key: str | None, context: Context) -> str:
    """Returns the C++ function that a shim calls: one that takes its out arguments first, and SymInt if it can."""
    names = [overload.name for overload in context.api(operator).overloads if not overload.faithful]
    if key:
        return f"at::{key.lower()}::{names[-1]}"
    if operator.is_function:
        return f"{context.layout.cpp_namespace}::{names[-1]}"
    if operator.schema.has_symint:
        return f"at::symint::{operator.name.base}<c10::SymInt>"
    return f"{context.struct(operator)}::call"


AOTI_SHIMS = Product("AOTInductor shims", _forms, _emit, reads=(SHIMS,))
