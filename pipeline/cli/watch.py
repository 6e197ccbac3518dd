"""opforge watch"""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing, suppress

from ..base.diagnostics import Failure
from ..build.run import Run
from ..system.recorder import Recorder
from ..system.watcher import Watcher
from .options import CHECK_OPTIONS, COMPILE_OPTIONS, INPUT_OPTIONS, RUN_OPTIONS
from .parser import Parser
from .report import print_result, print_summary, show_progress


def main(arguments: Sequence[str]) -> int:
    parser = Parser("watch", INPUT_OPTIONS, RUN_OPTIONS, CHECK_OPTIONS, COMPILE_OPTIONS)
    parser.add_argument("--compile", action="store_true", help="also build the library after each save")
    values = parser.read(arguments)
    # Bad usage ends the command here. Later, a broken configuration only waits for its next save.
    as_json = parser.settings(values, Recorder()).json
    print("opforge: watching the inputs; Ctrl-C stops", file=sys.stderr, flush=True)
    with closing(Watcher()) as watcher, suppress(KeyboardInterrupt):
        while True:
            inputs = _run_once(parser, values, as_json=as_json)
            gc.collect()
            watcher.wait_for_change(inputs)
    return 0


def _run_once(parser: Parser, values: Namespace, *, as_json: bool) -> Recorder:
    """Returns all that the run looked at, up to its failure if it failed. Only a change there can change its result."""
    recorder = Recorder()
    run = None
    try:
        run = Run(parser.settings(values, recorder), recorder, show_progress)
        as_json = run.settings.json
        print_summary(run.generate(scans_in_worker=False), as_json=as_json)
        if values.compile:
            from .compile import compile_and_report

            options = run.settings.compile
            _follow_sources([*options.sources, *run.settings.headers], options.include_dirs, run.recorder)
            compile_and_report(run)
    except Failure as failure:
        print_result("failed; waiting for the next save", failure.diagnostics, {}, as_json=as_json)
    return recorder if run is None else run.recorder


def _follow_sources(sources: Sequence[str], include_folders: Sequence[str], recorder: Recorder) -> None:
    """Adds the user's C++ files to the inputs, with the headers beside them and in the include folders."""
    for source in sources:
        recorder.follow(source)
    folders = [os.path.dirname(source) or "." for source in sources]
    folders += [folder for top in include_folders for folder, _, _ in os.walk(top)]
    for folder in dict.fromkeys(folders):
        with suppress(OSError):
            for name in recorder.list_folder(folder, _is_header):
                recorder.follow(os.path.join(folder, name))


def _is_header(name: str) -> bool:
    return name.endswith((".h", ".hpp", ".cuh"))
