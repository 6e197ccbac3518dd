"""Registrations: what serves each operator on each dispatch key. ATen, libraries and backends all produce these."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from ..profiles.profile import DispatchKey
from .operator import Family, Group, Kernel, Operator

if TYPE_CHECKING:
    from .autograd.derivatives import FamilyDerivatives


class Route(Enum):
    """How a call gets from the dispatcher to code that computes its result."""

    #: The wrapper calls a function of the user's.
    KERNEL = auto()
    #: The wrapper runs the group's meta function, and then the `impl` of the user's struct.
    STRUCTURED = auto()
    #: The wrapper runs only the group's meta function, which is all that meta tensors need.
    META_ONLY = auto()
    #: The wrapper runs the group's meta function, and then calls the out variant through the dispatcher.
    META_THEN_OUT = auto()
    #: The wrapper runs the group's meta function, and then calls the out variant's plain kernel.
    META_THEN_KERNEL = auto()
    #: The wrapper does nothing, because an in-place operator changes no shape of a meta tensor.
    META_IN_PLACE = auto()
    #: The wrapper makes or resizes meta tensors, as the `outputs` of the registration's origin says.
    DESCRIBED = auto()
    #: The wrapper calls the functional variant's wrapper, and copies the results.
    FROM_FUNCTIONAL = auto()
    #: The wrapper makes outputs of known dtypes, and calls the out variant's wrapper.
    FROM_OUT = auto()
    #: The wrapper copies the tensors to the CPU, runs the operator there, and copies the results back.
    TO_CPU = auto()
    #: The wrapper raises.
    UNSUPPORTED = auto()


#: The routes whose wrappers run the meta function of their group.
META_ROUTES = (Route.STRUCTURED, Route.META_ONLY, Route.META_THEN_OUT, Route.META_THEN_KERNEL)


@dataclass(slots=True, eq=False)
class Registration:
    """One `m.impl` line, and the wrapper that it registers."""

    operator: Operator
    key: DispatchKey
    route: Route
    #: The user's kernel that the route ends in, if it ends in one.
    kernel: Kernel | None
    #: The operator's group. Every route that runs a meta function or calls another variant has one.
    group: Group | None
    #: The operator whose entry or item gave rise to this registration: the operator itself, or one of its variants.
    origin: Operator
    checks_device: bool = False
    guards_device: bool = False
    #: The wrapper initialises CUDA before it makes current a device that no tensor need be on.
    initialises_cuda: bool = False
    #: The user's struct has a meta function of its own.
    defines_meta: bool = False
    #: A backend lists the operator under `autograd`, so its kernel may save its inputs for the backward pass.
    in_autograd: bool = False
    #: The kernel is declared like the user's, but the lazy-tensor generator defines it.
    full_codegen: bool = False
    #: The values of a backend's extra keys, for its overrides of our templates.
    extra: Mapping[str, object] | None = None

    @property
    def is_derived(self) -> bool:
        """Whether the wrapper calls no kernel of the user's itself."""
        return self.route not in (Route.KERNEL, Route.STRUCTURED, Route.META_THEN_KERNEL)

    @property
    def called_as(self) -> Operator | None:
        """The operator whose signature the plain kernel has, or None if the wrapper calls no plain kernel."""
        if self.route is Route.META_THEN_KERNEL and self.group is not None:
            return self.group.out
        return self.operator if self.route is Route.KERNEL else None


@dataclass(slots=True, eq=False)
class IndexedFamily(Family):
    """A family with its registrations, which is what the index stage hands to the products."""

    registrations: list[Registration] = field(default_factory=list)
    #: None unless the run has formulas.
    autograd: FamilyDerivatives | None = None
    #: A backend's custom operators once more, as the family of a library for each of their namespaces.
    libraries: dict[str, IndexedFamily] = field(default_factory=dict)
    #: Whether each operator under a backend's `shims` or `without_shims` gets an AOTInductor shim.
    shim_choices: dict[Operator, bool] = field(default_factory=dict)

    @staticmethod
    def of(family: Family, registrations: list[Registration]) -> IndexedFamily:
        return IndexedFamily(
            family.name,
            family.operators,
            family.groups,
            family.loose,
            family.variants,
            family.views,
            family.indices,
            registrations,
        )

    def registrations_by_key(self) -> dict[str, list[Registration]]:
        by_key: dict[str, list[Registration]] = {}
        for registration in self.registrations:
            by_key.setdefault(registration.key.name, []).append(registration)
        return by_key
