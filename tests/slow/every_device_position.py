"""Checks the device guard and the device check with the device in each argument that can carry one.

It builds a backend and a library on the two-device example, once in one Register file and once in lean shards. The
test suite builds the shards, with a seeded choice of the first argument's type.
"""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support import device_sweep


def main():
    has_faults = False
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("OPFORGE_CACHE", cache)
        for shards in (1, 2):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                calls, faults = device_sweep.sweep(device_sweep.TENSOR_TYPES, shards)
            for fault in faults:
                print(f"WRONG: {fault}")
            print(f"--shards {shards}: {calls} calls, {len(faults)} faults", flush=True)
            has_faults = has_faults or bool(faults)
    sys.exit(has_faults)


if __name__ == "__main__":
    main()
