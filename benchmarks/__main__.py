"""Runs the benchmarks and prints each figure with its floor.

python -m benchmarks [generation] [compiling] [backend] [--chart FILE]
"""

from __future__ import annotations

import argparse
import compileall
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from opforge.build.identity import package_folders

from .chart import chart
from .generation import Row

PARTS = ("generation", "compiling", "backend")


def line(row: Row) -> str:
    has_floor = row.at_most or row.floor > 1
    floor = f"{'at most' if row.at_most else 'at least'} {row.floor:g}x" if has_floor else ""
    ratio = f"{row.ratio:.{0 if row.ratio >= 30 else 1 if row.ratio >= 3 else 2}f}x"
    return f"| {row.case} | {row.measured} | {ratio} | {floor}{'' if row.met or not has_floor else ': **short**'} |"


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the generation times as SVG")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    # pip compiled torchgen's bytecode, and compiles none for an editable install.
    for folder in package_folders():
        compileall.compile_dir(folder, quiet=1)
    os.environ.pop("OPFORGE_CACHE", None)
    for part in arguments.parts or PARTS:
        print(f"\n| {part.capitalize()} | Measured | Ratio | Floor |\n|---|---|---|---|", flush=True)
        rows = []
        with tempfile.TemporaryDirectory() as folder:
            for row in import_module(f"{__package__}.{part}").measure(Path(folder)):
                rows.append(row)
                print(line(row), flush=True)
            # Before the folder is removed, which takes minutes on some disks.
            if part == "generation" and arguments.chart:
                times = [(row.case.replace("`", ""), float(row.measured.split()[0])) for row in rows if not row.at_most]
                arguments.chart.write_text(chart(times), encoding="utf-8")
    return 0


sys.exit(main())
