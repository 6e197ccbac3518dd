"""The Makefile rule that makes a stamp depend on every input of a run."""

import os
import re

from ..base.diagnostics import Diagnostic, UsageError
from ..build.identity import generator
from ..system.paths import with_slashes
from ..system.recorder import Recorder


def depfile(recorder: Recorder, stamp: str) -> bytes:
    """A rule cannot depend on a file that does not exist, so the paths that the run did not find are left out."""
    prerequisites = [*recorder.existing_paths(), *generator().paths]
    paths = sorted(set(map(os.path.abspath, prerequisites)))
    rule = " \\\n  ".join([f"{_escaped(stamp)}:", *map(_escaped, paths)])
    # With an empty rule for an input that has since been renamed, Make runs opforge again instead of stopping.
    empty_rules = [f"{_escaped(path)}:" for path in paths]
    return os.fsencode("\n".join([rule, *empty_rules]) + "\n")


def _escaped(path: str) -> str:
    path = with_slashes(path)
    forbidden = re.search(r"[\\\x00-\x1f]", path)
    if forbidden:
        raise UsageError(Diagnostic(f"a path in a depfile cannot hold {forbidden[0]!r}", None, f"rename {path}"))
    return path.replace(" ", "\\ ").replace("#", "\\#").replace("$", "$$")
