"""Compares every derived variant with CPU's, over mixed dtypes and layouts.

It builds two backends for the starter device: one lists every functional operator, and one every out operator. The test
suite runs a seeded part of this.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support import variant_sweep
from support.torchgen_groups import groups


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--way", choices=variant_sweep.WAYS, action="append", help="the kind of kernel to list")
    parser.add_argument("--seed", type=int, default=1, help="derived_rules.py measures with 0 (default: 1)")
    parser.add_argument("--folder", type=Path, help="build here, and keep the result")
    options = parser.parse_args()
    listed = [group for group in groups() if variant_sweep.can_be_listed(group)]
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)).absolute()
        ways = options.way or variant_sweep.WAYS
        reports = {way: variant_sweep.sweep(folder, way, listed, options.seed, with_opinfo=True) for way in ways}
    print(json.dumps(reports, indent=1))
    return any(report["findings"] for report in reports.values())


if __name__ == "__main__":
    sys.exit(main())
