"""Operators, their kernels, and the groups and families that they form."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..base.diagnostics import Place
from ..profiles.profile import EXPLICIT, IMPLICIT, NON_FUNCTIONAL, DispatchKey
from ..syntax.nodes import Scalar
from .conventions import Conventions, conventions_of
from .located_schema import Fault, LocatedSchema
from .mutation_rules import unconventional
from .names import OperatorName
from .outputs import Outputs
from .schema import Argument, Kind, Schema

#: The C++ namespace of a kernel whose name gives none.
DEFAULT_KERNEL_NAMESPACE = "at::native"


class Precomputed(NamedTuple):
    """The values that a structured operator's meta function hands to its kernels."""

    #: The values that a kernel takes in place of an argument, by that argument's name.
    replaced: dict[str, list[Argument]]
    #: The values that a kernel takes after its inputs.
    added: list[Argument]

    @property
    def values(self) -> list[Argument]:
        values = []
        for replacements in self.replaced.values():
            values += replacements
        return values + self.added


class UfuncLoop(NamedTuple):
    """One line of `ufunc_inner_loop`: the C++ function that computes an element, and the dtypes that it serves."""

    name: str
    dtypes: tuple[str, ...]
    place: Place


@dataclass(slots=True, eq=False)
class Operator:
    """One entry, or one operator that `autogen` adds. It knows nothing of any backend, and is not changed once read."""

    namespace: str
    located: LocatedSchema
    #: The place of each field that the entry gives.
    fields: dict[str, Place] = field(default_factory=dict)
    tags: frozenset[str] = frozenset()
    is_function: bool = True
    is_method: bool = False
    #: The Composite keys that it has a kernel for. They hold for every backend.
    composites: frozenset[str] = frozenset()
    #: False if it is only ever decomposed into other operators.
    abstract: bool = True
    #: It has a kernel for a key that is not generated, such as MPS without `--mps`. `abstract` overlooks those.
    has_ignored_kernels: bool = False
    is_view: bool = False
    #: `autogen` added it.
    generated: bool = False
    device_guard: bool = True
    device_check: bool = True
    structured: bool = False
    #: The label under `structured_delegate`.
    delegate: str = ""
    #: The class under `structured_inherits`.
    inherits: str = ""
    precomputed: Precomputed | None = None
    #: The loops under `ufunc_inner_loop`, by their kind.
    ufunc_loops: dict[str, UfuncLoop] = field(default_factory=dict)
    #: The labels under `autogen`.
    autogen: tuple[Scalar, ...] = ()
    #: The entry says `manual_kernel_registration`.
    manual_registration: bool = False
    #: The entry says `manual_cpp_binding`.
    manual_binding: bool = False
    #: The entry says `use_const_ref_for_mutable_tensors`.
    const_mutable_tensors: bool = False
    #: The names under `cpp_no_default_args`.
    no_default_arguments: frozenset[str] = frozenset()
    python_module: str = ""
    #: The word under `category_override`.
    category: str = ""
    #: What the entry says of the shapes and dtypes of the results.
    outputs: Outputs | None = None
    #: The policy under `autocast`.
    autocast: str = ""
    #: A call that autograd cannot follow raises. Otherwise a mutation only bumps the tensors' versions.
    autograd_checks: bool = True
    #: The text for the docstring of its Python function.
    doc: str = ""
    #: Another library defines it, and a backend only gives it a kernel.
    external: bool = False
    schema: Schema = field(init=False)
    name: OperatorName = field(init=False)
    #: The name as text: `base.overload`.
    label: str = field(init=False)
    conventions: Conventions = field(init=False)
    #: The rule of ATen's on mutation that it breaks, if it is a custom operator and breaks one.
    unconventional: Fault | None = field(init=False)

    def __post_init__(self) -> None:
        self.schema = self.located.schema
        self.name = self.schema.name
        self.label = str(self.name)
        self.conventions = conventions_of(self.namespace)
        self.unconventional = unconventional(self.schema) if self.conventions.takes_any_schema else None

    @property
    def place(self) -> Place:
        """The place of its name."""
        return self.located.place

    def place_of(self, field_name: str) -> Place:
        """Returns the place of one of the entry's fields, or that of the name if the entry lacks the field."""
        return self.fields.get(field_name) or self.place

    @property
    def returned_arguments(self) -> list[Argument]:
        """The arguments that C++ returns by reference. It returns either these alone, or only values."""
        sources = [self.schema.source_of(result) for result in self.schema.returns if result.writes]
        return [] if self.unconventional else [source for source in sources if source]

    @property
    def implicit(self) -> bool:
        """Whether it has a CompositeImplicitAutograd kernel."""
        return IMPLICIT in self.composites

    @property
    def has_composite(self) -> bool:
        """Whether it has a Composite kernel that serves more than nested tensors."""
        return not self.composites.isdisjoint((IMPLICIT, EXPLICIT, NON_FUNCTIONAL))


def other_is_here(operator: Operator) -> tuple[Place, str]:
    """Returns the second place of an error that is about two operators."""
    return operator.place, "the other is here"


#: The operators of one computation, by their kind.
Variants = dict[Kind, Operator]


class Kernel(NamedTuple):
    """The C++ function, or the struct of a structured operator, that implements an operator for one dispatch key."""

    name: str
    namespace: str
    place: Place
    structured: bool = False
    #: Generated code defines it, not the user.
    generated: bool = False
    #: Its name was written from `::` on. The user's headers declare it, with a signature of its own.
    existing: bool = False
    #: A backend has taken it from torch, whose headers declare it.
    reused: bool = False

    @property
    def qualified_name(self) -> str:
        return f"{self.namespace}::{self.name}"

    @property
    def struct_name(self) -> str:
        """The name of a structured kernel's struct, without its namespace."""
        return f"structured_{self.name}"

    @property
    def symint(self) -> bool:
        """Whether it takes SymInt arguments as they are, rather than as plain integers."""
        return "_symint" in self.name and not self.existing


def default_kernel_name(schema: Schema) -> str:
    """Returns the name of the kernel that serves an operator when its entry names none."""
    if schema.outs:
        return f"{schema.name.base}_out"
    return schema.name.function


class Declared(NamedTuple):
    """An operator with the kernels that its entry declares, by dispatch key."""

    operator: Operator
    kernels: dict[str, Kernel]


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
        variants = (self.functional, self.out, self.inplace, self.mutable)
        return [operator for operator in variants if operator is not None]


@dataclass(slots=True, eq=False)
class ViewGroup:
    """A view, the `_copy` operator that functionalization puts in its place, and its in-place twin."""

    view: Operator
    copy: Operator | None
    inplace: Operator | None


@dataclass(slots=True, eq=False)
class BackendIndex:
    """One dispatch key's kernels for one family, by the operator's `label`."""

    key: DispatchKey
    kernels: dict[str, Kernel] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Family:
    """The operators whose names share a root, with the copying twins of their views. No rule looks outside one."""

    name: str
    #: The operators in file order, then the generated ones: the JIT tries overloads in the order of registration.
    operators: list[Operator]
    groups: list[Group]
    #: The operators that are in no group.
    loose: list[Operator]
    #: Each operator's variants, itself included. Those of a custom operator need not make a whole `Group`.
    variants: dict[Operator, Variants]
    views: list[ViewGroup]
    #: The index of each dispatch key that has a kernel here.
    indices: dict[str, BackendIndex]
    #: A family has several roots where a view has a copy. Each root has its own headers.
    by_root: dict[str, list[Operator]] = field(init=False)

    def __post_init__(self) -> None:
        self.by_root = {}
        for operator in self.operators:
            self.by_root.setdefault(operator.name.root, []).append(operator)

    def kernel(self, operator: Operator, key: str) -> Kernel | None:
        """Returns the operator's own kernel for a dispatch key, or None if it has none."""
        if key not in self.indices:
            return None
        return self.indices[key].kernels.get(operator.label)

    def has_meta_kernel(self, operator: Operator) -> bool:
        """Whether the YAML gives the operator a kernel for meta tensors."""
        is_structured = operator.structured or operator.delegate
        return bool(is_structured or self.kernel(operator, "Meta") or self.describer_of(operator))

    def describer_of(self, operator: Operator) -> Operator | None:
        """Returns the variant whose `outputs` gives the operator its Meta kernel, if there is one."""
        if not operator.conventions.takes_any_schema or operator.generated or operator.implicit:
            return None
        if self.kernel(operator, "Meta") or operator.manual_registration:
            return None
        return next((each for each in (operator, *self.variants[operator].values()) if each.outputs), None)
