"""The object cache: ccache, kept in `<cache>/objects`.

ccache runs in its depend mode, so a miss costs no extra preprocessing, and with none of the sloppiness that would trust
a file's time. It never reads a `ccache.conf` from the cache: that file can name commands, and a cache is only data.
"""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

#: ccache raises one of these counters when it finds an object in the cache.
_HIT_COUNTERS = ("direct_cache_hit", "preprocessed_cache_hit")

#: Of the user's ccache variables, only these are passed on. They cannot make a hit wrong, or log a credential.
_HONOURED_VARIABLES = ("CCACHE_DISABLE", "CCACHE_RECACHE", "CCACHE_COMPRESSLEVEL", "CCACHE_UMASK")

#: The name of a file that holds an entry, rather than ccache's statistics or locks.
_ENTRY_NAME = re.compile(r"[0-9a-z]{28,40}[MRW]?")


class Statistics(NamedTuple):
    """The size of the object cache, and its hits and misses since it was made."""

    bytes: int = 0
    files: int = 0
    hits: int = 0
    misses: int = 0


def find_ccache() -> str | None:
    """Returns ccache's absolute path, or None if it is not installed."""
    program = shutil.which("ccache")
    return os.path.abspath(program) if program else None


def folder_in(cache: Path) -> Path:
    """Returns the part of opforge's cache folder that belongs to ccache."""
    return cache / "objects"


def ccache_environment(cache: Path) -> dict[str, str]:
    """Returns this process's environment, set up for ccache."""
    folder = folder_in(cache.absolute())
    environment = {}
    for name, value in os.environ.items():
        if name in _HONOURED_VARIABLES or not name.startswith("CCACHE_"):
            environment[name] = value
    environment |= {
        "OBJECT_CACHE": str(folder),
        "CCACHE_DIR": "${OBJECT_CACHE}",  # ccache expands variables once, and has no escape for a `$` in a path.
        "CCACHE_CONFIGPATH": os.devnull,
        "CCACHE_DEPEND": "1",
        "CCACHE_MAXSIZE": "0",  # ccache sets no limit, as `trim` does that.
        "CCACHE_NOINODECACHE": "1",
        "CCACHE_SLOPPINESS": "locale",
    }
    if not _can_write_or_create(folder):
        environment |= {"CCACHE_READONLY": "1", "CCACHE_NOSTATS": "1"}
    return environment


def statistics(cache: Path) -> Statistics:
    listing = _run_ccache(cache, "--print-stats")
    counters = {name: int(count) for name, count in re.findall(r"(\w+)\t(\d+)", listing)}
    entries = _entries(cache)
    return Statistics(
        bytes=sum(entry.st_size for entry in entries.values()),
        files=len(entries),
        hits=sum(counters.get(name, 0) for name in _HIT_COUNTERS),
        misses=counters.get("cache_miss", 0),
    )


def trim(cache: Path, limit: int) -> int:
    """Drops the least recently used entries until at most `limit` bytes are left. Returns the bytes freed.

    ccache's own limit applies to each sixteenth of the cache alone, which one precompiled header would overflow.
    """
    entries = _entries(cache)
    excess = sum(entry.st_size for entry in entries.values()) - limit
    # ccache touches an entry on each hit.
    least_recent_first = sorted(entries, key=lambda path: entries[path].st_mtime_ns)
    freed = 0
    for path in least_recent_first:
        if freed >= excess:
            break
        with suppress(OSError):
            os.unlink(path)
            freed += entries[path].st_size
    if freed:
        _run_ccache(cache, "--cleanup")  # This makes ccache count its files again.
    return freed


def _can_write_or_create(folder: Path) -> bool:
    nearest_existing = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    return nearest_existing.is_dir() and os.access(nearest_existing, os.W_OK)


def _entries(cache: Path) -> dict[str, os.stat_result]:
    """Returns the status of each entry's file, by its path."""
    entries = {}
    for folder, _, names in os.walk(folder_in(cache)):
        for name in names:
            if _ENTRY_NAME.fullmatch(name):
                path = os.path.join(folder, name)
                with suppress(FileNotFoundError):  # Another run may be pruning.
                    entries[path] = os.lstat(path)
    return entries


def _run_ccache(cache: Path, option: str) -> str:
    """Returns what `ccache OPTION` prints, or "" if there is no ccache or no object cache."""
    ccache = find_ccache()
    if ccache is None or not folder_in(cache).is_dir():
        return ""
    return subprocess.run([ccache, option], env=ccache_environment(cache), capture_output=True, text=True).stdout
