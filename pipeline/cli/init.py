"""opforge init"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from keyword import iskeyword

from ..base.diagnostics import Diagnostic, Failure, Place, UsageError, fail, nearest
from ..build.identity import package_folders
from ..model.names import CPP_KEYWORDS
from .parser import Parser
from .report import conclude, counted

#: Each kind of project, with the script that tries it.
_KINDS = {"backend": "train.py", "ops": "check.py"}
#: The name that the starters are written with.
_NAME = "toy"
# torch's own devices and namespaces, and the names that the starters use beside their own.
_TAKEN = frozenset(
    """at aten c10 opforge prim std torch cpu cuda fpga hip hpu ideep ipu lazy maia meta mkldnn mps mtia opencl opengl
    privateuseone ve vulkan xla xpu device host upload allocator current native""".split()  # noqa: SIM905
)


def _files(folder: str, prefix: str = "") -> Iterator[tuple[str, str]]:
    for item in sorted(os.scandir(folder), key=lambda item: item.name):
        if item.is_dir() and item.name != "__pycache__":
            yield from _files(item.path, f"{prefix}{item.name}/")
        elif item.is_file():
            with open(item.path, encoding="utf-8") as file:
                yield prefix + item.name, file.read()


def _write(files: dict[str, str]) -> None:
    """All of them or none."""
    written = []
    try:
        for path, text in files.items():
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            with open(path, "x", encoding="utf-8") as file:
                written.append(path)
                file.write(text)
    except OSError as error:
        for path in written:
            with suppress(OSError):
                os.unlink(path)
        raise fail(f"cannot write here: {error.strerror}", Place(str(error.filename or path))) from None


def run(arguments: Sequence[str]) -> int:
    parser = Parser("init")
    parser.add_argument("kind", metavar="backend|ops", help="a device, or a library of custom operators")
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="where to put it (default: here)")
    parser.add_argument("--name", default=_NAME, help=f"the device's or the library's name (default: {_NAME})")
    values = parser.read(arguments)
    name = values.name
    if values.kind not in _KINDS:
        fix = nearest(values.kind, _KINDS, "write 'backend' or 'ops'")
        raise UsageError(Diagnostic(f"unknown kind of project '{values.kind}'", None, fix))
    # torch reads a device's name as letters and underscores, up to the colon before its index.
    letters = "[a-z][a-z_]*" if values.kind == "backend" else "[a-z][a-z0-9_]*"
    if not re.fullmatch(letters, name) or iskeyword(name) or name in CPP_KEYWORDS or name in _TAKEN:
        fix = f"choose a name that matches {letters}, and that torch, Python and C++ do not use"
        raise UsageError(Diagnostic(f"'{name}' cannot be the project's name", None, fix))
    files = {
        os.path.normpath(os.path.join(values.folder, path.replace(_NAME, name))): text.replace(_NAME, name)
        for path, text in _files(os.path.join(package_folders()[1], "init", values.kind))
    }
    # A folder that was just cloned may have these, and the project works without ours.
    for path, text in (("README.md", ""), (".gitignore", "/build/\n/cache/\n__pycache__/\n")):
        path = os.path.normpath(os.path.join(values.folder, path))
        text = files.pop(path, text)
        if not os.path.lexists(path):
            files[path] = text
    if taken := [path for path in files if os.path.lexists(path)]:
        fix = "nothing was written; give an empty folder"
        raise Failure(*[Diagnostic(f"'{path}' exists already", None, fix) for path in taken])
    _write(files)
    steps = f"There, run:\n  opforge compile\n  python {_KINDS[values.kind]}"
    conclude(f"{counted(len(files), 'file')} written to {os.path.abspath(values.folder)}. {steps}", [], False)
    return 0
