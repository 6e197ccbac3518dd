"""opforge generate"""

from __future__ import annotations

from collections.abc import Sequence

from ..build.run import Build
from . import build_files
from .parser import Parser
from .report import print_summary, show_progress


def run(arguments: Sequence[str]) -> int:
    parser = Parser("generate", "inputs", "run", "check")
    build_files.add_options(parser.add_argument)
    values = parser.read(arguments)
    build = Build(parser.settings(values), show_progress)
    build_files.run_with(build, values, xpu=True)
    print_summary(build.summary(), build.settings.json)
    return 0
