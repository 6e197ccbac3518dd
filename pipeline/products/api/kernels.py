"""The declarations of the kernels and meta functions that the user writes."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...base.forms import Claim, Emitted, Form, Fragment, Slot
from ...cpp.signatures import Signature, impl_signature, meta_signature
from ...cpp.types import structured_type, without_reference
from ...model.operator import BackendIndex, Family, Group, Kernel, Operator
from ...model.reserved_names import unused_name
from ...profiles.profile import DispatchKey
from ..context import Context
from ..product import Product

_KERNELS_HEADER = "NativeFunction.h"
_KERNELS_UMBRELLA = "NativeFunctions.h"
_META_HEADER = "NativeMetaFunction.h"
_META_UMBRELLA = "NativeMetaFunctions.h"
_CPU_EXPORT = "TORCH_API "


class Declaration(NamedTuple):
    """A kernel to write: a function, or for a structured group the `impl` of a struct."""

    operator: Operator
    kernel: Kernel
    signature: Signature
    #: The export macro with a space after it, or "".
    export: str
    #: The group of a structured kernel.
    group: Group | None = None

    @property
    def symbol(self) -> str:
        """The qualified name of the function."""
        name = f"{self.kernel.struct_name}::impl" if self.group else self.kernel.name
        return f"{self.kernel.namespace}::{name}"

    def text(self, *, defaults: bool, guarded: bool) -> str:
        """Returns the C++. A source may see a default argument only once, and a guard ensures that."""
        name, signature = self.kernel.name, self.signature
        if self.group is None:
            parameters = signature.declared if defaults else signature.defined
            line = f"{self.export}{signature.returns} {name}({parameters});\n"
            if not guarded or parameters == signature.defined:
                return line
            guard = "_".join(["OPFORGE_DECLARED", *re.findall(r"\w+", f"{self.symbol} {signature.types}")])
            return f"#ifndef {guard}\n#define {guard}\n{line}#endif\n"
        return (
            f"struct {self.export}{self.kernel.struct_name} : public at::meta::{meta_name(self.group)} {{\n"
            f"  void impl({signature.defined});\n"
            "};\n"
        )


def meta_name(group: Group) -> str:
    """Returns the name of the struct in `at::meta` that holds a structured group's meta function."""
    return f"structured_{group.functional.name.flat}"


def declarations(family: Family, index: BackendIndex, context: Context) -> Iterator[Declaration]:
    """Yields the declaration of each kernel in the index, in the order of the family's operators.

    An existing kernel has none: the user's headers declare it.
    """
    for operator in family.operators:
        kernel = index.kernels.get(operator.label)
        if kernel is None or kernel.existing:
            continue
        group = _group_with_out(operator, family) if kernel.structured else None
        signature = impl_signature(group, context.profile) if group else context.kernel_signature(operator, kernel)
        yield Declaration(operator, kernel, signature, _export(kernel, index.key, group, context), group)


def _group_with_out(out: Operator, family: Family) -> Group | None:
    return next((group for group in family.groups if group.out is out), None)


def _export(kernel: Kernel, key: DispatchKey, group: Group | None, context: Context) -> str:
    if not context.layout.exports:
        return ""
    if key.device == "cuda" and kernel.name in context.profile.kernels_in_cpu_library:
        return _CPU_EXPORT
    if group and key.struct_export:
        return f"{key.struct_export} "
    return f"{key.export} "


def declaration_block(kernels: Iterable[Declaration], *, defaults: bool = True, guarded: bool = False) -> str:
    """Returns C++ that declares each kernel once, in its namespace."""
    by_namespace: dict[str, dict[tuple[str, str], Declaration]] = {}
    for declaration in kernels:
        distinct = by_namespace.setdefault(declaration.kernel.namespace, {})
        identity = (declaration.symbol, declaration.signature.declared)
        # A kernel that the CPU library shares with another library is exported from the CPU library.
        if identity not in distinct or declaration.export == _CPU_EXPORT:
            distinct[identity] = declaration
    text = ""
    for namespace, distinct in by_namespace.items():
        body = "".join([declaration.text(defaults=defaults, guarded=guarded) for declaration in distinct.values()])
        text += f"namespace {namespace} {{\n{body}}} // namespace {namespace}\n"
    return text


def meta_struct(group: Group, context: Context) -> str:
    """Returns the definition of the struct that declares a structured group's meta function."""
    precomputed: list[tuple[str, str, str]] = []
    if group.out.precomputed:
        for value in group.out.precomputed.values:
            cpp_type = without_reference(structured_type(value.type, context.profile))
            flag = unused_name(value.name.upper(), [flag for _, _, flag in precomputed])
            precomputed.append((cpp_type, value.name, flag))
    return context.render(
        "kernels/meta.h.j2",
        export=context.export,
        name=meta_name(group),
        base=group.out.inherits or "at::impl::MetaBase",
        signature=meta_signature(group, context.profile),
        values=precomputed,
    )


def meta_form(context: Context) -> Form:
    return context.per_operator_form(_META_HEADER, {"meta_function_declarations": Slot()})


def meta_fragment(root: str, text: str, context: Context) -> Fragment:
    return Fragment(context.per_operator_file(root, "_meta", _META_HEADER), "meta_function_declarations", text)


def meta_claim(group: Group) -> Claim:
    """The meta structs of every target are in `at::meta`."""
    return Claim(f"at::meta::{meta_name(group)}", group.functional.label)


def _forms(context: Context) -> Iterator[Form]:
    yield context.per_operator_form(_KERNELS_HEADER, {"extra_includes": Slot(), "native_function_declarations": Slot()})
    yield meta_form(context)

    includes = "" if context.options.per_operator_headers else f"#include <ATen/{_META_UMBRELLA}>"
    slots = {"NativeFunctions_includes": Slot(includes), "NativeFunctions_declarations": Slot()}
    yield context.single_file_form(_KERNELS_UMBRELLA, slots)
    if context.layout.has_meta_umbrella:
        slots = {"NativeMetaFunctions_includes": Slot(), "NativeMetaFunctions_declarations": Slot()}
        yield context.single_file_form(_META_UMBRELLA, slots)


def _emit(family: Family, context: Context) -> Iterator[Emitted]:
    kernels: list[Declaration] = []
    for index in family.indices.values():
        kernels += declarations(family, index, context)
    structured = [group for group in family.groups if group.structured]

    for root in family.by_root:
        kernels_of_root = [kernel for kernel in kernels if kernel.operator.name.root == root]
        kernels_text = declaration_block(kernels_of_root, guarded=context.layout.guards_default_arguments)
        meta_text = "".join([meta_struct(group, context) for group in structured if group.out.name.root == root])
        if context.options.per_operator_headers:
            yield from _per_operator_headers(root, kernels_text, meta_text, context)
        else:
            yield Fragment(context.single_file(_KERNELS_UMBRELLA), "NativeFunctions_declarations", kernels_text)
            yield Fragment(context.single_file(_META_UMBRELLA), "NativeMetaFunctions_declarations", meta_text)

    for kernel in kernels:
        if kernel.group:
            yield Claim(kernel.symbol.removesuffix("::impl"), kernel.operator.label)
        elif kernel.operator.conventions.claims_plain_kernels:
            signature = kernel.signature
            yield Claim(f"{kernel.symbol}({signature.types})", kernel.operator.label, signature.returns)
    yield from map(meta_claim, structured)


def _per_operator_headers(root: str, kernels_text: str, meta_text: str, context: Context) -> Iterator[Fragment]:
    header = context.per_operator_file(root, "_native", _KERNELS_HEADER)
    yield Fragment(header, "native_function_declarations", kernels_text)
    yield Fragment(context.single_file(_KERNELS_UMBRELLA), "NativeFunctions_includes", context.include(root, "_native"))

    include_meta = context.include(root, "_meta")
    if context.layout.has_meta_umbrella:
        # As in torchgen, every root is included, although only structured ones have the header.
        yield Fragment(context.single_file(_META_UMBRELLA), "NativeMetaFunctions_includes", include_meta)
    if meta_text:
        yield Fragment(header, "extra_includes", include_meta)
        yield meta_fragment(root, meta_text, context)


KERNEL_DECLARATIONS = Product("kernel declarations", _forms, _emit)
