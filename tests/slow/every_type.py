"""Sends every type that `check` accepts through plain and lean generated code, under AddressSanitizer.

Each type goes as an argument, as a default and as a result, in calls from C++, through a boxed fallback, and boxed.
The test suite tries the lists of strings, and a seeded few of the others.
"""

import argparse
import contextlib
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support import type_sweep


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depth", type=int, default=2, choices=range(5), help="how deep lists nest (default: 2)")
    parser.add_argument("--folder", help="build here, and keep the result")
    parser.add_argument("--jobs", type=int, default=1, help="compilers to run at once")
    arguments = parser.parse_args()
    cases = type_sweep.accepted_cases(arguments.depth)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(arguments.folder or scratch)
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.chdir(folder):
            os.environ["OPFORGE_CACHE"] = "cache"
            outcome = type_sweep.sweep(cases, arguments.jobs)
    for line in outcome.torch_limits:
        print(f"as by hand: {line}")
    for line in outcome.faults:
        print(f"WRONG: {line}")
    print(f"{len(cases.arguments)} argument types, {len(cases.results)} result types, {len(cases.defaults)} defaults")
    print(f"{outcome.calls} calls, {len(outcome.faults)} faults")
    sys.exit(bool(outcome.faults))


if __name__ == "__main__":
    main()
