"""A project whose library is built twice: by `opforge compile`, and by the plain compiler as the oracle.

It has no operators, so a build takes a fraction of a second. Its sources define `extern "C" int answer()`.
"""

import ctypes
import os
import shlex
import shutil
import tempfile
from pathlib import Path

from support.commands import opforge, run
from support.files import write
from support.installed_torch import TORCH

TORCH_FLAGS = ("-isystem", TORCH / "include", "-isystem", TORCH / "include/torch/csrc/api/include")


def answering(expression, *headers):
    """Returns a source that includes the headers, and whose `answer` is the expression."""
    return (
        "".join(f"#include {header}\n" for header in headers) + f'extern "C" int answer() {{ return {expression}; }}\n'
    )


def answer_of(library):
    # The loader would hand back the library that it already has under this name.
    with tempfile.NamedTemporaryFile(dir=Path(library).parent, suffix=".so") as copy:
        shutil.copy(library, copy.name)
        loaded = ctypes.CDLL(copy.name)
        answer = loaded.answer()
        ctypes.CDLL(None).dlclose(ctypes.c_void_p(loaded._handle))
    return answer


def compile_sources(*arguments):
    """Runs `opforge compile` in the current folder, and returns its result."""
    write(Path("ops.yaml"), "[]\n")
    return opforge("compile", "--ops", "ops.yaml", "--library", "ours.so", "--json", "--sources", *arguments)


def build(*arguments):
    """Returns the JSON report of a build that must succeed."""
    result = compile_sources(*arguments)
    assert result.status == 0, result.err
    return result.json


def plain_answer(*sources):
    """Returns the answer of the plain compiler's library, or None if it does not build."""
    compiler, flags = (
        shlex.split(os.environ.get(name, default)) for name, default in (("CXX", "g++"), ("CXXFLAGS", ""))
    )
    result = run(*compiler, "-std=c++20", "-O2", "-fPIC", *TORCH_FLAGS, *flags, "-shared", *sources, "-o", "plain.so")
    return answer_of("plain.so") if result.status == 0 else None


def agreed_answer(*sources):
    """Builds both ways, and returns the answer, which must be the same. It is None if neither builds."""
    result = compile_sources(*sources)
    ours = answer_of("ours.so") if result.status == 0 else None
    assert ours == plain_answer(*sources), result.err
    return ours
