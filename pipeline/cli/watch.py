"""opforge watch"""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing, suppress

from ..base.diagnostics import Failure
from ..build.run import Build
from ..build.settings import Settings
from ..store.record import Record
from ..system.watcher import Saves, state_of
from .configuration import config_candidates
from .parser import Parser
from .report import conclude, print_summary, show_progress


def run(arguments: Sequence[str]) -> int:
    parser = Parser("watch", "inputs", "run", "check", "compile")
    parser.add_argument("--compile", action="store_true", help="also build the library after each save")
    values = parser.read(arguments)
    settings = parser.settings(values)
    print("opforge: watching the inputs; Ctrl-C stops", file=sys.stderr, flush=True)
    records: dict[str, Record] = {}
    with closing(Saves()) as saves, suppress(KeyboardInterrupt):
        while True:
            paths = _watched(settings, values.compile)
            # Taken before the run, so that a save during it starts another.
            before = state_of(paths)
            used = _run_once(parser, values, settings, records)
            if used == settings:
                # The run's own objects are all young, and the old ones are not worth a pass.
                gc.collect(0)
                saves.wait(paths, before)
            settings = used
    return 0


def _run_once(parser: Parser, values: Namespace, settings: Settings, records: dict[str, Record]) -> Settings:
    """If the configuration has changed, runs nothing and returns the new settings: they have other files to watch."""
    try:
        if (current := parser.settings(values)) != settings:
            return current
        build = Build(settings, show_progress)
        build.at_hand = records
        print_summary(build.generate(), settings.json)
        if values.compile:
            from ..compile.run import compile_library

            compile_library(build)
        # After a run with nothing to do, this loads now what the first save would have to wait for.
        index = build.index()
        index.load(index.plan)
        records.clear()
        records.update(index.records)
    except Failure as failure:
        conclude("failed; waiting for the next save", failure.diagnostics, settings.json)
    return settings


def _watched(settings: Settings, compiles: bool) -> list[str]:
    paths = [*config_candidates(), *settings.ops, *settings.backends, *settings.impl, *settings.extra_inputs]
    if settings.aten not in ("", "torch"):
        paths += [os.path.join(settings.aten, "native", name) for name in ("native_functions.yaml", "tags.yaml")]
        paths += [os.path.join(settings.aten, "templates"), os.path.join(settings.aten, "../../../version.txt")]
    paths += filter(None, [settings.templates])
    for source in settings.sources if compiles else ():
        with suppress(OSError):
            folder = os.path.dirname(source)
            paths += [os.path.join(folder, name) for name in os.listdir(folder or ".") if name.endswith((".h", ".hpp"))]
        paths.append(source)
    return paths
