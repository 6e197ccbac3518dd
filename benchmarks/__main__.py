"""Runs the benchmarks, and prints their figures as Markdown tables."""

from __future__ import annotations

import argparse
import compileall
import os
import tempfile
from importlib import import_module
from pathlib import Path

from opforge.system.packages import code_folder

from . import beside
from .chart import chart
from .generation import Generation
from .installs import short_name
from .tables import print_comparisons, print_rows
from .workspace import CASES, LARGE

PARTS = ("generation", "compiling", "autograd", "library", "launcher", "backend")
ALL_CASES = [*CASES, LARGE]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    options = parser.add_argument_group("generation")
    options.add_argument("--rounds", type=int, default=7, metavar="N", help="how often each case runs (default: 7)")
    cases_help = f"any of {', '.join(ALL_CASES)} (default: all); '{LARGE}' has ten times the operators"
    options.add_argument("--cases", nargs="+", choices=ALL_CASES, default=ALL_CASES, metavar="CASE", help=cases_help)
    either = options.add_mutually_exclusive_group()
    either.add_argument("--beside", metavar="COMMIT", help="compare the working tree with a commit, not with torchgen")
    either.add_argument("--chart", type=Path, metavar="FILE", help="draw the times beside torchgen's, as SVG")
    arguments = parser.parse_args()

    for part in arguments.parts:
        if part not in PARTS:
            parser.error(f"unknown part: {part}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.beside:
        if set(arguments.parts) - {"generation"}:
            parser.error("--beside compares only generation")
        if short_name(arguments.beside) is None:
            parser.error(f"this repository has no commit '{arguments.beside}'")
        arguments.parts = ["generation"]
    return arguments


def generation_beside_commit(folder: Path, arguments: argparse.Namespace) -> None:
    commit = short_name(arguments.beside)
    assert commit is not None
    comparisons = beside.compare(commit, folder, arguments.cases, arguments.rounds)
    print_comparisons("Generation", commit, comparisons, with_floors=False)


def generation_beside_torchgen(folder: Path, arguments: argparse.Namespace) -> None:
    generation = Generation(folder, arguments.rounds)
    usual_cases = [name for name in arguments.cases if name != LARGE]
    if usual_cases:
        times = generation.beside_torchgen(usual_cases)
        print_comparisons("Generation", "torchgen", times.comparisons(), with_floors=True)
        # The chart is drawn before the folder is removed, which takes minutes on some disks.
        if arguments.chart:
            arguments.chart.write_text(chart(times.bars()), encoding="utf-8")
    if LARGE in arguments.cases:
        print_rows("Ten times the operators, against the usual size", generation.at_ten_times_the_operators())


def main() -> None:
    arguments = parse_arguments()
    # pip compiled torchgen's bytecode, and compiles none for an editable install.
    compileall.compile_dir(code_folder(), quiet=1)
    os.environ.pop("OPFORGE_CACHE", None)
    for part in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            if part != "generation":
                print_rows(part.capitalize(), import_module(f"{__package__}.{part}").measure(folder))
            elif arguments.beside:
                generation_beside_commit(folder, arguments)
            else:
                generation_beside_torchgen(folder, arguments)


if __name__ == "__main__":
    main()
