"""An out-of-tree backend: its settings, and what its file says about each operator."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..base.diagnostics import Place
from ..syntax.nodes import Scalar
from .operator import Operator


class Backend(NamedTuple):
    """The settings that hold for all of a backend's operators. Its `repr` enters their cache keys."""

    #: As the file has it. It differs from `key` for an alias such as NPU.
    name: str
    key: str
    #: Empty if torch has none for this backend.
    autograd_key: str
    cpp_namespace: str
    class_name: str
    custom_namespace: str
    device_guard: bool
    out_is_primary: bool
    #: Lines of C++ for the top of each Register file.
    extra_headers: tuple[str, ...]
    extra_keys: tuple[str, ...]
    #: The values of the extra keys that stand at the top level.
    extra: dict[str, Any]

    @property
    def scope(self) -> str:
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
    section: str
    #: Empty if the item gives none.
    namespace: str
    label: str
    place: Place
    #: The place of each option that it gives.
    options: dict[str, Place] = field(default_factory=dict)
    device_guard: bool | None = None
    device_check: bool | None = None
    dispatch: dict[str, Scalar] = field(default_factory=dict)
    structured: bool = False
    define_meta: bool = False
    extra: dict[str, Any] = field(default_factory=dict)
    #: The operator that an item under `custom` or `custom_autograd` defines.
    custom: Operator | None = None


@dataclass(slots=True, eq=False)
class Listed:
    """An operator that the file names, with all that the file says about it."""

    operator: Operator
    item: Item
    in_autograd: bool = False
    symint: bool = False
    #: The lazy-tensor generator defines its kernel.
    full_codegen: bool = False
