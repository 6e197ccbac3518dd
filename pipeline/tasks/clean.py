"""What `doit clean` does for a task of ours."""

from collections.abc import Collection

from doit.action import PythonAction

from ..base.diagnostics import Failure
from ..base.wording import counted
from ..build.run import Run
from ..cli.report import print_diagnostics
from .session import Session


class Clean(PythonAction):  # type: ignore[misc]
    """Removes the outputs of some dispatch keys, or for None all the outputs and the bookkeeping."""

    def __init__(self, session: Session, keys: Collection[str | None] | None) -> None:
        super().__init__(_clean, [session, keys])

    def __str__(self) -> str:
        """doit prints this before it cleans."""
        return "remove the generated files"


def _clean(session: Session, keys: Collection[str | None] | None, dryrun: bool) -> None:
    from ..build.clean import clean, clean_keys

    try:
        # The session's run expects today's outputs, and those of the last run are the ones to remove.
        run = session.new_run(needs_inputs=False)
        if dryrun:
            paths = _existing_outputs(run, keys)
        elif keys is None:
            paths = clean(run)
        else:
            paths = clean_keys(run, keys)
    except Failure as failure:
        print_diagnostics(failure.diagnostics)
        return
    if paths or keys is None:
        print(f"{counted(len(paths), 'file')} {'would be removed' if dryrun else 'removed'} from {run.settings.out}")


def _existing_outputs(run: Run, keys: Collection[str | None] | None) -> list[str]:
    owned = run.state.ownership.paths()
    if keys is not None:
        owned &= {path for key in keys for path in run.state.paths(key)}
    return [path for path in owned if run.folder.has(path)]
