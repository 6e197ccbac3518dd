"""Installs a commit, or the working tree, into a scratch environment, as a user would have it.

An editable install finds its modules through an import hook, which shows in a run of a few hundredths of a second. So
both sides of a comparison are installed here, in the same way.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).resolve().parent.parent


class Install(NamedTuple):
    """One copy of opforge that can be run."""

    #: The folder that holds its `opforge` and its `python`.
    programs: Path
    #: Its source tree, for the `dodo.py`.
    tree: Path


def short_name(commit: str) -> str | None:
    """Returns the abbreviated hash of a commit, or None if the repository has no such commit."""
    command = ["git", "rev-parse", "--quiet", "--verify", "--short", f"{commit}^{{commit}}"]
    return subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True).stdout.strip() or None


def install_commit(commit: str, folder: Path) -> Install:
    tree = folder / "tree"
    tree.mkdir(parents=True)
    subprocess.run(["tar", "-x", "-C", tree], input=_git("archive", commit), check=True)
    return _install(tree, folder / "environment")


def install_working_tree(folder: Path) -> Install:
    """Builds from a copy, since pip leaves a build folder in the tree and would ship its stale files the next time."""
    tree = folder / "tree"
    for name in _git("ls-files", "-z", "--cached", "--others", "--exclude-standard").decode().split("\0"):
        if (REPOSITORY / name).is_file():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, tree / name)
    return _install(tree, folder / "environment")


def _git(*arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], cwd=REPOSITORY, stdout=subprocess.PIPE, check=True).stdout


def _install(tree: Path, environment: Path) -> Install:
    venv.create(environment, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--python", environment]
    subprocess.run([*pip, "install", "--no-deps", "--compile", tree], check=True)
    # The dependencies and torch are borrowed. They come last on the path, so the opforge among them is never found.
    borrowed = [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
    (packages / "borrowed.pth").write_text("\n".join(borrowed) + "\n", encoding="utf-8")
    return Install(environment / "bin", tree)
