"""Words the clashes that the linker finds between families as errors at their operators."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ..base.diagnostics import Place, Problems
from ..base.forms import Claim
from ..base.limits import MAX_ERRORS
from ..link.plan import Clash, UnitName
from ..targets.unit import Kind
from .units import Units


class _Party(NamedTuple):
    """One of the two operators of a clash."""

    place: Place
    label: str


def report_clashes(clashes: Sequence[Clash], units: Units, problems: Problems) -> None:
    shared_by_inputs = []
    for clash in clashes[:MAX_ERRORS]:
        if clash.other_spelling and clash.first.target != clash.second.target:
            _report_similar_targets(clash, units, problems)
            continue
        first_claim, second_claim = clash.claims or (None, None)
        one = _operator_behind(clash, clash.first, first_claim, units)
        other = _operator_behind(clash, clash.second, second_claim, units)
        is_file_of_two_targets = clash.is_file and clash.first.target != clash.second.target
        if one is None or other is None or is_file_of_two_targets:
            shared_by_inputs.append(clash.name)
            continue
        first, second = sorted([one, other])
        # Two operators that share a name mostly share several files too, and one error is enough.
        if not _has_clash_at(second.place, problems):
            outcome, fix = _outcome_and_fix(clash)
            message = f"'{second.label}' and '{first.label}' would {outcome}"
            problems.error(message, second.place, fix, (first.place, "the other is here"))
    # These have no place, and mostly follow from an error that has one, such as two files for one backend.
    if not problems.errors:
        for path in shared_by_inputs:
            problems.error(f"two inputs would both write {path}", None, "generate them into separate folders")


def _outcome_and_fix(clash: Clash) -> tuple[str, str]:
    if clash.claims is None:
        return f"share the file {_file_of(clash)}", "rename one"
    if clash.claims[0].returns:
        return f"share the kernel {clash.name}, but return different types", "name another kernel under 'dispatch'"
    return f"have one C++ name, {clash.name}", "rename one"


def _report_similar_targets(clash: Clash, units: Units, problems: Problems) -> None:
    """Reports two targets whose files differ only in case, such as the namespaces `lab` and `Lab`, once."""
    first, second = (_first_place_in(name.target, units) for name in (clash.first, clash.second))
    if not _has_clash_at(second, problems):
        message = f"this input and another would share the file {_file_of(clash)}"
        problems.error(message, second, "rename one", (first, "the other is here"))


def _first_place_in(target: str, units: Units) -> Place:
    places = [entry.place for unit in units.families() if unit.target == target for entry in unit.entries]
    return min(places, default=Place(target))


def _file_of(clash: Clash) -> str:
    if clash.other_spelling is None:
        return clash.name
    return f"{clash.name}, which macOS and Windows do not tell from {clash.other_spelling}"


def _has_clash_at(place: Place, problems: Problems) -> bool:
    return any(problem.place == place and problem.related for problem in problems)


def _operator_behind(clash: Clash, name: UnitName, claim: Claim | None, units: Units) -> _Party | None:
    """Returns the operator of a unit that a clash is most likely about, or None if the unit is no family."""
    unit = units.named(*name)
    if unit.kind is not Kind.FAMILY:
        return None
    target = units.target_of(unit)
    family = target.analyse(unit, Problems())
    if family is None or not family.operators:
        return None
    claimants = [each for each in family.operators if claim is not None and each.label == claim.label]
    namesakes = [each for each in family.operators if os.path.basename(clash.name).startswith(each.name.root)]
    operator = (claimants or namesakes or family.operators)[0]
    return _Party(target.place_of(operator, family), operator.label)
