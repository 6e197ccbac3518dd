"""The value by which the files of ATen, a library and a backend differ. Products read it, and never see the target."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from ..model.names import cpp_namespace_of
from ..model.reserved_names import against_namespace
from .options import EmitOptions

if TYPE_CHECKING:
    from ..model.backend import Backend


class Sharding(Enum):
    """Which of a product's counts of shards applies."""

    #: Our many small files, each of which declares only the kernels that it calls.
    FINE = "fine"
    #: torchgen's few files, whose names builds hard-code. All of them are numbered and exist, even when empty.
    TORCHGEN = "torchgen"


class Layout(NamedTuple):
    """Where a target's files go, and what they are called in C++."""

    #: The namespace that the frames open `TORCH_LIBRARY` blocks for. Any other operator brings a block of its own.
    namespace: str
    #: The C++ namespace of the public functions.
    cpp_namespace: str
    #: What `#include` lines start with.
    include_prefix: str
    #: What the paths of outputs start with.
    path_prefix: str
    #: Declarations carry the export macro of the library that defines them.
    exports: bool
    #: The folder of our templates that holds the frames, or None if the frames are the user's.
    frame_templates: str | None
    #: A number of shards that holds for every product, or else which of each product's own counts applies.
    shards: int | Sharding
    #: A file exists even if no family adds to it, because builds and torch's own sources name it.
    keeps_empty_files: bool
    #: The operators become part of `at::Tensor`. Otherwise each of them gets a function, whatever its `variants`.
    has_tensor_methods: bool
    #: A key may have entry points such as `at::cpu::add`, which call its wrappers directly.
    has_entry_points: bool
    #: There is a NativeMetaFunctions.h, which exists only because torch's own sources name it.
    has_meta_umbrella: bool = False
    #: A key such as MPS gets files only if its flag is given.
    needs_device_flags: bool = False
    #: The name of the source that defines the kernels of `autogen` variants and of view copies.
    generated_kernels_source: str = "GeneratedKernels.cpp"
    #: The frame of that source defines `any_meta`, so a generated kernel can skip a mutation of meta tensors.
    can_skip_meta_mutations: bool = True
    #: The frames define `refuse_overlap`, so a generated kernel can refuse mutated arguments that alias each other.
    refuses_overlap: bool = True
    #: Schemas lose the tags `inplace` and `out` where torch would misread them, as it does outside its own build.
    drops_misleading_tags: bool = True
    #: A kernel's declaration with default arguments stands in a guard, because several operators may share the kernel
    #: and C++ takes each default only once.
    guards_default_arguments: bool = True
    #: The name of a wrapper holds its operator's namespace, unless that is `aten`.
    qualifies_wrappers: bool = False
    #: The C++ namespace of the code that the wrappers of all keys share. Without one, each Register file defines how
    #: its own key allocates outputs.
    support_namespace: str | None = None
    #: What the paths of the support headers for custom operators start with. ATen has none of those headers.
    support_prefix: str | None = None
    #: An operator without tensors is dispatched on its device argument, even if that is not among tensor options.
    selects_by_any_device: bool = True
    #: A wrapper looks for the device of its call among all the arguments. By torchgen's rule, the schema picks one.
    finds_call_device: bool = False
    #: The sources may be compiled as one translation unit, so no two of them define one name.
    allows_unity: bool = False
    #: Generated files include each other by relative paths in quotes, so that a build needs no `-I` for them.
    quotes_includes: bool = False
    #: The path of the header with the machinery that wrappers share, if it is not the usual one.
    support_header: str = ""
    #: torch.compile can trace every functional variant, since each has a fake kernel in Python.
    has_fake_kernels: bool = False

    def output_device(self, key: str) -> str:
        """Returns the name of the struct by which a key's Register files allocate outputs."""
        return f"opforge_{key}_outputs" if self.allows_unity else "OutputDevice"


def aten_layout(options: EmitOptions) -> Layout:
    return Layout(
        namespace="aten",
        cpp_namespace="at",
        include_prefix="ATen/",
        path_prefix="ATen/" if options.style.uses_include_folder else "",
        exports=True,
        frame_templates=None,
        shards=Sharding.FINE if options.fine_shards else Sharding.TORCHGEN,
        keeps_empty_files=True,
        has_tensor_methods=True,
        has_entry_points=True,
        has_meta_umbrella=True,
        needs_device_flags=True,
        generated_kernels_source="CompositeViewCopyKernels.cpp",
        can_skip_meta_mutations=False,
        refuses_overlap=False,
        drops_misleading_tags=False,
        guards_default_arguments=False,
        selects_by_any_device=False,
    )


def library_layout(namespace: str, options: EmitOptions) -> Layout:
    return Layout(
        namespace=namespace,
        cpp_namespace=cpp_namespace_of(namespace),
        include_prefix=f"{namespace}/",
        path_prefix=f"{namespace}/",
        exports=False,
        frame_templates="stable" if options.stable_abi else "library",
        shards=options.shards or 1,
        keeps_empty_files=False,
        has_tensor_methods=False,
        has_entry_points=False,
        support_prefix=f"{namespace}/",
        allows_unity=True,
        finds_call_device=options.style.finds_call_device,
    )


def backend_layout(backend: Backend | None, shards: int, options: EmitOptions) -> Layout:
    return Layout(
        namespace="aten",
        cpp_namespace="at",
        include_prefix="ATen/",
        path_prefix="",
        exports=False,
        frame_templates="backend",
        shards=shards,
        keeps_empty_files=not options.style.shards_backends,
        has_tensor_methods=False,
        has_entry_points=False,
        # A custom operator may be called as one of ATen's is, and their wrappers share a file.
        qualifies_wrappers=True,
        support_namespace=backend.support if backend else None,
        support_prefix=backend.name if backend else None,
        finds_call_device=options.style.finds_call_device,
        support_header=backend.support_header if backend else "",
    )


def custom_layout(namespace: str, backend: Backend, of_backend: Layout) -> Layout:
    """Returns the layout of the operators that a backend defines in one namespace.

    Their sources stand beside the backend's others, because its build may compile just the top of the folder.
    """
    prefix = f"{backend.name}_{namespace}_"
    return of_backend._replace(
        namespace=namespace,
        cpp_namespace=f"{namespace}_" if against_namespace(namespace) else cpp_namespace_of(namespace),
        include_prefix=prefix,
        path_prefix=prefix,
        frame_templates="library",
        # These sources hold far less for an operator than a Register file does.
        shards=max(of_backend.shards // 16, 1) if isinstance(of_backend.shards, int) else 1,
        keeps_empty_files=False,
        quotes_includes=True,
        has_fake_kernels=backend.has_fake_kernels,
    )
