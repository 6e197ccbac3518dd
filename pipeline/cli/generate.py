"""opforge generate"""

import os
from collections.abc import Sequence
from contextlib import suppress

from ..build.identity import generator
from ..build.run import Run
from ..system.files import write_atomically
from . import build_files
from .options import CHECK_OPTIONS, INPUT_OPTIONS, RUN_OPTIONS
from .parser import Parser
from .receipt import encode_receipt, receipt_path
from .report import print_summary


def main(arguments: Sequence[str]) -> int:
    parser = Parser("generate", INPUT_OPTIONS, RUN_OPTIONS, CHECK_OPTIONS)
    build_files.add_options(parser.add_argument)
    values = parser.read(arguments)
    run = parser.start_run(values)
    build_files.generate_for_build_system(run, values, has_xpu_list=True)
    summary = run.summary()
    # A receipt stands only for a run that prints the plain summary, and writes nothing beside its outputs.
    if not (run.settings.json or summary.warnings or build_files.any_asked_for(values)):
        _leave_receipt(arguments, run)
    print_summary(summary, as_json=run.settings.json)
    return 0


def _leave_receipt(arguments: Sequence[str], run: Run) -> None:
    path = receipt_path(arguments)
    # An input such as a pipe cannot be read a second time.
    if path != run.folder.bookkeeping("receipt") or not all(map(os.path.isfile, run.recorder.files)):
        return
    manifest = (run.state.manifest.path, run.state.manifest.stamp)
    owned = (run.state.owned_path, run.state.owned_stamp())
    receipt = encode_receipt(arguments, manifest, owned, [*run.recorder.observations(), *generator().observations])
    # Without a receipt, the next run only takes the long way.
    with suppress(OSError):
        write_atomically(path, receipt)
