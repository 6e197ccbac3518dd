"""`opforge init` writes a starter project: a copy of a folder under templates/init, with the user's name in it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from keyword import iskeyword
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, Failure, Place, UsageError, fail, nearest
from ..base.wording import counted
from ..model.names import CPP_KEYWORDS
from ..model.reserved_names import against_namespace
from ..system.packages import templates_folder
from .parser import Parser
from .report import print_result
from .requirements import with_requirements


class _Starter(NamedTuple):
    """One kind of project that `opforge init` can write."""

    #: The paths to copy. They are listed so that a build inside the starter's folder never reaches a new project.
    files: tuple[str, ...]
    #: The script that tries the project once it is compiled.
    script: str
    #: The regular expression that the project's name must match.
    name_pattern: str


#: Each starter, by the name of its folder.
_STARTERS = {
    "backend": _Starter(
        files=(
            "backend.yaml",
            "csrc/autocast.cpp",
            "csrc/kernels.cpp",
            "csrc/memory.cpp",
            "csrc/runtime.cpp",
            "csrc/toy.h",
            "derivatives.yaml",
            "opforge.toml",
            "torch_toy.py",
            "train.py",
            "README.md",
        ),
        script="train.py",
        # torch reads a device's name as letters and underscores, up to the colon before its index.
        name_pattern="[a-z][a-z_]*",
    ),
    "ops": _Starter(
        files=(
            "CMakeLists.txt",
            "README.md",
            "check.py",
            "derivatives.yaml",
            "kernels.cpp",
            "kernels.cu",
            "opforge.toml",
            "ops.yaml",
            "pyproject.toml",
            "src/toy/__init__.py",
            "src/toy/py.typed",
            "tests/test_operators.py",
        ),
        script="check.py",
        name_pattern="[a-z][a-z0-9_]*",
    ),
}
#: With `--stable-abi`, these files of a library come from the folder `stable_ops`, and it has no formulas.
_STABLE_FILES = ("kernels.cpp", "kernels.cu", "opforge.toml", "ops.yaml", "src/toy/__init__.py")
#: The name that the starters are written with. The user's name replaces it, in paths and in text.
_DEFAULT_NAME = "toy"
#: torch's own namespaces and devices, and the names that the starters use beside the project's.
_RESERVED_NAMES = frozenset(
    """at aten c10 opforge prim std torch cpu cuda fpga hip hpu ideep ipu lazy maia meta mkldnn mps mtia opencl opengl
    privateuseone ve vulkan xla xpu device host upload allocator current native""".split()  # noqa: SIM905
)
_GITIGNORE = "/build/\n/cache/\n__pycache__/\n"
#: A folder that was just cloned may have these files already, and the project works without ours.
_OPTIONAL_FILES = ("README.md", ".gitignore")


def main(arguments: Sequence[str]) -> int:
    parser = Parser("init")
    parser.add_argument("kind", metavar="backend|ops", help="a device, or a library of custom operators")
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="where to put it (default: here)")
    parser.add_argument(
        "--name", default=_DEFAULT_NAME, help=f"the device's or the library's name (default: {_DEFAULT_NAME})"
    )
    parser.add_argument("--stable-abi", action="store_true", help="a library that serves several torch releases")
    values = parser.read(arguments)
    if values.kind not in _STARTERS:
        fix = nearest(values.kind, _STARTERS, "write 'backend' or 'ops'")
        raise UsageError(Diagnostic(f"unknown kind of project '{values.kind}'", None, fix))
    if values.stable_abi and values.kind != "ops":
        raise UsageError(Diagnostic("--stable-abi is for libraries alone", None, "remove it"))
    starter = _STARTERS[values.kind]
    _check_name(values.name, starter.name_pattern)

    files = _place_in(values.folder, _project_files(values.kind, values.name, stable_abi=values.stable_abi))
    _write_all_or_none(files)

    summary = f"{counted(len(files), 'file')} written to {os.path.abspath(values.folder)}."
    next_steps = f"There, run:\n  opforge compile\n  python {starter.script}"
    print_result(f"{summary} {next_steps}", [], {}, as_json=False)
    return 0


def _check_name(name: str, pattern: str) -> None:
    is_reserved = iskeyword(name) or name in CPP_KEYWORDS or name in _RESERVED_NAMES or against_namespace(name)
    if is_reserved or not re.fullmatch(pattern, name):
        fix = f"choose a name that matches {pattern}, and that torch, Python and C++ do not use"
        raise UsageError(Diagnostic(f"'{name}' cannot be the project's name", None, fix))


def _project_files(kind: str, name: str, *, stable_abi: bool) -> dict[str, str]:
    """Returns the text of each file of a new project, by its path within the project."""
    files = {}
    for path in _STARTERS[kind].files:
        if stable_abi and path == "derivatives.yaml":
            continue
        folder = "stable_ops" if stable_abi and path in _STABLE_FILES else kind
        with open(os.path.join(templates_folder(), "init", folder, path), encoding="utf-8") as file:
            files[path.replace(_DEFAULT_NAME, name)] = file.read().replace(_DEFAULT_NAME, name)
    if "pyproject.toml" in files:
        files["pyproject.toml"] = with_requirements(files["pyproject.toml"], stable_abi=stable_abi)
    files[".gitignore"] = _GITIGNORE
    return files


def _place_in(folder: str, project_files: dict[str, str]) -> dict[str, str]:
    """Returns the text to write at each path under `folder`. Fails if a file that the project needs exists there."""
    files = {}
    clashes = []
    for relative_path, text in project_files.items():
        path = os.path.normpath(os.path.join(folder, relative_path))
        if not os.path.lexists(path):
            files[path] = text
        elif relative_path not in _OPTIONAL_FILES:
            clashes.append(Diagnostic(f"'{path}' exists already", None, "nothing was written; give an empty folder"))
    if clashes:
        raise Failure(*clashes)
    return files


def _write_all_or_none(files: dict[str, str]) -> None:
    created = []
    try:
        for path, text in files.items():
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            with open(path, "x", encoding="utf-8", newline="\n") as file:
                created.append(path)
                file.write(text)
    except OSError as error:
        for created_path in created:
            with suppress(OSError):
                os.unlink(created_path)
        raise fail(f"cannot write here: {error.strerror}", Place(str(error.filename or path))) from None
