"""The `index` stage: a grouped family gets one backend index for each dispatch key.

This stage reports what it takes the whole family to tell: a fault of a ufunc, or a view's copy without a kernel.
What one entry shows on its own, such as two kernels for one key, is reported when that entry is parsed.
"""

import dataclasses

from ..base.diagnostics import Problems
from ..profiles.profile import NON_FUNCTIONAL, Profile
from .grouping import Grouped
from .operator import BackendIndex, Declared, Family, Operator
from .ufuncs import check_ufuncs
from .views import has_generated_copy


def index_kernels(grouped: Grouped, profile: Profile, problems: Problems) -> Family | None:
    """Returns a family with its backend indices, or None if there is an error. `grouped` is left as it is."""
    before = problems.errors
    unindexed = grouped.family
    indices = _indices(grouped.declared, profile)
    family = dataclasses.replace(unindexed, indices=indices)
    check_ufuncs(family, problems)
    for group in family.views:
        if group.copy and has_generated_copy(group):
            _mark_kernel_as_generated(group.copy, family, problems)
    if problems.errors > before:
        return None
    return family


def _indices(declared: list[Declared], profile: Profile) -> dict[str, BackendIndex]:
    indices: dict[str, BackendIndex] = {}
    for operator, kernels in declared:
        for key, kernel in kernels.items():
            if key not in indices:
                indices[key] = BackendIndex(profile.keys[key])
            indices[key].kernels[operator.label] = kernel
    return indices


def _mark_kernel_as_generated(copy: Operator, family: Family, problems: Problems) -> None:
    """Marks the kernel of a view's copy, which its entry must name although generated code defines it."""
    if kernel := family.kernel(copy, NON_FUNCTIONAL):
        family.indices[NON_FUNCTIONAL].kernels[copy.label] = kernel._replace(generated=True)
        return
    name = f"{copy.name.flat}_symint" if copy.schema.has_symint else copy.name.flat
    message = f"'{copy.label}' needs a name for its generated kernel"
    problems.error(message, copy.place, f"add 'dispatch: {{{NON_FUNCTIONAL}: {name}}}'")
