"""`.opforge/last-run`: what the last run that had work to do was made from, and what it cost.

Only `explain` and `graph` read it, and no output depends on it. It is a sealed file whose document has the fields of
`LastRun`.
"""

from typing import NamedTuple

from ..base import digest
from .folder import OutputFolder
from .sealed import read_sealed, write_sealed

_FORMAT = 2
_NAME = "last-run"
#: Stands for the dispatch key of the outputs that belong to none, as in the task `emit:shared`.
SHARED = "shared"


class LastRun(NamedTuple):
    """What the plan does not say about the run that left it."""

    #: For each target, what all its units depended on, by label.
    salts: dict[str, dict[str, digest.Digest]]
    #: The digest of each of the user's frames.
    frames: dict[str, digest.Digest]
    #: The seconds that each task took.
    timings: dict[str, float]
    #: The number of families that were rendered.
    rendered: int
    #: The number of files that each `emit` task wrote, by the dispatch key, or by `SHARED`.
    written: dict[str, int]


def save_last_run(folder: OutputFolder, run: LastRun) -> None:
    write_sealed(folder.bookkeeping(_NAME), _FORMAT, run._asdict())


def load_last_run(folder: OutputFolder) -> LastRun | None:
    document = read_sealed(folder.bookkeeping(_NAME), _FORMAT).document
    if not document.keys() >= set(LastRun._fields):
        return None
    return LastRun(*[document[field] for field in LastRun._fields])


def last_run_path(folder: OutputFolder) -> str:
    return folder.bookkeeping(_NAME)
