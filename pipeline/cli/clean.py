"""opforge clean"""

from collections.abc import Sequence

from ..base.wording import counted
from ..build.clean import clean
from .options import INPUT_OPTIONS, RUN_OPTIONS
from .parser import Parser
from .report import print_result


def main(arguments: Sequence[str]) -> int:
    parser = Parser("clean", INPUT_OPTIONS, RUN_OPTIONS)
    run = parser.start_run(parser.read(arguments), needs_inputs=False)
    removed = clean(run)
    line = f"{counted(len(removed), 'file')} removed from {run.settings.out}"
    print_result(line, run.notes, {"removed": removed}, as_json=run.settings.json)
    return 0
