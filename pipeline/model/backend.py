"""An out-of-tree backend: its settings, and what its file says about each operator."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..base.diagnostics import Place
from ..syntax.nodes import Scalar
from .operator import Operator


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
    #: The values of the backend's extra keys.
    extra: dict[str, Any] = field(default_factory=dict)
    #: The operator that an item under `custom` or `custom_autograd` defines.
    custom: Operator | None = None


@dataclass(slots=True, eq=False)
class Listed:
    """An operator that the file names, with all that the file says about it."""

    operator: Operator
    item: Item
    #: Its kernel is registered on the autograd key.
    in_autograd: bool = False
    #: Its kernel takes SymInt arguments.
    symint: bool = False
    #: The lazy-tensor generator defines its kernel.
    full_codegen: bool = False
