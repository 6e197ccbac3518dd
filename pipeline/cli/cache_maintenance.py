"""Looks after a cache folder: names it for CI, measures it, verifies it and prunes it."""

import platform
import sys
from contextlib import closing
from pathlib import Path

from ..base import digest
from ..base.diagnostics import Problems
from ..build.emit import emit
from ..build.identity import generator
from ..build.run import Run
from ..build.settings import RECORDS_SHARE
from ..compile import object_cache
from ..compile.fingerprint import compile_fingerprint
from ..store import manifest
from ..store.cache import RecordCache, Statistics


def ci_key(run: Run) -> tuple[str, str]:
    """Returns a name for the cache that changes with any content and with no path, and a prefix of that name.

    With the prefix, CI finds the nearest older cache.
    """
    settings = run.settings
    prefix = f"opforge-{sys.platform}-{platform.machine()}-torch{run.inputs.version}-"
    contents = list(run.recorder.files.values())
    compiling = list(compile_fingerprint(settings))
    options = repr((settings.emit, settings.aoti, settings.compile.keys, settings.compile.overlay, compiling))
    return prefix + digest.of_text(" ".join([generator().identity, options, *map(digest.of_bytes, contents)])), prefix


def statistics(folder: str, notes: Problems) -> dict[str, Statistics]:
    with closing(RecordCache(folder, notes)) as cache:
        records = cache.statistics()
    objects = object_cache.statistics(Path(folder))
    return {"records": records, "objects": Statistics(objects.files, objects.bytes, objects.hits, objects.misses)}


def prune(folder: str, limit: int, notes: Problems) -> int:
    """Returns the number of bytes that were freed."""
    with closing(RecordCache(folder, notes)) as cache:
        before = cache.size()
        cache.prune(int(limit * RECORDS_SHARE))
        after = cache.size()
    return before - after + object_cache.trim(Path(folder), max(limit - after, 0))


def verify(run: Run, problems: Problems) -> tuple[int, int]:
    """Checks every record's checksums, and compares those of the inputs with a fresh rendering. Removes what is wrong.

    Returns how many records were read, and how many of them were compared.
    """
    faults = Problems()
    with closing(RecordCache(run.settings.cache, faults)) as cache:
        stored = cache.digests()
        cache.remove([unit for unit in stored if not cache.whole([unit])])
        for fault in faults:
            problems.error(fault.message, None)
        settings = run.settings
        if not (settings.aten or settings.ops or settings.backends):
            return len(stored), 0
        return len(stored), _compare_with_inputs(run, cache, problems)


def _compare_with_inputs(run: Run, cache: RecordCache, problems: Problems) -> int:
    """Renders the inputs' cached units again, removes the records that differ, and returns how many it compared."""
    units = run.stages.units().by_digest
    records = cache.heads(units)
    wrong = []
    for unit_digest, record in records.items():
        unit = units[unit_digest]
        (rendered,) = emit(run.stages.drafts([unit]))
        # A head holds the digest of its body, so equal heads mean equal records.
        if rendered is None or rendered[0] != record.head:
            wrong.append(unit_digest)
            message = f"the cached record of '{unit.name}' is not what its entries give, and was removed"
            problems.error(message, unit.entries[0].place if unit.entries else None, "generate again")
    if wrong:
        cache.remove(wrong)
        # The output may have been made from them, so it must not pass as fresh.
        manifest.discard_all(run.folder)
    return len(records)
