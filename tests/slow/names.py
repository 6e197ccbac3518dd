"""Checks that every name which `opforge check` accepts compiles, or with --update lists the names that are taken.

The candidates are the macros and the global names that the compilers see in torch's headers, and the words in our own
templates. The test suite tries the last, and a seeded few of the others.
"""

import argparse
import contextlib
import os
import sys
import tempfile
import textwrap
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support import name_sweep, taken_names
from support.paths import ROOT

from opforge.model.names import CPP_KEYWORDS

NAMES_PER_COMPILE = 1500


def update():
    for kind, names in taken_names.all_lists().items():
        text = textwrap.fill(" ".join(sorted(names - CPP_KEYWORDS)), width=120, break_long_words=False)
        (ROOT / f"pipeline/profiles/names/{kind}.txt").write_text(text + "\n", encoding="ascii")
        print(f"{kind}: {len(names)}")


def sweep(places):
    lists = taken_names.all_lists()
    names = sorted(name_sweep.template_identifiers().union(lists["macros"], lists["function_macros"], lists["globals"]))
    for place in places:
        accepted = 0
        for start in range(0, len(names), NAMES_PER_COMPILE):
            some = name_sweep.accepted(place, names[start : start + NAMES_PER_COMPILE])
            if some:
                name_sweep.compile_generated(name_sweep.entries_for(place, some))
            accepted += len(some)
        print(f"{place}: {accepted} of {len(names)} names are accepted, and compile", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="rewrite pipeline/profiles/names/; needs g++ and clang++")
    parser.add_argument("--place", choices=name_sweep.ENTRIES, help="try the names only in this place")
    arguments = parser.parse_args()
    if arguments.update:
        update()
        return
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["OPFORGE_CACHE"] = "cache"
        sweep([arguments.place] if arguments.place else name_sweep.ENTRIES)


if __name__ == "__main__":
    main()
