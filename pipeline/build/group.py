"""The second stage: from a family's operators to its functional, in-place, out and view groups.

It adds the variants that `autogen` asks for, and reports variants that disagree or are missing.
"""

from typing import Any

from ..base.diagnostics import Problems
from .draft import Draft


def group(parsed: Draft[Any]) -> Draft[Any]:
    problems = Problems(parsed.problems)
    grouped = None if parsed.value is None else parsed.target.group(parsed.value, problems)
    return Draft(parsed.target, parsed.unit, grouped, problems)
