"""Runs every form of mutation and aliasing, with every kind of kernel, against torch.library.custom_op and ATen.

The test suite runs a seeded part of this. Set CXXFLAGS=-O0 to spend less time on --opforge-compile.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support import mutation_forms, mutation_sweep


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=("library", "backend"), default="library")
    parser.add_argument("--opforge-compile", action="store_true", help="build with `opforge compile`")
    parser.add_argument("--compiled", type=int, help="run only this many cases under torch.compile")
    parser.add_argument("--with-inductor", type=int, default=6, help="run this many of them with Inductor too")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="build here, and keep the result")
    options = parser.parse_args()

    operators = mutation_forms.operators_of(options.target)
    build = mutation_sweep.build_with_opforge if options.opforge_compile else mutation_sweep.build_plain
    with tempfile.TemporaryDirectory() as temporary:
        library = build(operators, options.target, (options.folder or Path(temporary)).absolute())
        sizes = {"compiled": options.compiled, "with_inductor": options.with_inductor, "seed": options.seed}
        report = mutation_sweep.check(library, operators, options.target, **sizes)
    print(json.dumps(report, indent=1))
    return 1 if report["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
