"""Generation: the working tree beside another commit of opforge.

Ratios to torchgen differ twofold between machines, so they cannot show whether a change made opforge faster.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from .installs import install_commit, install_working_tree
from .larger_input import multiplied_operators
from .measuring import Comparison, Cost, compare_memory, compare_times, typical
from .workspace import CASES, LARGE, Workspace


def compare(commit: str, folder: Path, cases: Sequence[str], rounds: int) -> Iterator[Comparison]:
    installs = [install_working_tree(folder / "a"), install_commit(commit, folder / "b")]

    def workspaces(name: str, operators: str | None = None) -> list[Workspace]:
        return [Workspace(install.tree.parent / name, install, operators) for install in installs]

    usual_cases = [CASES[name] for name in cases if name != LARGE]
    if usual_cases:
        ours, theirs = workspaces("usual")
        for case in usual_cases:
            yield compare_times(case.title, *_in_turns(case.measure, ours, theirs, rounds))
        yield compare_memory("Peak memory, cold", ours.first_run, theirs.first_run)
    if LARGE in cases:
        ours, theirs = workspaces("large", multiplied_operators(10))
        renames = _in_turns(Workspace.rename, ours, theirs, rounds)
        yield compare_times("Ten times the operators: one kernel renamed", *renames)
        yield compare_memory("Ten times the operators: peak memory, rename", *renames)
        yield compare_memory("Ten times the operators: peak memory, cold", ours.first_run, theirs.first_run)


def _in_turns(
    measure: Callable[[Workspace], list[Cost]], ours: Workspace, theirs: Workspace, rounds: int
) -> tuple[Cost, Cost]:
    """Returns the cost of each side. They take turns at going first, so that a drift in speed treats them alike."""
    costs: dict[Workspace, list[Cost]] = {ours: [], theirs: []}
    order = [ours, theirs]
    for _ in range(rounds):
        for workspace in order:
            costs[workspace] += measure(workspace)
        order.reverse()
    return typical(costs[ours]), typical(costs[theirs])
