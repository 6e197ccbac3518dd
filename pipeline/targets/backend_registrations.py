"""What a backend registers for one family: the kernels that it lists, and the variants that follow from them."""

from collections.abc import Container, Sequence

from ..base.diagnostics import Problems
from ..model.backend import Listed
from ..model.derived_variants import is_strided, reshapes
from ..model.operator import Family, Group, Operator
from ..model.registration import Registration, Route
from ..products.context import Context
from ..profiles.backend_facts import backend_facts
from ..profiles.profile import COMPOSITES
from .backend_kernels import KernelChooser, ListedKernel

#: One kernel on such a route serves all the variants of its operator.
_GROUP_ROUTES = (Route.STRUCTURED, Route.META_THEN_KERNEL)


class Registrar:
    """Works out the registrations of one family, and reports the kernels that it cannot register."""

    def __init__(
        self,
        aten: Family,
        groups: Sequence[Group],
        context: Context,
        with_formulas: Container[Operator],
        problems: Problems,
    ) -> None:
        """`groups` are those of ATen's family and of the custom operators."""
        self._groups = {operator: group for group in groups for operator in group.operators}
        self._chooser = KernelChooser(aten, self._groups, context, with_formulas, problems)
        self._backend = context.backend
        self._profile = context.profile
        self._style = context.options.style
        self._problems = problems
        self._registrations: dict[tuple[Operator, str], Registration] = {}

    def register(self, listed_operators: Sequence[Listed]) -> list[Registration]:
        """Returns the registrations of the listed operators, followed by those of their variants."""
        kernels = [kernel for listed in listed_operators for kernel in self._chooser.kernels_of(listed)]
        # The first registration of an operator stands: a listed kernel, else a structured one, else a derived one.
        for origin in kernels:
            if first := self._registrations.get((origin.listed.operator, origin.key)):
                message = f"'{first.operator.label}' has two kernels for {origin.key}"
                other = (first.kernel.place, "the other is here") if first.kernel else None
                self._problems.error(message, origin.listed.item.place, "keep one of the two", other)
            self._add(origin.listed.operator, origin.route, origin)
        for origin in sorted(kernels, key=_precedence):
            self._add_variants(origin)
        for origin in self._chooser.shared_kernels():
            if (origin.listed.operator, origin.key) not in self._registrations:
                self._add(origin.listed.operator, origin.route, origin)
        return list(self._registrations.values())

    def _add(self, operator: Operator, route: Route, origin: ListedKernel) -> None:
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
        return self._backend.guards_every_wrapper or (self._backend.device_guard and key not in COMPOSITES)

    def _guards_device(self, operator: Operator, origin: ListedKernel) -> bool:
        item = origin.listed.item
        if item.device_guard is not None:
            return item.device_guard
        return self._backend.guards_every_wrapper or (self._guards_by_default(origin.key) and operator.device_guard)

    def _checks_device(self, operator: Operator, origin: ListedKernel) -> bool:
        item = origin.listed.item
        if item.device_check is not None:
            return item.device_check
        if operator.conventions.special_treatment and operator.label in backend_facts().copies:
            return False
        asks_for_guard = self._guards_by_default(origin.key) or bool(item.device_guard)
        return asks_for_guard and operator.device_check

    # The variants that follow from them.

    def _add_variants(self, origin: ListedKernel) -> None:
        group = self._groups.get(origin.listed.operator)
        if group is None:
            return
        for operator in group.operators:
            if (operator, origin.key) in self._registrations:
                continue
            route = self._route_of_variant(operator, group, origin)
            if route is not None:
                self._add(operator, route, origin)

    def _route_of_variant(self, operator: Operator, group: Group, origin: ListedKernel) -> Route | None:
        """Returns how `operator` follows from the kernel of another variant, or None if it does not."""
        if origin.route in _GROUP_ROUTES:
            return origin.route
        listed = origin.listed
        # The wrapper of an existing function takes the call's dispatch keys, which a derived variant does not have.
        is_plain = origin.route is Route.KERNEL and origin.kernel is not None and not origin.kernel.existing
        if not is_plain or listed.item.custom or listed.layout or not self._backend.derives_variants:
            return None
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

    def _route_from_out(self, operator: Operator, group: Group, origin: ListedKernel) -> Route | None:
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


def _precedence(origin: ListedKernel) -> tuple[bool, bool]:
    """Sorts structured kernels before plain ones, and then those of functional variants before the others."""
    return origin.route not in _GROUP_ROUTES, origin.listed.operator.schema.kind != "functional"


def _fix_by_listing(operator: Operator) -> str:
    return f"list '{operator.label}' too, and write its kernel"
