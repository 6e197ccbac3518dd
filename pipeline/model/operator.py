"""Operators, their groups, and the backends that implement them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ..base.diagnostics import Place
from ..profiles.profile import EXPLICIT, IMPLICIT, NON_FUNCTIONAL, DispatchKey
from ..syntax.nodes import Scalar
from .conventions import Conventions, conventions_of
from .names import OperatorName
from .schema import Argument, Schema
from .schema_parser import Written


class Precomputed(NamedTuple):
    """Values that a structured operator's meta function hands to its kernels."""

    replaced: dict[str, list[Argument]]
    added: list[Argument]

    @property
    def values(self) -> list[Argument]:
        return [value for values in (*self.replaced.values(), self.added) for value in values]


class UfuncLoop(NamedTuple):
    name: str
    dtypes: tuple[str, ...]
    place: Place


@dataclass(slots=True, eq=False)
class Operator:
    """One entry, or one operator that `autogen` adds. It knows nothing of any backend, and is not changed once read."""

    namespace: str
    written: Written
    #: The place of each field that the entry gives.
    fields: dict[str, Place] = field(default_factory=dict)
    tags: frozenset[str] = frozenset()
    is_function: bool = True
    is_method: bool = False
    #: The Composite keys that it has a kernel for. They hold for every backend.
    composites: frozenset[str] = frozenset()
    #: False if it is only ever decomposed into other operators.
    abstract: bool = True
    is_view: bool = False
    generated: bool = False
    device_guard: bool = True
    device_check: bool = True
    structured: bool = False
    delegate: str = ""
    inherits: str = ""
    precomputed: Precomputed | None = None
    ufunc_loops: dict[str, UfuncLoop] = field(default_factory=dict)
    autogen: tuple[Scalar, ...] = ()
    manual_registration: bool = False
    manual_binding: bool = False
    const_mutable_tensors: bool = False
    no_default_arguments: frozenset[str] = frozenset()
    python_module: str = ""
    category: str = ""
    schema: Schema = field(init=False)
    name: OperatorName = field(init=False)
    #: `base.overload`.
    label: str = field(init=False)
    conventions: Conventions = field(init=False)

    def __post_init__(self) -> None:
        self.schema = self.written.schema
        self.name = self.schema.name
        self.label = str(self.name)
        self.conventions = conventions_of(self.namespace)

    @property
    def place(self) -> Place:
        return self.written.place

    def place_of(self, field_name: str) -> Place:
        return self.fields.get(field_name) or self.place

    @property
    def is_aten(self) -> bool:
        """PyTorch's house rules and the profile's lists of names bind only these."""
        return self.namespace == "aten"

    @property
    def implicit(self) -> bool:
        return IMPLICIT in self.composites

    @property
    def has_composite(self) -> bool:
        return not self.composites.isdisjoint((IMPLICIT, EXPLICIT, NON_FUNCTIONAL))


@dataclass(slots=True, eq=False)
class Group:
    """The variants of one computation. There is a group only where both a functional and an out variant exist."""

    functional: Operator
    out: Operator
    inplace: Operator | None = None
    mutable: Operator | None = None

    @property
    def structured(self) -> bool:
        return self.out.structured

    @property
    def operators(self) -> list[Operator]:
        return [o for o in (self.functional, self.out, self.inplace, self.mutable) if o is not None]


@dataclass(slots=True, eq=False)
class ViewGroup:
    view: Operator
    copy: Operator | None
    inplace: Operator | None


class Kernel(NamedTuple):
    name: str
    namespace: str
    place: Place
    structured: bool = False
    #: Generated code defines it, not the user.
    generated: bool = False

    @property
    def symint(self) -> bool:
        return "_symint" in self.name


def default_kernel_name(schema: Schema) -> str:
    """Returns the name of the kernel that serves an operator when its entry names none."""
    if schema.outs:
        return f"{schema.name.base}_out"
    return schema.name.base


@dataclass(slots=True, eq=False)
class BackendIndex:
    """One dispatch key's kernels for one family, by the operator's `label`."""

    key: DispatchKey
    kernels: dict[str, Kernel] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Family:
    name: str
    #: In file order, then the generated ones: the JIT tries overloads in the order of registration.
    operators: list[Operator]
    groups: list[Group]
    #: The operators that are in no group.
    loose: list[Operator]
    views: list[ViewGroup]
    indices: dict[str, BackendIndex]
    #: A family has several roots where a view has a copy. Each root has its own headers.
    by_root: dict[str, list[Operator]] = field(init=False)

    def __post_init__(self) -> None:
        self.by_root = {}
        for operator in self.operators:
            self.by_root.setdefault(operator.name.root, []).append(operator)

    def kernel(self, operator: Operator, key: str) -> Kernel | None:
        return self.indices[key].kernels.get(operator.label) if key in self.indices else None
