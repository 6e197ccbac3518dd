"""Declarations of the kernels and meta functions that the user writes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...base.forms import Claim, Emitted, Form, Fragment
from ...cpp.signatures import Signature, impl_signature, meta_signature
from ...cpp.types import structured_type, without_reference
from ...model.operator import BackendIndex, Family, Group, Kernel, Operator
from ..context import Context


class Declaration(NamedTuple):
    """A kernel to write: a function, or for a structured group the `impl` of a struct."""

    operator: Operator
    kernel: Kernel
    signature: Signature
    export: str
    group: Group | None = None

    @property
    def symbol(self) -> str:
        """The qualified name of the function."""
        name = f"structured_{self.kernel.name}::impl" if self.group else self.kernel.name
        return f"{self.kernel.namespace}::{name}"

    def text(self, defaults: bool = True) -> str:
        name, signature = self.kernel.name, self.signature
        if self.group is None:
            return (
                f"{self.export}{signature.returns} {name}({signature.declared if defaults else signature.defined});\n"
            )
        head = f"struct {self.export}structured_{name} : public at::meta::{meta_name(self.group)}"
        return f"{head} {{\n  void impl({signature.defined});\n}};\n"


def meta_name(group: Group) -> str:
    return f"structured_{group.functional.name.flat}"


def declarations(family: Family, backend: BackendIndex, context: Context) -> Iterator[Declaration]:
    key, kernels = backend.key, backend.kernels
    structured = {g.out: g for g in family.groups if g.out.label in kernels and kernels[g.out.label].structured}
    for operator in family.operators:
        if (kernel := kernels.get(operator.label)) is None:
            continue
        group = structured.get(operator)
        export = (group and key.struct_export) or key.export
        if key.device == "cuda" and kernel.name in context.profile.kernels_in_cpu_library:
            export = "TORCH_API"
        signature = impl_signature(group, context.profile) if group else context.api(operator).native(kernel.symint)
        yield Declaration(operator, kernel, signature, "" if context.library else f"{export} ", group)


def declaration_block(found: Iterable[Declaration], defaults: bool = True) -> str:
    """Each kernel once, in its namespace. One that the CPU library shares with another is exported from the former."""
    spaces: dict[str, dict[tuple[str, str], Declaration]] = {}
    for declaration in found:
        known = spaces.setdefault(declaration.kernel.namespace, {})
        identity = (declaration.symbol, declaration.signature.declared)
        if identity not in known or declaration.export == "TORCH_API ":
            known[identity] = declaration
    return "".join(
        [
            f"namespace {space} {{\n{''.join([d.text(defaults) for d in known.values()])}}} // namespace {space}\n"
            for space, known in spaces.items()
        ]
    )


def meta_struct(group: Group, context: Context) -> str:
    values = group.out.precomputed.values if group.out.precomputed else []
    return context.render(
        "kernels/meta.h.j2",
        export=context.export,
        name=meta_name(group),
        base=group.out.inherits or "at::impl::MetaBase",
        signature=meta_signature(group, context.profile),
        values=[(without_reference(structured_type(v.type, context.profile)), v.name, v.name.upper()) for v in values],
    )


def forms(context: Context) -> Iterator[Form]:
    yield context.per_root("NativeFunction.h", "extra_includes", "native_function_declarations")
    yield context.per_root("NativeMetaFunction.h", "meta_function_declarations")
    includes = "" if context.per_operator else "#include <ATen/NativeMetaFunctions.h>"
    yield context.single("NativeFunctions.h", "NativeFunctions_declarations", NativeFunctions_includes=includes)
    if not context.library:
        yield context.single(
            "NativeMetaFunctions.h", "NativeMetaFunctions_includes", "NativeMetaFunctions_declarations"
        )


def emit(family: Family, context: Context) -> Iterator[Emitted]:
    found = [d for backend in family.indices.values() for d in declarations(family, backend, context)]
    kernels_file, metas_file = context.file("NativeFunctions.h"), context.file("NativeMetaFunctions.h")
    for root in family.by_root:
        kernels = declaration_block([d for d in found if d.operator.name.root == root])
        metas = "".join([meta_struct(g, context) for g in family.groups if g.structured and g.out.name.root == root])
        if not context.per_operator:
            yield Fragment(kernels_file, "NativeFunctions_declarations", kernels)
            yield Fragment(metas_file, "NativeMetaFunctions_declarations", metas)
            continue
        header = context.ops_file(root, "_native", "NativeFunction.h")
        yield Fragment(header, "native_function_declarations", kernels)
        yield Fragment(kernels_file, "NativeFunctions_includes", context.header(root, "_native"))
        if not context.library:
            # For every root, as in torchgen, although only structured ones have the header.
            yield Fragment(metas_file, "NativeMetaFunctions_includes", context.header(root, "_meta"))
        if metas:
            yield Fragment(header, "extra_includes", context.header(root, "_meta"))
            yield Fragment(context.ops_file(root, "_meta", "NativeMetaFunction.h"), "meta_function_declarations", metas)
    for declaration in found:
        if declaration.group:
            yield Claim(declaration.symbol.removesuffix("::impl"), declaration.operator.label)
    for group in family.groups if context.library else ():
        if group.structured:
            yield Claim(f"at::meta::{meta_name(group)}", group.functional.label)
