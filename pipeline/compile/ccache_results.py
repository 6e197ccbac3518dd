"""Reads what ccache did in a build: its counters for each command, and its log."""

import re
from enum import Enum, auto
from typing import NamedTuple

from .build_folder import BuildFolder
from .object_cache import HIT_COUNTERS
from .remote import FAILURE_COUNTERS

_LOG_LINE = re.compile(r"^\[\S+ +(?P<process>\d+) *\] (?P<message>.*)", re.MULTILINE)
_REMOTE_ENTRY_RETRIEVED = re.compile(r"Retrieved \w+ from (http|redis|file)")
#: This is how ccache's log speaks of an entry that it could not decode. No counter tells of one.
_ENTRY_DAMAGED = re.compile(r"Error reading manifest|Failed to (?:look up result key in manifest|get result from )")


class Storage(Enum):
    """The place from which ccache took an entry."""

    LOCAL = auto()
    REMOTE = auto()


class CommandResult(NamedTuple):
    """What the command for one object or precompiled header left behind."""

    #: The names of the counters that ccache raised. There are none if the command ran without ccache.
    counters: frozenset[str]
    #: What the compiler and ccache printed, with real paths.
    printed: str

    @property
    def is_cache_hit(self) -> bool:
        return not self.counters.isdisjoint(HIT_COUNTERS)

    @property
    def has_remote_failure(self) -> bool:
        return not self.counters.isdisjoint(FAILURE_COUNTERS)

    @property
    def is_ccache_fault(self) -> bool:
        """Whether a failed command failed through ccache, rather than the compiler.

        ccache counts a compiler's failure. It counts nothing when it crashes.
        """
        return "ccache: error" in self.printed or not self.counters


def take_command_results(folder: BuildFolder) -> dict[str, CommandResult]:
    """Returns the result of each command that ran, sorted by its output, and deletes the files that held them."""
    results = {}
    for log_file in [*folder.path.glob("*.log"), *folder.path.glob("objects/*.log")]:
        output = str(log_file.relative_to(folder.path).with_suffix(""))
        counters_file = log_file.with_suffix(".counters")
        counters = counters_file.read_text(errors="replace").split() if counters_file.exists() else []
        printed = folder.with_real_paths(log_file.read_text("utf-8", "replace"))
        results[output] = CommandResult(frozenset(counters), printed)
        log_file.unlink()
        counters_file.unlink(missing_ok=True)
    return dict(sorted(results.items()))


def damaged_storages(ccache_log: str) -> set[Storage]:
    """Returns the places that gave ccache an entry that it could not decode.

    The log does not say where a damaged entry came from. The remote is blamed if that process had fetched from it.
    """
    damaged = set()
    processes_that_fetched = set()
    for process, message in _LOG_LINE.findall(ccache_log):
        if _REMOTE_ENTRY_RETRIEVED.match(message):
            processes_that_fetched.add(process)
        elif _ENTRY_DAMAGED.match(message):
            damaged.add(Storage.REMOTE if process in processes_that_fetched else Storage.LOCAL)
    return damaged
