"""The third stage: from a family's groups to a backend index per dispatch key, and the registrations that follow.

It reports kernels that are missing, doubled or on the wrong key. That includes those that `--impl` does not find.
"""

from typing import Any

from ..base.diagnostics import Problems
from ..model.registration import IndexedFamily
from ..targets.unit import Kind
from .draft import Draft


def index(grouped: Draft[Any]) -> Draft[IndexedFamily]:
    target, unit = grouped.target, grouped.unit
    problems = Problems(grouped.problems)
    family = None
    if unit.kind is Kind.CHECK:
        target.check(unit, problems)
    elif grouped.value is not None:
        family = target.index(grouped.value, problems)
    return Draft(target, unit, family, problems)
