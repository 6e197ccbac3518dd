"""What the next run would write and remove, and why."""

import os
from typing import NamedTuple

from ..build.run import Run
from ..store.writer import holds, location_of
from .changes import Change, Comparison


class Forecast(NamedTuple):
    """The next run's work. Paths are relative to the output folder, and sorted."""

    changes: list[Change]
    #: The names of the families that have changed.
    families: list[str]
    #: The outputs whose bytes would change, each with its reason.
    write: dict[str, str]
    remove: list[str]


def forecast(run: Run) -> Forecast:
    """Writes nothing to the output folder. Raises Failure for bad input."""
    comparison = Comparison(run)
    state = run.planned_state()
    write = comparison.reasons_by_path(_differing(run, state.touched()))
    remove = [path for path in state.leftovers() if run.folder.has(path)]
    return Forecast(comparison.changes, comparison.families, write, remove)


def _differing(run: Run, paths: list[str]) -> list[str]:
    """Returns those of the outputs whose files do not hold the bytes that the next run gives them."""
    if not paths:
        return []
    locations = {path: location_of(path, run.folder) for path in paths}
    linker = run.check()
    # A missing file differs whatever its bytes, so only the others are assembled.
    outputs = linker.outputs([path for path in paths if os.path.lexists(locations[path])])
    linker.prepare(outputs)
    unchanged = {path for path, content in linker.contents(outputs) if holds(locations[path], content)}
    return [path for path in paths if path not in unchanged]
