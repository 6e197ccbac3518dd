"""What a backend registers for one family: the kernels that it lists, and the variants that follow from them."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.diagnostics import Problems
from ..model.backend import Backend, Listed
from ..model.derived_variants import is_strided, reshapes
from ..model.operator import Family, Group, Kernel, Operator, default_kernel_name
from ..model.registration import Registration, Route
from ..products.options import Style
from ..profiles.backend_facts import backend_facts
from ..profiles.profile import COMPOSITES, Profile
from .families import groups_by_operator


class _ListedKernel(NamedTuple):
    """The kernel that an item gives its operator on one key."""

    listed: Listed
    key: str
    kernel: Kernel


class _Obstacle(NamedTuple):
    """Why an operator cannot have a structured kernel, and what to do instead."""

    reason: str
    fix: str = "write a plain kernel"


class Registrar:
    """Works out the registrations of one family, and reports the kernels that it cannot register."""

    def __init__(self, family: Family, backend: Backend, profile: Profile, style: Style, problems: Problems) -> None:
        self._groups = groups_by_operator(family)
        self._backend = backend
        self._profile = profile
        self._style = style
        self._problems = problems
        self._registrations: dict[tuple[Operator, str], Registration] = {}

    def register(self, listed_operators: Sequence[Listed]) -> list[Registration]:
        """Returns the registrations of the listed operators, followed by those of their variants."""
        kernels = []
        for listed in listed_operators:
            kernels.extend(self._kernels_of(listed))
        # The first registration of an operator stands: a listed kernel, else a structured one, else a derived one.
        for origin in kernels:
            self._add(origin.listed.operator, Route.STRUCTURED if origin.kernel.structured else Route.KERNEL, origin)
        for origin in sorted(kernels, key=_precedence):
            self._add_variants(origin)
        return list(self._registrations.values())

    def _add(self, operator: Operator, route: Route, origin: _ListedKernel) -> None:
        listed, item = origin.listed, origin.listed.item
        self._registrations[operator, origin.key] = Registration(
            operator,
            self._profile.keys[origin.key],
            route,
            origin.kernel,
            self._groups.get(operator),
            origin=listed.operator,
            checks_device=self._checks_device(operator, origin),
            guards_device=self._guards_device(operator, origin),
            defines_meta=item.define_meta,
            in_autograd=listed.in_autograd,
            full_codegen=listed.full_codegen,
            extra=dict.fromkeys(self._backend.extra_keys) | item.extra,
        )

    # Devices.

    def _guards_by_default(self, key: str) -> bool:
        # A composite kernel serves every device, and the operators that it calls have guards of their own.
        return self._backend.device_guard and key not in COMPOSITES

    def _guards_device(self, operator: Operator, origin: _ListedKernel) -> bool:
        item = origin.listed.item
        if item.device_guard is not None:
            return item.device_guard
        return self._guards_by_default(origin.key) and operator.device_guard

    def _checks_device(self, operator: Operator, origin: _ListedKernel) -> bool:
        item = origin.listed.item
        if item.device_check is not None:
            return item.device_check
        if operator.conventions.special_treatment and operator.label in backend_facts().copies:
            return False
        asks_for_guard = self._guards_by_default(origin.key) or bool(item.device_guard)
        return asks_for_guard and operator.device_check

    # The kernels that the items give.

    def _kernels_of(self, listed: Listed) -> list[_ListedKernel]:
        backend, item = self._backend, listed.item
        list_key = backend.autograd_key if listed.in_autograd else backend.key
        if item.structured and not self._check_structured(listed, list_key):
            return []
        keys = [list_key]
        if item.custom:
            # Inference mode skips the autograd key, and a custom operator has nothing else to fall back on.
            keys.insert(0, backend.key)
        if any(key in COMPOSITES for key in item.dispatch):
            # A kernel for a Composite key replaces the one on the backend's key.
            keys = [key for key in keys if key != backend.key]
        kernels = []
        for key in dict.fromkeys([*keys, *item.dispatch]):
            if item.structured and key == list_key:
                kernel = self._structured_kernel(listed, key)
            else:
                kernel = self._plain_kernel(listed, key)
            kernels.append(_ListedKernel(listed, key, kernel))
        return kernels

    def _named_kernel(self, listed: Listed, key: str, named_after: Operator) -> Kernel:
        """Returns the kernel that the item's `dispatch:` names for the key, or else the default one."""
        given = listed.item.dispatch.get(key)
        if given is None:
            return Kernel(default_kernel_name(named_after.schema), self._backend.scope, listed.item.place)
        return Kernel(given.text, self._backend.scope, given.place)

    def _structured_kernel(self, listed: Listed, key: str) -> Kernel:
        kernel = self._named_kernel(listed, key, named_after=self._groups[listed.operator].out)
        return kernel._replace(name=kernel.name.removeprefix("structured_"), structured=True)

    def _plain_kernel(self, listed: Listed, key: str) -> Kernel:
        operator = listed.operator
        kernel = self._named_kernel(listed, key, named_after=operator)
        if listed.symint and not kernel.symint:
            return kernel._replace(name=f"{kernel.name}_symint")
        if kernel.symint and not operator.schema.has_symint:
            message = (
                f"'_symint' in the kernel '{kernel.name}' asks for SymInt arguments, and '{operator.label}' has none"
            )
            self._problems.error(message, kernel.place, "rename the kernel")
        return kernel

    def _check_structured(self, listed: Listed, key: str) -> bool:
        """Returns whether the operator can have a structured kernel, and otherwise reports why not."""
        obstacle = _obstacle_to_structured(listed, self._groups.get(listed.operator), key)
        if obstacle is None:
            return True
        options = listed.item.options
        option = next(name for name in ("structured", "define_meta", "ext_structured_meta") if name in options)
        message = f"'{listed.operator.label}' cannot have a structured kernel: {obstacle.reason}"
        self._problems.error(message, options[option], obstacle.fix)
        return False

    # The variants that follow from them.

    def _add_variants(self, origin: _ListedKernel) -> None:
        group = self._groups.get(origin.listed.operator)
        if group is None:
            return
        for operator in group.operators:
            if (operator, origin.key) in self._registrations:
                continue
            route = self._route_of_variant(operator, group, origin)
            if route is not None:
                self._add(operator, route, origin)

    def _route_of_variant(self, operator: Operator, group: Group, origin: _ListedKernel) -> Route | None:
        """Returns how `operator` follows from the kernel of another variant, or None if it does not."""
        if origin.kernel.structured:
            return Route.STRUCTURED
        listed = origin.listed
        if origin.key in COMPOSITES or (origin.key.startswith("Autograd") and not listed.in_autograd):
            return None
        if self._backend.out_is_primary:
            if listed.operator is group.out and self._style.extends_backends:
                return self._route_from_out(operator, group, origin)
            return None
        if listed.operator is not group.functional:
            return None
        if reshapes(operator) and self._style.extends_backends:
            message = (
                f"'{operator.label}' is derived from '{listed.operator.label}' by a copy, so it keeps no memory shared"
            )
            self._problems.warning(message, listed.item.place, _fix_by_listing(operator))
        return Route.FROM_FUNCTIONAL

    def _route_from_out(self, operator: Operator, group: Group, origin: _ListedKernel) -> Route | None:
        """Returns how `operator` follows from the out variant's kernel, or warns that it does not and returns None."""
        if origin.listed.in_autograd:
            reason = "an out kernel has no gradient"
        elif reshapes(operator):
            reason = "it changes more than the tensor's values"
        elif not is_strided(origin.key):
            reason = f"a {origin.key} output cannot be made before the kernel runs"
        elif group.structured:
            return Route.META_THEN_OUT
        elif operator.implicit:
            reason = "it is composite, and would lose its backward"
        elif operator is not group.functional and (group.functional, origin.key) in self._registrations:
            return Route.FROM_FUNCTIONAL
        elif operator is group.functional and operator.label in backend_facts().result_dtypes:
            return Route.FROM_OUT
        else:
            reason = "the dtype of its result is not known before the kernel runs"
        substitute = "torch's composite kernel" if operator.has_composite else "the fallback"
        message = f"'{operator.label}' is not derived from '{group.out.label}', and is left to {substitute}: {reason}"
        fix = "" if operator.implicit else _fix_by_listing(operator)
        self._problems.warning(message, origin.listed.item.place, fix)
        return None


def _precedence(origin: _ListedKernel) -> tuple[bool, bool]:
    """Sorts structured kernels before plain ones, and then those of functional variants before the others."""
    return not origin.kernel.structured, origin.listed.operator.schema.kind != "functional"


def _fix_by_listing(operator: Operator) -> str:
    return f"list '{operator.label}' too, and write its kernel"


def _obstacle_to_structured(listed: Listed, group: Group | None, key: str) -> _Obstacle | None:
    if listed.in_autograd:
        return _Obstacle("it is under 'autograd'", "move it to 'supported'")
    if not is_strided(key):
        return _Obstacle(f"the outputs of a {key} kernel cannot be made from sizes and strides")
    if group is None:
        return _Obstacle("it lacks a functional or an out variant")
    if group.structured:
        return None
    schema = group.out.schema
    writes_single_outs = all(argument.type.text == "Tensor" and argument in schema.outs for argument in schema.written)
    if group.functional.schema.options or not writes_single_outs:
        return _Obstacle("it takes tensor options, or writes to more than single out tensors")
    if not listed.item.define_meta:
        reason = "it is not structured in torch, so there is no meta function"
        return _Obstacle(reason, "add 'define_meta: true', and write one")
    return None
