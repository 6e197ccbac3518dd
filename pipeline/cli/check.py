"""opforge check"""

from collections.abc import Sequence

from ..base.wording import counted
from .options import CHECK_OPTIONS, INPUT_OPTIONS, RUN_OPTIONS
from .parser import Parser
from .report import print_result


def main(arguments: Sequence[str]) -> int:
    parser = Parser("check", INPUT_OPTIONS, RUN_OPTIONS, CHECK_OPTIONS)
    run = parser.start_run(parser.read(arguments))
    run.check()
    families = len(run.stages.units().families())
    line = f"{counted(families, 'family', 'families')} checked, no errors"
    print_result(line, run.summary().warnings, {"families": families}, as_json=run.settings.json)
    return 0
