"""Fuzzes the parsers, and whole `check` runs. Prints each input that it finds a fault with.

    python tests/slow/fuzz.py [SEED] [ROUNDS]

A round is 20 schemas in three forms, 10 files split and parsed whole, and one `check` of each kind of input.
"""

import os
import random
import sys
import tempfile
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from support import fuzzing
from support.commands import opforge
from support.installed_torch import make_aten


def _split_fault(text):
    split, whole = fuzzing.split_and_whole(text)
    return "" if split == whole else "splitting it differs from parsing it whole"


def _check_fault(text, kind):
    path = Path("aten/native/native_functions.yaml")
    path.write_text(text, encoding="utf-8")
    result = opforge("check", f"--{kind}", "aten" if kind == "aten" else path, "--cache", "cache", "--json")
    return "" if all(found["path"] for found in result.json["diagnostics"]) else f"no place: {result.err}"


def _trials(rng):
    for text in (fuzzing.schema(rng) for _ in range(20)):
        for form in (text, fuzzing.respaced(rng, text), fuzzing.damaged(rng, text)):
            yield fuzzing.runtime_disagreement, form
    yield from ((_split_fault, fuzzing.damaged_list(rng)) for _ in range(10))
    yield from ((_check_fault, fuzzing.damaged_input(rng, kind), kind) for kind in ("aten", "ops", "backend"))


def main(seed=0, rounds=1000):
    rng, faults = random.Random(seed), 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make_aten(Path("aten"), "")
        for _ in range(rounds):
            for judge, *arguments in _trials(rng):
                try:
                    fault = judge(*arguments)
                except Exception:
                    fault = traceback.format_exc(limit=-3)
                if fault:
                    faults += 1
                    print(arguments, fault, sep="\n", flush=True)
    print(f"{rounds} rounds, {faults} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
