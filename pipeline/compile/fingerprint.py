"""What a compile depends on besides the generated code, found without compiling, for the key of a cache in CI."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..base import digest
from ..base.diagnostics import Failure
from ..build.settings import CompileOptions
from ..system.environment import COMPILER_VARIABLES
from ..system.files import read_file
from . import cuda, user_flags
from .toolchain import find_compiler, find_torch

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*[<"]([^>"\n]+)')
_INCLUDE_FLAG = re.compile(r"^(-I|-isystem|-iquote|-idirafter)")


def compile_fingerprint(options: CompileOptions, other_texts: Iterable[bytes]) -> Iterator[str]:
    """Yields words that hold no path of the checkout. `other_texts`, such as a backend's YAML, may name headers."""
    # Where nothing can be compiled, the cache holds only records.
    with suppress(Failure):
        yield find_torch().version
        yield find_compiler().identity
        if any(name.endswith(".cu") for name in options.sources):
            yield cuda.find_nvcc().identity
    for variable in ("CXXFLAGS", "CUDAFLAGS", "TORCH_CUDA_ARCH_LIST", *COMPILER_VARIABLES):
        yield os.environ.get(variable, "").replace(os.getcwd(), ".")

    given = [*user_flags.flags_from_environment("CXXFLAGS"), *user_flags.flags_from_environment("CUDAFLAGS")]
    flags = list(user_flags.with_response_files(given))
    folders = [*options.include_dirs, *filter(os.path.isdir, (_INCLUDE_FLAG.sub("", flag) for flag in flags))]
    folders += filter(None, os.environ.get("CPATH", "").split(os.pathsep))
    names = [*options.sources, *user_flags.files_named_by(flags)]
    for text in other_texts:
        names += _headers_in(text, folders)
    seen = set()
    for name in names:
        if os.path.realpath(name) not in seen:
            seen.add(os.path.realpath(name))
            text = read_file(name)
            yield digest.of_bytes(text)
            names += _headers_in(text, [os.path.dirname(name), *folders])


def _headers_in(text: bytes, folders: list[str]) -> list[str]:
    """Returns every file that an `#include` may mean, whichever `#if` it stands under."""
    candidates = [os.path.join(folder, os.fsdecode(name)) for name in _INCLUDE.findall(text) for folder in folders]
    return list(filter(os.path.isfile, candidates))
