"""Which torch is installed, and which release's rules apply. torch itself is never imported: that takes seconds."""

from __future__ import annotations

import os
import re
import sys

from ..base.diagnostics import Diagnostic
from ..base.diagnostics import Place
from ..base.diagnostics import Problems
from ..base.diagnostics import UsageError
from ..base.diagnostics import fail

_VERSION = re.compile(r"(\d{1,4})\.(\d{1,4})(?!\d)")


def installed(package: str) -> str:
    """The folder of an installed package, or ''."""
    for finder in sys.meta_path:
        if (spec := finder.find_spec(package, None)) and spec.origin and spec.submodule_search_locations:
            return os.path.dirname(spec.origin)
    return ""


def installed_aten() -> str:
    folder = installed("torchgen") and os.path.join(installed("torchgen"), "packaged", "ATen")
    if not os.path.isdir(folder):
        fix = "install it (pip install torch), or give --aten a checkout's aten/src/ATen"
        raise fail("ATen's operators are needed, and torch is not installed", None, fix)
    return folder


def supported() -> list[tuple[int, int]]:
    names = os.listdir(os.path.join(os.path.dirname(os.path.dirname(__file__)), "profiles"))
    return sorted((int(found[1]), int(found[2])) for name in names if (found := _VERSION.search(name)))


def choose(text: str, source: Place | None, problems: Problems) -> str:
    """The profile for a version. `source` is the file that names it; without one, the user did."""
    known = supported()
    oldest, newest = ("{}.{}".format(*version) for version in (known[0], known[-1]))
    if not text and not source:
        return newest
    found = _VERSION.match(text.strip())
    if not found:
        problem = Diagnostic(f"'{text.strip()[:40]}' is not a torch version", source, f"give --torch-version {newest}")
        raise fail(*problem[:3]) if source else UsageError(problem)
    version = (int(found[1]), int(found[2]))
    if version < known[0]:
        fix = f"opforge supports torch {oldest} to {newest}; use that release's own torchgen"
        raise fail(f"torch {found[0]} is too old", source, fix)
    if version > known[-1]:
        problems.warning(f"torch {found[0]} is newer than this opforge, which applies the rules of {newest}", source)
    return "{}.{}".format(*max(candidate for candidate in known if candidate <= version))
