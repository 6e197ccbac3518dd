"""Register<Key>.cpp, and the direct entry points (`at::cpu::add`) that it defines."""

from __future__ import annotations

from collections.abc import Iterator

from ...base.forms import Emitted, Form, Fragment, Output
from ...cpp.convert import passing
from ...model.operator import BackendIndex, Family
from ...profiles.profile import NON_FUNCTIONAL, DispatchKey
from ..api.kernels import declaration_block, declarations
from ..context import BANNER, Context, shard_of
from .wrappers import Wrapper, wrappers

_SUPPORT = "RegistrationSupport.h"


def support_form(name: str, path: str, context: Context) -> Form:
    """The header with the machinery that wrappers share."""
    text = context.render("support/header.h.j2", banner=BANNER)
    return Form(name, {"": "${text}\n"}, {"text": text}, always=(path,))


def _shards(key: DispatchKey, context: Context) -> list[str]:
    return context.shard_paths(f"Register{key.name}", key.shards, key.torchgen_shards)


def _includes(key: DispatchKey, context: Context) -> str:
    headers = list(key.headers)
    if any(hook.key == key.name for hook in context.options.aot_hooks):
        headers += ["ATen/Context.h", "ATen/NativeAotStubs.h"]
    if key.device == "cuda":
        headers += [
            "c10/cuda/CUDAGuard.h",
            "ATen/cuda/ATenCUDAGeneral.h",
            "ATen/cuda/CUDADevice.h",
            "ATen/cuda/CUDAContext.h",
        ]
    if context.options.rocm:
        headers = [header.replace("cuda", "hip").replace("CUDA", "HIP") for header in headers]
    if not context.per_operator:
        headers = [header for header in headers if not header.startswith("ATen/ops/")] + ["ATen/NativeFunctions.h"]
        headers += ["ATen/Functions.h"] * (key.name == NON_FUNCTIONAL)
        headers += [f"ATen/{key.name}Functions.h"] * context.has_functions(key)
    if not context.options.drop_in:
        headers.insert(0, context.include + _SUPPORT)
    return "".join(f"#include <{header}>\n" for header in headers)


def _register_form(key: DispatchKey, context: Context) -> Form:
    # The drop-in may add no header to torchgen's lists, so each of its files carries the machinery itself.
    helpers = context.render("support/machinery.h.j2") if context.options.drop_in and key.allocator else ""
    helpers += context.render("register/device.cpp.j2", key=key) if key.allocator else ""
    form = context.form(
        f"Register{key.name}",
        *("extra_cuda_headers", "external_backend_headers", "ops_headers", "deferred_dispatch_registrations"),
        *("dispatch_anonymous_definitions", "dispatch_namespaced_definitions", "static_init_dispatch_registrations"),
        frame="RegisterDispatchKey.cpp",
        dispatch_headers=_includes(key, context),
        dispatch_helpers=helpers,
        dispatch_namespace=key.name.lower(),
        ns_prologue="namespace at {",
        ns_epilogue="} // namespace at\n",
    )
    if not context.library:
        form.frames["dispatch_definitions"] = context.frame("RegisterDispatchDefinitions.ini")
    if not context.options.skip_registration:
        block = f"TORCH_LIBRARY_IMPL({context.library or 'aten'}, {key.name}, m) {{\n  ${{registrations}}\n}}"
        form.frames["static_init_dispatch_registrations"] = block
    always = context.required(_shards(key, context)) if key.built_in else ()
    return form._replace(always=always, key=key.name, listing=context.listing(key))


def _is_common(key: DispatchKey, context: Context) -> bool:
    """Whether the key's forms are declared up front. A family declares those of any other key that it uses."""
    return key.built_in and not context.library


def forms(context: Context) -> Iterator[Form]:
    if not context.options.drop_in:
        yield support_form(_SUPPORT, context.folder + _SUPPORT, context)
    for key in context.keys.values():
        if _is_common(key, context):
            yield _register_form(key, context)
        if context.has_functions(key):
            name, space, listing = f"{key.name}Functions", key.name.lower(), context.listing(key)
            slots = ("dispatch_namespaced_declarations", "DispatchKeyFunctions_inl_includes")
            yield context.per_root(
                "DispatchKeyFunction.h", *slots, name=f"{space}_dispatch.h", dispatch_namespace=space
            )
            inline = context.single(
                f"{name}_inl.h", *slots, frame="DispatchKeyFunctions_inl.h", dispatch_namespace=space
            )
            yield inline._replace(listing=listing)
            fills = {"dispatch_key": key.name, "inline_headers": f"#include <ATen/{name}_inl.h>"}
            yield context.single(f"{name}.h", frame="DispatchKeyFunctions.h", **fills)._replace(listing=listing)


def emit(family: Family, context: Context) -> Iterator[Emitted]:
    for name in dict.fromkeys([*family.indices, "Meta", NON_FUNCTIONAL]):
        if (key := context.keys.get(name)) is None:
            continue
        backend = family.indices.get(name) or BackendIndex(key)
        if not (found := list(wrappers(family, backend, context))):
            continue
        if not _is_common(key, context):
            yield _register_form(key, context)
        shards = _shards(key, context)
        source = Output(shards[shard_of(family.name, len(shards))], f"Register{name}")
        if context.per_operator:
            yield Fragment(source, "ops_headers", _needs(found, family, backend, context))
        yield Fragment(source, "dispatch_anonymous_definitions", "".join([wrapper.definition for wrapper in found]))
        for wrapper in found:
            operator = wrapper.operator
            if context.options.skip_registration or not context.selects(operator):
                continue
            if context.library or operator.is_aten:
                yield Fragment(source, "registrations", wrapper.registration)
            else:
                block = f"TORCH_LIBRARY_IMPL({operator.namespace}, {name}, m) {{\n  {wrapper.registration}}}\n\n"
                yield Fragment(source, "dispatch_anonymous_definitions", block)
        if context.has_functions(key):
            yield from _entry_points(found, backend, source, context)


def _needs(found: list[Wrapper], family: Family, backend: BackendIndex, context: Context) -> str:
    """The includes and declarations that the wrappers need."""
    key, fine = backend.key, context.options.fine_shards
    headers = set()
    for wrapper in found:
        root = wrapper.operator.name.root
        if not fine:
            headers.add(context.header(root, "_native"))
        elif wrapper.group:
            headers.add(context.header(root, "_meta"))
        if wrapper.group and key.name == NON_FUNCTIONAL:
            headers.add(context.header(root, "_ops"))
        if context.has_functions(key):
            headers.add(context.header(root, f"_{key.name.lower()}_dispatch"))
    # `_native.h` declares every key's kernels, so including it would recompile this file when another key's is renamed.
    own = declaration_block(declarations(family, backend, context), defaults=False) if fine else ""
    return "".join(sorted(headers)) + own


def _entry_points(found: list[Wrapper], backend: BackendIndex, source: Output, context: Context) -> Iterator[Fragment]:
    key, space = backend.key, backend.key.name.lower()
    umbrella, included = context.file(f"{key.name}Functions_inl.h"), set()
    for wrapper in found:
        api, root = context.api(wrapper.operator), wrapper.operator.name.root
        declared = defined = ""
        for name, signature, _, _, forwarded in api.overloads:
            if wrapper.signature is not api.dispatcher:
                forwarded = passing(signature.parameters, wrapper.signature.parameters)
            declared += f"{key.export} {api.returns} {name}({signature.declared});\n"
            defined += f"{api.returns} {name}({signature.defined}) {{\n  return {wrapper.name}({forwarded});\n}}\n\n"
        yield Fragment(source, "dispatch_namespaced_definitions", defined)
        if not context.per_operator:
            yield Fragment(umbrella, "dispatch_namespaced_declarations", f"namespace at::{space} {{\n{declared}}}\n")
        else:
            header = context.ops_file(root, f"_{space}_dispatch", f"{space}_dispatch.h")
            yield Fragment(header, "dispatch_namespaced_declarations", declared)
            if root not in included:
                included.add(root)
                yield Fragment(
                    umbrella, "DispatchKeyFunctions_inl_includes", context.header(root, f"_{space}_dispatch")
                )
        kernel = backend.kernels.get((wrapper.group.out if wrapper.group else wrapper.operator).label)
        if kernel and kernel.namespace != "at::native":
            # torchgen has the entry point beside such a kernel's namespace, so callers may look for it there.
            beside = f"namespace {kernel.namespace.removesuffix('native')}{space} {{\n"
            yield Fragment(
                source, "ns_epilogue", beside + defined.replace("return wrapper_", "return at::wrapper_") + "}\n"
            )
            if not context.per_operator:
                yield Fragment(umbrella, "dispatch_namespaced_declarations", f"{beside}{declared}}}\n")
