"""opforge check"""

from __future__ import annotations

from collections.abc import Sequence

from ..build.run import Build
from .parser import read_settings
from .report import conclude, counted, show_progress


def run(arguments: Sequence[str]) -> int:
    settings = read_settings("check", arguments, "inputs", "run", "check")
    build = Build(settings, show_progress)
    # All of a run but its writing, so that nothing is left for `generate` to find.
    families = sum(bool(source.entries) for source in build.index().sources.values())
    line = f"{counted(families, 'family', 'families')} checked, no errors"
    conclude(line, build.summary().warnings, settings.json, families=families)
    return 0
