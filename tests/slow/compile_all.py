"""Checks that the generated sources of ATen compile against the wheel's headers.

    python tests/slow/compile_all.py                       every source of a CPU build
    python tests/slow/compile_all.py --unbuilt             without those that opinfo.py and functionalize.py build
    python tests/slow/compile_all.py --mode static --only 'Operators_0|RegisterCPU_1'
    pip install --no-deps --target build/nvidia nvidia-cublas nvidia-cusparse nvidia-cusolver
    python tests/slow/compile_all.py --cuda build/nvidia/nvidia/cu13/include     the CUDA keys; needs nvcc

VmapGeneratedPlumbing.h is checked with every template instantiated. functorch's headers need nlohmann/json.hpp, which
the wheel lacks (Debian: nlohmann-json3-dev). Nor has it ATen/native/ufunc/add.h, so there is a stand-in here.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from support.installed_torch import ATEN, TORCH
from support.samples import OPINFO_KEYS

HERE = Path(__file__).resolve().parent
INCLUDE = TORCH / "include"
#: The flags of `opforge torchgen`. The first mode is `opforge generate`.
MODES = {
    "fine": None,
    "per-operator": ["--per-operator-headers"],
    "aggregated": [],
    "static": ["--per-operator-headers", "--static-dispatch-backend", "CPU", "QuantizedCPU"],
    "static-aggregated": ["--static-dispatch-backend", "CPU"],
}
#: The sources that opinfo.py and functionalize.py build.
BUILT_KEYS = OPINFO_KEYS.replace(",", "|")
BUILT = re.compile(rf"Register({BUILT_KEYS}|Functionalization)(_\d+)?\.cpp|CompositeViewCopyKernels\.cpp")
#: Only what each of these files includes anyway, so that it hides no missing #include.
PRELUDES = {
    r"Register(?!Schema|BackendSelect)": "#include <ATen/core/Tensor.h>\n#include <torch/library.h>\n",
    r"Operators": "#include <ATen/Tensor.h>\n#include <ATen/core/dispatch/Dispatcher.h>\n",
}


def generate(mode, out):
    command = ["generate", "--aten", "torch", "--aoti", "--out", out]
    if MODES[mode] is not None:
        command = ["torchgen", "-s", ATEN, "-d", out / "ATen", *MODES[mode]]
        command += ["--aoti-install-dir", out / "aoti", "--update-aoti-c-shim"]
    subprocess.run([sys.executable, "-m", "opforge", *command], check=True, stdout=sys.stderr)


def vmap_source(out):
    header = (out / "ATen/VmapGeneratedPlumbing.h").read_text()
    lines = "".join(f"INSTANTIATE({name})\n" for name in re.findall(r"(\w+)_generated_plumbing\(", header))
    source = out / "vmap_plumbing.cpp"
    source.write_text(f"#include <vmap_rules.h>\n\n{lines}")
    return source


def sources_to_check(options, out):
    found = [path for path in out.rglob("*") if path.suffix in (".cpp", ".cu") and ".opforge" not in path.parts]
    for path in sorted({*found, vmap_source(out)}):
        wanted = ("cuda" in path.name.lower()) == bool(options.cuda) and re.search(options.only, path.name)
        if wanted and not (options.unbuilt and BUILT.fullmatch(path.name)):
            yield path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("build/compile_all"))
    parser.add_argument("--mode", choices=MODES, default="fine")
    parser.add_argument("--only", default="", metavar="REGEX", help="the file names to check")
    parser.add_argument("--unbuilt", action="store_true")
    parser.add_argument("--cuda", type=Path, metavar="DIR", help="the headers of cuBLAS, cuSPARSE and cuSOLVER")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    out = options.out.resolve() / options.mode
    generate(options.mode, out)
    sources = list(sources_to_check(options, out))

    flags = ["-std=c++20", "-DCPU_CAPABILITY=DEFAULT", f"-I{out}", f"-I{HERE / 'include'}", "-isystem", INCLUDE]
    if "aggregated" not in options.mode:
        flags.append("-DAT_PER_OPERATOR_HEADERS")
    if options.cuda:
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
        flags += ["-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE", "-isystem", toolkit / "include", "-isystem", options.cuda]
    compiler = [os.environ.get("CXX", "c++"), *flags, "-Wall", "-Wextra", "-Wno-unused-parameter"]
    preludes = {}
    for number, (pattern, text) in enumerate(PRELUDES.items()):
        users = [source for source in sources if re.match(pattern, source.name)]
        if len(users) > 2:
            header = out / (f"prelude{number}_cuda.h" if options.cuda else f"prelude{number}.h")
            header.write_text(text)
            subprocess.run([*compiler, "-xc++-header", header, "-o", f"{header}.gch"], check=True)
            preludes |= dict.fromkeys(users, ("-include", header))

    def check(source):
        command = [*compiler, *preludes.get(source, ()), "-fsyntax-only", source]
        if source.suffix == ".cu":
            nvcc = shutil.which("nvcc") or toolkit / "bin/nvcc"
            command = [nvcc, *flags, "--expt-relaxed-constexpr", "--extended-lambda", "--ptx", source, "-o", os.devnull]
        done = subprocess.run(command, capture_output=True, text=True)
        print(f"{'FAILED' if done.returncode else 'ok'} {source.name}\n{done.stderr[:3000]}", end="", flush=True)
        return bool(done.returncode)

    with ThreadPoolExecutor(options.jobs) as pool:
        failed = sum(pool.map(check, sources))
    print(f"{len(sources)} files, {failed} failed")
    return bool(failed or not sources)


if __name__ == "__main__":
    sys.exit(main())
