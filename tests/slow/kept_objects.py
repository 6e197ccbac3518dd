"""Edits ATen's YAML at random, and compares each object that the launcher keeps with a true recompile."""

import argparse
import contextlib
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support import keep_sweep


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--compiler", default="g++")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["OPFORGE_CACHE"] = "cache"
        print(dict(keep_sweep.sweep(options.seed, options.edits, options.compiler)))


if __name__ == "__main__":
    main()
