"""The CUDA toolkit: where it is, and how nvcc compiles a `.cu` file."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, UsageError, fail
from ..base.digest import Digest
from .toolchain import Compiler, Torch, digest_of_words, run_tool

#: torch builds its own CUDA sources, and those of extensions, with these. Its half types bring their own operators.
_TORCH_FLAGS = (
    "--expt-relaxed-constexpr",
    "-D__CUDA_NO_HALF_OPERATORS__",
    "-D__CUDA_NO_HALF_CONVERSIONS__",
    "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
    "-D__CUDA_NO_HALF2_OPERATORS__",
)
#: The names that TORCH_CUDA_ARCH_LIST takes besides numbers, with what each stands for in torch.
_NAMED_ARCHITECTURES = {
    "Maxwell": "5.0 5.2+PTX",
    "Pascal": "6.0 6.1+PTX",
    "Volta": "7.0+PTX",
    "Turing": "7.5+PTX",
    "Ampere": "8.0 8.6+PTX",
    "Ampere+Tegra": "8.7",
    "Ada": "8.9+PTX",
    "Hopper": "9.0+PTX",
    "Blackwell": "10.0 10.3 12.0 12.1+PTX",
    "Blackwell+Tegra": "11.0",
}
_ARCHITECTURE = re.compile(r"(?P<major>\d+)\.(?P<minor>\d[af]?)(?P<ptx>\+PTX)?")


class Nvcc(NamedTuple):
    """An installed nvcc."""

    program: str
    identity: Digest


def is_cuda_source(path: Path) -> bool:
    return path.suffix == ".cu"


def cuda_home() -> Path:
    """Returns the toolkit that CUDA_HOME names, or else that of the nvcc on PATH, or else the usual one."""
    if os.environ.get("CUDA_HOME"):
        return Path(os.environ["CUDA_HOME"]).absolute()
    nvcc = shutil.which("nvcc")
    if nvcc is not None and (Path(nvcc).resolve().parents[1] / "include/cuda_runtime.h").exists():
        return Path(nvcc).resolve().parents[1]
    return Path("/usr/local/cuda")


def header_folders(torch: Torch) -> dict[str, Path]:
    """Returns the toolkit's headers, and then those of NVIDIA's wheels. A small toolkit lacks cuBLAS's, for example."""
    wheels = sorted(torch.root.parent.glob("nvidia/*/include"))
    return {"cuda": cuda_home() / "include"} | {f"nvidia-{folder.parent.name}": folder for folder in wheels}


def find_nvcc() -> Nvcc:
    program = cuda_home() / "bin" / "nvcc"
    if not program.is_file():
        raise fail(
            f"a .cu file needs nvcc, and there is no {program}", fix="install the CUDA toolkit, or set CUDA_HOME"
        )
    return Nvcc(str(program), digest_of_words(run_tool([str(program), "--version"]).stdout))


def nvcc_flags(compiler: Compiler, cpp_flags: Sequence[str]) -> Iterator[str]:
    """Yields the flags that compile as `cpp_flags` do, for the architectures in TORCH_CUDA_ARCH_LIST."""
    yield from ("-ccbin", compiler.command[0], *_TORCH_FLAGS)
    for flag in cpp_flags:
        yield f"-Xcompiler={flag}" if flag.startswith("-f") else flag
    if not compiler.is_clang:
        yield "-Xcompiler=-fno-canonical-system-headers"
    listing = os.environ.get("TORCH_CUDA_ARCH_LIST", "")
    yield from sorted(set(_architecture_flags(_installed_architectures() if listing in ("", "native") else listing)))


def link_flags() -> list[str]:
    """Returns the flags that link the CUDA runtime, and let the loader find it."""
    folder = str(cuda_home() / "lib64" if (cuda_home() / "lib64").is_dir() else cuda_home() / "lib")
    return ["-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder, "-lcudart"]


def _installed_architectures() -> str:
    """Returns those of this machine's GPUs. If it has none, nvcc's default applies."""
    if shutil.which("nvidia-smi") is None:
        return ""
    result = run_tool(["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"])
    return result.stdout if result.returncode == 0 else ""


def _architecture_flags(listing: str) -> Iterator[str]:
    for word in listing.replace(";", " ").split():
        if word in _NAMED_ARCHITECTURES:
            yield from _architecture_flags(_NAMED_ARCHITECTURES[word])
            continue
        match = _ARCHITECTURE.fullmatch(word)
        if match is None:
            fix = 'write a list such as "8.0;9.0+PTX"'
            raise UsageError(Diagnostic(f"TORCH_CUDA_ARCH_LIST has the unknown architecture '{word}'", fix=fix))
        number = match["major"] + match["minor"]
        yield f"-gencode=arch=compute_{number},code=sm_{number}"
        if match["ptx"]:
            yield f"-gencode=arch=compute_{number},code=compute_{number}"
