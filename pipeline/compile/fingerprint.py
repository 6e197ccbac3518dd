"""What a compile depends on besides the generated code, found without compiling, for the key of a cache in CI."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ..base import digest
from ..base.diagnostics import Failure
from ..build.settings import Settings
from ..system.environment import COMPILER_VARIABLES
from ..system.files import read_file
from . import cuda, user_flags
from .include_lines import headers_in
from .toolchain import find_compiler, find_torch

_INCLUDE_FLAG = re.compile(r"^(-I|-isystem|-iquote|-idirafter)")


def compile_fingerprint(settings: Settings) -> Iterator[str]:
    """Yields words that hold no path of the checkout."""
    options = settings.compile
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
    folders = [*settings.header_folders, *filter(os.path.isdir, (_INCLUDE_FLAG.sub("", flag) for flag in flags))]
    folders += filter(None, os.environ.get("CPATH", "").split(os.pathsep))
    names = [*options.sources, *settings.headers, *user_flags.files_named_by(flags)]
    # A backend's YAML may name headers too.
    for backend in settings.backends:
        names += headers_in(read_file(backend), folders)
    seen = set()
    for name in names:
        if os.path.realpath(name) not in seen:
            seen.add(os.path.realpath(name))
            text = read_file(name)
            yield digest.of_bytes(text)
            names += headers_in(text, [os.path.dirname(name), *folders])
