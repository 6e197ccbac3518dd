"""The plan: for each output, its form and the units that add to it.

The plan is kept from run to run, and updated by the delta: the records that left it and those that joined it. A cold
run is the delta from the empty plan, so cold and incremental runs are one path. Planning reads only the records' heads.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple, Protocol

from ..base import digest
from ..base.forms import Claim, Form
from .declarations import DeclaredForm
from .record import Record, form_of


class UnitName(NamedTuple):
    """Names a unit across runs, whatever its content."""

    target: str
    name: str


class FormName(NamedTuple):
    """Names a form. Each target has forms of its own."""

    target: str
    name: str


#: Makes one name for all the rows of a form, of which ATen has thousands.
_shared_form_name = cache(FormName)


class Row(NamedTuple):
    """What the plan holds about one output."""

    form: FormName
    #: The names of the units that add to it. They all belong to the form's target.
    units: set[str]


class PlannedOutput(NamedTuple):
    """An output, with all that is needed to find its text."""

    path: str
    target: str
    form: Form
    #: The names of the units that add to it, in the order of their fragments.
    units: list[str]


class HeldClaim(NamedTuple):
    """A claim, with the unit that makes it."""

    unit: UnitName
    claim: Claim

    def excludes(self, other: "HeldClaim") -> bool:
        """Whether the two claims, which are of one name, cannot both hold."""
        return self.claim.returns != other.claim.returns if self.claim.returns else self.unit != other.unit


class Clash(NamedTuple):
    """Two units want one C++ name, or one file."""

    name: str
    first: UnitName
    second: UnitName
    is_file: bool
    #: The second unit's path, if it differs from `name` only in case.
    other_spelling: str | None = None
    #: What the first and the second unit claim, unless it is a file.
    claims: tuple[Claim, Claim] | None = None


class PreviousPlan(Protocol):
    """The plan that the last run left, from which only the parts that a delta touches are read."""

    @property
    def is_empty(self) -> bool: ...

    def rows(self, paths: Collection[str]) -> dict[str, Row]:
        """Returns the rows of those of the paths that it has."""

    def all_rows(self) -> dict[str, Row]: ...

    def paths(self) -> list[str]: ...

    def claims_of(self, names: Collection[str]) -> list[HeldClaim]:
        """Returns all the claims of these C++ names."""

    def form_digests(self) -> dict[FormName, digest.Digest]: ...


class Delta(NamedTuple):
    """How today's plan differs from the previous one."""

    #: The outputs that are new, or whose bytes may differ.
    changed: dict[str, Row]
    #: The paths that are no longer produced.
    dropped: list[str]
    released_claims: list[HeldClaim]
    new_claims: list[HeldClaim]
    #: For every form of today's plan, a digest of all that its files take from it.
    form_digests: dict[FormName, digest.Digest]
    clashes: list[Clash]


class UndeclaredForm(Exception):
    """A record names a form that none declares. Each was checked when it was made, so the cache was tampered with."""


def find_delta(
    previous: PreviousPlan,
    removed: Mapping[UnitName, Record],
    added: Mapping[UnitName, Record],
    forms: Mapping[FormName, DeclaredForm],
    form_digests: dict[FormName, digest.Digest],
) -> Delta:
    """Returns the delta that the records make. An edited unit is among both the `removed` and the `added`."""
    clashes: list[Clash] = []
    rows = _rows_of_changed_forms(previous, form_digests)
    for unit, shares in _shares_not_in(added, removed):
        rows |= previous.rows([path for path in shares if path not in rows])
        for path in shares:
            rows[path].units.discard(unit.name)
    new_paths = []
    for unit, shares in _shares_not_in(removed, added):
        if not previous.is_empty:
            rows |= previous.rows([path for path in shares if path not in rows])
        new_paths += _join_outputs(unit, shares, rows, forms, clashes)
    if new_paths:
        clashes += _clashes_of_case(previous, rows)
    released, claimed = _update_claims(previous, removed, added, clashes)
    return Delta(
        changed={path: row for path, row in rows.items() if row.units},
        dropped=[path for path, row in rows.items() if not row.units],
        released_claims=released,
        new_claims=claimed,
        form_digests=form_digests,
        clashes=clashes,
    )


def planned_outputs(rows: Mapping[str, Row], forms: Mapping[FormName, DeclaredForm]) -> list[PlannedOutput]:
    return [PlannedOutput(path, form.target, forms[form].form, sorted(units)) for path, (form, units) in rows.items()]


def _shares_not_in(
    others: Mapping[UnitName, Record], records: Mapping[UnitName, Record]
) -> Iterator[tuple[UnitName, dict[str, str]]]:
    """Yields each of `records` with those of its shares that the same unit's record in `others` does not have."""
    for unit, record in records.items():
        shares = record.shares()
        if unit in others:
            unchanged = others[unit].shares()
            shares = {path: share for path, share in shares.items() if unchanged.get(path) != share}
        yield unit, shares


def _rows_of_changed_forms(previous: PreviousPlan, form_digests: Mapping[FormName, digest.Digest]) -> dict[str, Row]:
    changed = {name for name, before in previous.form_digests().items() if form_digests.get(name, before) != before}
    if not changed:
        return {}
    return {path: row for path, row in previous.all_rows().items() if row.form in changed}


def _join_outputs(
    unit: UnitName,
    shares: Mapping[str, str],
    rows: dict[str, Row],
    forms: Mapping[FormName, DeclaredForm],
    clashes: list[Clash],
) -> list[str]:
    """Adds a unit to the row of each output that it has a share of. Returns the paths that had no row."""
    new_paths = []
    for path, share in shares.items():
        row = rows.get(path)
        if row is None or not row.units:
            form = _shared_form_name(unit.target, form_of(share))
            if form not in forms:
                raise UndeclaredForm(form)
            if row is None:
                new_paths.append(path)
            rows[path] = Row(form, {unit.name})
        elif row.form.target != unit.target or (len(row.units) == 1 and forms[row.form].form.exclusive):
            clashes.append(Clash(path, UnitName(row.form.target, min(row.units)), unit, is_file=True))
        else:
            row.units.add(unit.name)
    return new_paths


def _clashes_of_case(previous: PreviousPlan, rows: Mapping[str, Row]) -> Iterator[Clash]:
    """Yields a clash for each two outputs that would be one file on macOS and Windows. `rows` are the changed ones."""
    paths = [path for path in previous.paths() if path not in rows] + [path for path, row in rows.items() if row.units]
    if len(set(map(str.lower, paths))) == len(paths):
        return
    all_rows = previous.all_rows() | dict(rows)
    first_spellings: dict[str, str] = {}
    for path in sorted(paths):
        first = first_spellings.setdefault(path.lower(), path)
        if first != path:
            one, other = (UnitName(row.form.target, min(row.units)) for row in (all_rows[first], all_rows[path]))
            yield Clash(first, one, other, is_file=True, other_spelling=path)


def _update_claims(
    previous: PreviousPlan,
    removed: Mapping[UnitName, Record],
    added: Mapping[UnitName, Record],
    clashes: list[Clash],
) -> tuple[list[HeldClaim], list[HeldClaim]]:
    """Returns the claims of the removed records, and those of the added ones."""
    released, wanted = (
        [HeldClaim(unit, claim) for unit, record in records.items() for claim in record.claims()]
        for records in (removed, added)
    )
    # A stored plan has no clash, so any one of a name's claims stands for them all.
    stored = previous.claims_of({each.claim.name for each in wanted})
    held = {each.claim.name: each for each in stored if each.unit not in removed}
    for each in wanted:
        first = held.setdefault(each.claim.name, each)
        if first.excludes(each):
            claims = (first.claim, each.claim)
            clashes.append(Clash(each.claim.name, first.unit, each.unit, is_file=False, claims=claims))
    return released, wanted
