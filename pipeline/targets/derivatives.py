"""The part that formulas have in the stages, which is the same for ATen, a library and a backend."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..base.diagnostics import Problems
from ..model.autograd.deriving import derive
from ..model.autograd.matching import FamilyEntries
from ..model.autograd.scope import AUTOGRAD, Scope
from ..model.operator import Operator
from ..model.registration import IndexedFamily
from ..products.autograd.reads import FORMULAS, TABLE_ROWS
from ..products.reads import Read, family_of_entry
from ..profiles.profile import Profile
from ..read.formulas import read_formulas
from ..syntax.entries import Entry
from .unit import Unit

if TYPE_CHECKING:
    from ..model.backend import Backend


class Differentiation:
    """A target has one of these if the run has formulas."""

    reads: tuple[Read[Any], ...] = (FORMULAS, TABLE_ROWS)

    def __init__(self, entries: Sequence[Entry], scope: Scope) -> None:
        self._scope = scope
        #: The families that have entries. Each needs a unit, if only to report that its operator does not exist.
        self.families = set(map(family_of_entry, entries))

    def parse(self, unit: Unit, problems: Problems) -> FamilyEntries | None:
        """Returns None if one of the family's own entries has an error. Other entries report theirs in their units."""
        entries = FamilyEntries([], [])
        is_sound = True
        for entry in unit.read(FORMULAS):
            is_own = family_of_entry(entry) == unit.name
            formulas = read_formulas(entry, self._scope.other_keys, problems if is_own else Problems())
            if formulas is None:
                is_sound = is_sound and not is_own
                continue
            entries.related.append(formulas)
            if is_own:
                entries.own.append(formulas)
        return entries if is_sound else None

    def index(
        self, unit: Unit, family: IndexedFamily, entries: FamilyEntries, problems: Problems
    ) -> IndexedFamily | None:
        """Returns the family with its derivatives, or None after an error."""
        errors_before = problems.errors
        kernel_keys: dict[Operator, set[str]] = {operator: set() for operator in family.operators}
        for registration in family.registrations:
            kernel_keys[registration.operator].add(registration.key.name)
        autograd = derive(family, kernel_keys, entries, unit.read(TABLE_ROWS), self._scope, problems)
        return replace(family, autograd=autograd) if problems.errors == errors_before else None


def dispatch_table_scope(profile: Profile, all_labels: Callable[[], Iterable[str]], *, is_aten: bool) -> Scope:
    """The formulas of ATen and of a library hold for every device, unless an entry has others for one."""
    keys = [key for key in profile.keys if key.startswith(AUTOGRAD) and key not in (AUTOGRAD, "AutogradFunctionality")]
    return Scope(AUTOGRAD, tuple(keys), all_labels, is_aten)


def backend_scope(backend: Backend, all_labels: Callable[[], Iterable[str]]) -> Scope:
    return Scope(
        backend.autograd_key,
        (backend.autograd_key,),
        all_labels,
        device_key=backend.key,
        refuses_without_formulas=backend.autograd_checks,
        is_lenient=backend.quirks.has_lenient_formulas,
    )
