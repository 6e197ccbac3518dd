"""Compiling generated C++ against the installed torch, without `opforge compile`."""

from support.commands import run
from support.files import write
from support.installed_torch import TORCH

WARNINGS_AS_ERRORS = ("-Wall", "-Werror")
LINK_TO_TORCH = (f"-L{TORCH / 'lib'}", "-ltorch_cpu", "-lc10", "-Wl,--no-undefined")


def compile_cpp(compiler, *arguments, cwd=None):
    """Runs the compiler with torch's headers, as C++20. It must succeed."""
    result = run(compiler, "-std=c++20", "-isystem", TORCH / "include", *arguments, cwd=cwd)
    assert result.status == 0, result.err[:4000]


def include_all(path, sources):
    """Writes one file that includes all the sources, because most of a compile's time goes to torch's headers."""
    return write(path, "".join(f'#include "{source}"\n' for source in sources))
