"""Decides which objects are outdated."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .ninja import Ninja

#: The names that our outputs have. ninja's log of dependencies is only data, and must not make us delete another file.
_OUTPUT_NAME = re.compile(r"(objects/)?\w[\w.-]*")


class Outdated(NamedTuple):
    """The work that a build has before it."""

    #: The names of the objects that must be compiled or taken from the cache, in ninja's order.
    objects: list[str]
    #: Whether a precompiled header is missing or outdated. That alone is no reason to build anything.
    lacks_header: bool


def find_outdated(ninja: Ninja, folder: Path, objects: Collection[str], headers: Collection[str]) -> Outdated:
    """Checks the given objects and precompiled headers, which are named relative to the build folder."""
    _delete_outputs_with_changed_inputs(ninja, folder)
    outputs = ninja.would_make({*objects, *headers})
    return Outdated(
        objects=[output for output in outputs if output not in headers],
        lacks_header=any(output in headers for output in outputs),
    )


def _delete_outputs_with_changed_inputs(ninja: Ninja, folder: Path) -> None:
    """Makes ninja see the edits that it would miss.

    ninja trusts modification times, which `cp -p`, tar and rsync set back. Nothing sets back a change time.
    """

    @cache
    def change_time(name: str) -> int:
        try:
            return os.stat(os.path.join(folder, name)).st_ctime_ns
        except OSError:
            return 0  # ninja itself notices an input that has gone.

    for output, inputs in ninja.recorded_inputs().items():
        if not inputs or not _OUTPUT_NAME.fullmatch(output):
            continue
        path = folder / output
        with suppress(FileNotFoundError):
            if max(map(change_time, inputs)) >= path.stat().st_mtime_ns:
                path.unlink()
