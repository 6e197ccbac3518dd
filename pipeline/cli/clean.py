"""opforge clean"""

from __future__ import annotations

from collections.abc import Sequence

from ..build.run import Build
from .parser import read_settings
from .report import conclude, counted


def run(arguments: Sequence[str]) -> int:
    settings = read_settings("clean", arguments, "inputs", "run", needs_inputs=False)
    build = Build(settings)
    removed = build.clean()
    conclude(
        f"{counted(len(removed), 'file')} removed from {settings.out}", build.notes, settings.json, removed=removed
    )
    return 0
