"""Register<Key>.cpp for ATen and for libraries: the wrappers of one dispatch key, and their registrations."""

from collections.abc import Iterator

from ...base.forms import Emitted, Form, Fragment, OwnFrame, Slot, UserFrame
from ...model.registration import META_ROUTES, IndexedFamily, Registration, Route
from ...profiles.profile import NON_FUNCTIONAL, DispatchKey
from ..api.kernels import declaration_block, declarations
from ..api.spelling import header_suffix
from ..context import BANNER, SUPPORT_HEADER, Context, shard_among
from ..mutation_tracking import tracking_includes
from ..native_aot import AOT_HOOKS
from ..product import Product
from ..support_headers import SupportHeader, fixed_header_form
from . import existing
from .described import SHAPE_HEADER, defers_to_functional
from .entry_points import entry_point_forms, entry_points, has_entry_points
from .routes import wrapper_of
from .wrapper import definition_fragment, registration_fragments, support_includes

_DEFINITIONS = "dispatch_anonymous_definitions"
_CUDA_HEADERS = (
    "c10/cuda/CUDAGuard.h",
    "ATen/cuda/ATenCUDAGeneral.h",
    "ATen/cuda/CUDADevice.h",
    "ATen/cuda/CUDAContext.h",
)
_MASQUERADING_HEADER = "ATen/hip/impl/HIPGuardImplMasqueradingAsCUDA.h"


def _forms(context: Context) -> Iterator[Form]:
    if context.options.style.allows_own_files:
        yield _support_form(context)
    for header in (SHAPE_HEADER, existing.HEADER):
        yield from header.forms(context)
    for key in context.profile.keys.values():
        if not context.generates(key):
            continue
        if _always_has_files(key, context):
            yield _register_form(key, context)
        if has_entry_points(key, context):
            yield from entry_point_forms(key, context)


def _always_has_files(key: DispatchKey, context: Context) -> bool:
    """Whether the key's form is declared up front. A family declares the form of any other key that it uses."""
    return key.built_in and context.layout.keeps_empty_files


def _support_form(context: Context) -> Form:
    includes = support_includes(has_user_code=context.has_overrides)
    text = context.render("support/header.h.j2", banner=BANNER, support_includes=includes)
    return fixed_header_form(SUPPORT_HEADER, text, always=(context.layout.path_prefix + SUPPORT_HEADER,))


def _form_name(key: DispatchKey) -> str:
    return f"Register{key.name}"


def _shard_paths(key: DispatchKey, context: Context) -> tuple[str, ...]:
    return context.shard_paths(_form_name(key), fine=key.shards, torchgen=key.torchgen_shards)


def _register_form(key: DispatchKey, context: Context) -> Form:
    includes = "".join(f"#include <{header}>\n" for header in _key_headers(key, context))
    # In ATen, the user's headers are for formulas alone.
    if context.layout.frame_templates is not None:
        includes += context.user_includes()
    slots = {
        "dispatch_headers": Slot(includes),
        "ops_headers": Slot(),
        "dispatch_helpers": Slot(_helpers(key, context)),
        "ns_prologue": Slot("namespace at {"),
        _DEFINITIONS: Slot(),
        "static_init_dispatch_registrations": Slot(),
        "dispatch_namespace": Slot(key.name.lower()),
        "dispatch_namespaced_definitions": Slot(),
        "ns_epilogue": Slot("} // namespace at\n"),
        # PyTorch's frames name these three, and they stay empty.
        "extra_cuda_headers": Slot(),
        "external_backend_headers": Slot(),
        "deferred_dispatch_registrations": Slot(),
    }
    if context.layout.frame_templates is None:
        slots["dispatch_definitions"] = Slot(nested=UserFrame("RegisterDispatchDefinitions.ini"))
    if not context.options.skip_registration:
        block = f"TORCH_LIBRARY_IMPL({context.layout.namespace}, {key.name}, m) {{\n  ${{registrations}}\n}}"
        slots["static_init_dispatch_registrations"] = Slot(nested=OwnFrame(block))
        slots["registrations"] = Slot()
    form = context.form(_form_name(key), slots, frame="RegisterDispatchKey.cpp")
    always = context.required_shards(_shard_paths(key, context)) if key.built_in else ()
    return form._replace(always=always, key=key.name, listing=context.listing_of(key))


def _key_headers(key: DispatchKey, context: Context) -> list[str]:
    """Returns the headers that each of the key's files includes, whatever its families."""
    options = context.options
    headers = list(key.headers)
    if any(hook.key == key.name for hook, _ in context.read(AOT_HOOKS)):
        headers += ["ATen/Context.h", "ATen/NativeAotStubs.h"]
    if key.device == "cuda":
        headers += _CUDA_HEADERS
    if options.rocm:
        headers = [header.replace("cuda", "hip").replace("CUDA", "HIP") for header in headers]
        if context.profile.switches.hip_masquerades_as_cuda:
            headers = [header.replace("c10/hip/HIPGuard.h", _MASQUERADING_HEADER) for header in headers]
    if not options.per_operator_headers:
        headers = [header for header in headers if not header.startswith("ATen/ops/")]
        headers.append("ATen/NativeFunctions.h")
        if key.name == NON_FUNCTIONAL:
            headers.append("ATen/Functions.h")
        if has_entry_points(key, context):
            headers.append(f"ATen/{key.name}Functions.h")
    if options.style.allows_own_files:
        headers.insert(0, context.layout.include_prefix + SUPPORT_HEADER)
    return headers


def _helpers(key: DispatchKey, context: Context) -> str:
    """Returns the code that the key's structured wrappers need."""
    if not key.allocator:
        return ""
    # A wrapper that finds the device of its call has made it current before any output is described.
    is_guarded_by_wrapper = context.layout.finds_call_device and context.profile.is_accelerator(key)
    guard = "" if is_guarded_by_wrapper else key.guard
    if key.device == "cuda" and guard and context.options.rocm and context.profile.switches.hip_masquerades_as_cuda:
        guard = "c10::hip::OptionalHIPGuardMasqueradingAsCUDA"
    name = context.layout.output_device(key.name)
    output_device = context.render("register/device.cpp.j2", name=name, key=key, guard=guard)
    if context.layout.allows_unity and context.layout.shards != 1:
        macro = f"OPFORGE_{context.layout.namespace}_{key.name}_OUTPUTS"
        return f"#ifndef {macro}\n#define {macro}\n{output_device}#endif\n"
    if context.options.style.allows_own_files:
        return output_device
    return context.render("support/machinery.h.j2") + output_device


def _emit(family: IndexedFamily, context: Context) -> Iterator[Emitted]:
    for name, registrations in family.registrations_by_key().items():
        key = context.profile.keys[name]
        if context.generates(key):
            yield from _emit_key(family, key, registrations, context)


def _emit_key(
    family: IndexedFamily, key: DispatchKey, registrations: list[Registration], context: Context
) -> Iterator[Emitted]:
    options = context.options
    if not _always_has_files(key, context):
        yield _register_form(key, context)
    paths = _shard_paths(key, context)
    source = shard_among(paths, family.name, _form_name(key))
    for header in support_headers(registrations, context):
        yield header.needed(context)
    if options.per_operator_headers:
        yield Fragment(source, "ops_headers", _operator_includes(key, registrations, context))
        if options.fine_shards and key.name in family.indices:
            # `_native.h` declares every key's kernels, so renaming another key's kernel would recompile this file.
            kernels = declarations(family, family.indices[key.name], context)
            yield Fragment(source, "ops_headers", declaration_block(kernels, defaults=False))
    wrappers = [wrapper_of(registration, context) for registration in registrations]
    for wrapper in wrappers:
        yield definition_fragment(wrapper, source, _DEFINITIONS, context)
    if not options.skip_registration:
        for wrapper in wrappers:
            if context.selects(wrapper.registration.operator):
                yield from registration_fragments(wrapper, source, _DEFINITIONS, context)
    if has_entry_points(key, context):
        yield from entry_points(wrappers, family, key, source, context)


def support_headers(registrations: list[Registration], context: Context) -> Iterator[SupportHeader]:
    if any(registration.kernel and registration.kernel.existing for registration in registrations):
        yield existing.HEADER
    if any(each.route is Route.DESCRIBED or defers_to_functional(each, context) for each in registrations):
        yield SHAPE_HEADER


def _operator_includes(key: DispatchKey, registrations: list[Registration], context: Context) -> str:
    """Returns the lines that include the per-operator headers which the wrappers need."""
    lines = {tracking_includes(registrations, context)}
    lines.update(header.include(context) for header in support_headers(registrations, context))
    for registration in registrations:
        root = registration.operator.name.root
        if not context.options.fine_shards:
            lines.add(context.include(root, "_native"))
        elif registration.route in META_ROUTES:
            lines.add(context.include(root, "_meta"))
        if registration.route is Route.META_THEN_OUT or defers_to_functional(registration, context):
            lines.add(context.include(root, "_ops"))
        if has_entry_points(key, context):
            lines.add(context.include(root, header_suffix(key.name)))
    return "".join(sorted(lines))


REGISTER_FILES = Product("Register files", _forms, _emit, (AOT_HOOKS,))
