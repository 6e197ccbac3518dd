"""An out-of-tree backend: its settings, and what its file says about each operator."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..base.diagnostics import Place
from ..syntax.nodes import Scalar
from .operator import Declared, Operator

#: The lists for tensors that are not dense, with what their dispatch keys start with.
LAYOUTS = {"sparse": "Sparse", "sparse_csr": "SparseCsr", "quantized": "Quantized", "nested": "NestedTensor"}


class Quirks(NamedTuple):
    """What the generator of a dialect does, and no key of a plain file asks for."""

    #: The folder of our templates in which the dialect overrides the others, and has files of its own.
    templates: str = ""
    #: Another generator defines the kernels in this namespace. The class declares a member for each of them too.
    generated_namespace: str = ""
    #: What the dispatcher calls the argument `self` of a custom operator.
    self_name: str = "self"
    #: The dispatcher takes several out arguments of a custom operator as one `Tensor[] out`.
    packs_outs: bool = False
    #: The kernel of a custom operator is also registered under its name in `aten`.
    repeats_custom_in_aten: bool = False
    #: Formulas may do what only ATen's own do otherwise, such as saying `grad` for the first of several results.
    has_lenient_formulas: bool = False


class Backend(NamedTuple):
    """The settings that hold for all of a backend's operators. Its `repr` enters their cache keys."""

    #: The name as the file has it. It differs from `key` for an alias such as NPU.
    name: str
    key: str
    #: The autograd key is empty if torch has none for this backend.
    autograd_key: str
    cpp_namespace: str
    class_name: str
    #: The namespace of a custom operator whose schema names none.
    custom_namespace: str
    device_guard: bool
    #: The other variants are derived from the out kernel, rather than from the functional one.
    out_is_primary: bool
    #: Lines of C++ for the top of each Register file.
    extra_headers: tuple[str, ...]
    #: The fields that opforge does not read itself, and hands to the user's templates.
    extra_keys: tuple[str, ...]
    #: The values of the extra keys that stand at the top level.
    extra: dict[str, Any]
    #: If this is not empty, the kernels are free functions in it, rather than members of the class.
    kernel_namespace: str
    #: The guard is there even where torch's entry says `device_guard: False`, and on Composite keys.
    guards_every_wrapper: bool
    derives_variants: bool
    #: The kernel of a composite operator is registered on the autograd key too, so that it keeps a backward.
    composites_on_autograd: bool
    #: The declarations of kernels have their schemas' defaults.
    default_arguments: bool
    #: A call of a custom operator that autograd cannot follow raises.
    autograd_checks: bool
    #: Each custom operator has a fake kernel in Python, so torch.compile can trace its functional variant.
    has_fake_kernels: bool
    #: Those of `LAYOUTS` on whose keys it takes each kernel that torch shares between CPU and CUDA.
    reuse_shared: tuple[str, ...]
    #: The C++ namespaces whose names formulas may use without them.
    formula_namespaces: tuple[str, ...]
    #: The device in the names of AOTInductor's shims.
    device_name: str
    #: The namespaces in which it defines operators, sorted.
    custom_namespaces: tuple[str, ...] = ()
    quirks: Quirks = Quirks()

    def packs_outs_of(self, operator: Operator) -> bool:
        """Whether the dispatcher knows the operator by other arguments than its entry and its kernel have."""
        return self.quirks.packs_outs and operator.namespace != "aten" and len(operator.schema.outs) > 1

    @property
    def scope(self) -> str:
        """The qualified name of the C++ class whose members are its kernels."""
        return f"{self.cpp_namespace}::{self.class_name}"

    @property
    def support(self) -> str:
        """The C++ namespace of the code that its wrappers share. One library may hold several backends."""
        return f"opforge::for_{self.name}"

    @property
    def header(self) -> str:
        return f"{self.name}NativeFunctions.h"

    @property
    def support_header(self) -> str:
        return f"{self.name}RegistrationSupport.h"


@dataclass(slots=True, eq=False)
class Item:
    """One item of a list in a backend's file, before it is matched with the operator that it names."""

    #: The name of the list, such as `supported`.
    section: str
    #: The namespace is empty if the item gives none.
    namespace: str
    label: str
    place: Place
    #: The place of each option that it gives.
    options: dict[str, Place] = field(default_factory=dict)
    #: None leaves the guard, or the check, to the settings of the backend and of the operator.
    device_guard: bool | None = None
    device_check: bool | None = None
    #: The name of the kernel for each dispatch key.
    dispatch: dict[str, Scalar] = field(default_factory=dict)
    structured: bool = False
    #: The backend writes the meta function of its structured kernel.
    define_meta: bool = False
    #: torch's meta function runs before the kernel, which is a plain out kernel and serves all the variants.
    torch_meta: bool = False
    #: The kernel is registered on the autograd key too. None leaves that to `composites_on_autograd`.
    also_autograd: bool | None = None
    #: Overrides the backend's setting.
    kernel_namespace: str = ""
    #: The dispatch key whose kernel in torch serves the backend too, or '' if the backend writes one.
    reuse: str = ""
    #: The values of the backend's extra keys.
    extra: dict[str, Any] = field(default_factory=dict)
    #: What an item with a whole schema declares. Its kernels only stand for their keys, and have no names yet.
    declared: Declared | None = None

    @property
    def custom(self) -> Operator | None:
        """The operator of an item with a whole schema."""
        return self.declared.operator if self.declared else None


@dataclass(slots=True, eq=False)
class Listed:
    """An operator that the file names, with all that the file says about it for one layout of tensors."""

    operator: Operator
    item: Item
    #: Its kernel is registered on the autograd key.
    in_autograd: bool = False
    #: Its kernel takes SymInt arguments.
    symint: bool = False
    #: The lazy-tensor generator defines its kernel.
    full_codegen: bool = False

    @property
    def layout(self) -> str:
        """What its dispatch key starts with, before the backend's. That is nothing for dense tensors."""
        return LAYOUTS.get(self.item.section, "")
