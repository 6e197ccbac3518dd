"""Compares `opforge torchgen` with torchgen on whole inputs: every mode, vendors' YAML, and other torch releases.

    python tests/slow/against_torchgen.py [--work DIR] [--releases DIR] [--vendor DIR ...] [CASE ...]

A case is a mode of the installed torch (per-operator, aggregated, rocm, devices, static, lightweight, selective,
whitelist, update), a release (from 2.9.1 to 2.16.0), or a vendor folder's name. The default is all, at about a minute
each. A case compares the files written, the CMake lists, the C++ interface with nothing skipped, and what each
AOTInductor shim calls. The shim headers that the wheel ships must pass the check, and survive an update unchanged.
A release also compares `--autograd` with its autograd step.

A release is taken from DIR/<release>/, an unpacked wheel. If that is absent, `pip download --no-deps` fetches it, which
may be most of a gigabyte. A vendor folder holds native/native_functions.yaml and native/tags.yaml, as those of
torch-xpu-ops and IPEX do; those in ../shared/data are the default.
With --work, torchgen's output is kept for the next time.
"""

import argparse
import gc
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support import oracle
from support.checkouts import SHIMS
from support.installed_torch import ATEN, TORCH
from support.paths import DATA

RELEASES = ("2.9.1", "2.10.0", "2.11.0", "2.12.1", "2.14.1", "2.15.0", "2.16.0")
NEEDED = ("torchgen/", "torch/version.py", "torch/_native/ops/", f"torch/include/{SHIMS}/")


def unpacked(release, folder):
    if not (folder / "torchgen").is_dir():
        with tempfile.TemporaryDirectory() as download:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", download]
            subprocess.run([*pip, f"torch=={release}"], check=True)
            with zipfile.ZipFile(next(Path(download).glob("*.whl"))) as wheel:
                wheel.extractall(folder, [name for name in wheel.namelist() if name.startswith(NEEDED)])
    return folder


def vendor_source(folder, work):
    """Vendors link PyTorch's frames beside their own YAML."""
    shutil.copytree(folder / "native", work / "native", dirs_exist_ok=True, copy_function=shutil.copyfile)
    shutil.copytree(ATEN / "templates", work / "templates", dirs_exist_ok=True)
    return work


def compare(work, source, flags, package=None, shipped=None):
    theirs, ours = work / "torchgen", work / "opforge"
    if not (theirs / "lists/all.cmake").exists():
        shutil.rmtree(theirs, ignore_errors=True)
        # A wheel's headers are wrapped in a guard when they are installed, so torchgen itself would refuse them.
        oracle.run("torchgen.gen", theirs, source, flags, package)
    shutil.rmtree(ours, ignore_errors=True)
    updates = "--update-aoti-c-shim" in flags
    oracle.run("opforge torchgen", ours, source, flags, package, shipped)
    changed = []
    if shipped:
        for header in sorted(ours.glob("out/aoti/*.h")):
            if header.read_bytes() != (shipped / header.name).read_bytes():
                changed.append(f"the wheel's {header.name} was changed")
            if not updates:
                header.unlink()
    compared, found = oracle.compare_runs(theirs, ours)
    return compared, changed + found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--releases", type=Path)
    parser.add_argument("--vendor", type=Path, action="append")
    options = parser.parse_args()
    vendors = options.vendor or [DATA / name for name in ("torch-xpu-ops", "ipex") if (DATA / name).is_dir()]
    vendors = {folder.resolve().name: folder for folder in vendors}
    known = [*oracle.MODES, *vendors, *RELEASES]
    if unknown := set(options.cases) - set(known):
        parser.error(f"unknown case {min(unknown)}; choose from {', '.join(known)}")
    failed = False
    # The collector would take half the time, walking what the comparison keeps.
    gc.set_threshold(1_000_000, 50, 50)
    with tempfile.TemporaryDirectory() as temporary:
        work = (options.work or Path(temporary)).resolve()
        os.environ["OPFORGE_CACHE"] = str(Path(temporary, "cache"))
        for case in options.cases or known:
            if case in oracle.MODES:
                compared, found = compare(work / case, ATEN, oracle.MODES[case], None, TORCH / "include" / SHIMS)
            elif case in vendors:
                source = vendor_source(vendors[case], work / case / "yaml")
                compared, found = compare(work / case, source, oracle.XPU_BUILD)
            else:
                root = unpacked(case, (options.releases or work / "releases").resolve() / case)
                source, shipped = root / "torchgen/packaged/ATen", root / "torch/include" / SHIMS
                compared, found = compare(work / case, source, [oracle.PER_OPERATOR], root, shipped)
                of_autograd, in_autograd = oracle.compare_autograd(work / case, source, root)
                compared, found = compared + of_autograd, found + in_autograd
            print(f"{case}: {compared} compared, {len(found)} differences", flush=True)
            print("".join(f"  {line[:400]}\n" for line in found[:25]), end="", flush=True)
            failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
