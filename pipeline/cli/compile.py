"""opforge compile"""

from __future__ import annotations

from collections.abc import Sequence

from ..build.run import Build
from ..compile.run import compile_library
from .parser import read_settings
from .report import show_progress


def run(arguments: Sequence[str]) -> int:
    build = Build(read_settings("compile", arguments, "inputs", "run", "check", "compile"), show_progress)
    compile_library(build, build.generate())
    return 0
