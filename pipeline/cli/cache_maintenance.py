"""Looking after a cache folder: naming it for CI, measuring, verifying and pruning it."""

from __future__ import annotations

import os
import platform
import sys
from contextlib import closing, suppress
from pathlib import Path

from ..base import digest
from ..base.diagnostics import Problems
from ..build import identity
from ..build.inputs import Inputs, read_file
from ..build.records import render
from ..build.run import Build
from ..build.settings import RECORDS_SHARE, Settings
from ..compile import objects
from ..store.database import Database
from ..store.manifest import BOOKKEEPING


def ci_key(inputs: Inputs) -> tuple[str, str]:
    """A key that changes with any content and with no path, and a prefix that finds the nearest older cache."""
    settings = inputs.settings
    prefix = f"opforge-{sys.platform}-{platform.machine()}-torch{inputs.version}-"
    contents = [*inputs.files.values(), *map(read_file, settings.sources)]
    compiler = [os.environ.get(name, "") for name in ("CXX", "CXXFLAGS")]
    options = repr((settings.emit, settings.aoti, settings.keys, settings.overlay, compiler))
    return prefix + digest.of_text(" ".join([identity.identity(), options, *map(digest.of_bytes, contents)])), prefix


def statistics(cache: str, notes: Problems) -> dict[str, dict[str, int]]:
    with closing(Database(cache, notes)) as database:
        records = database.statistics()
    compiled = objects.statistics(Path(cache))
    return {
        "records": records,
        "objects": {
            "entries": compiled.files,
            "bytes": compiled.bytes,
            "hits": compiled.hits,
            "misses": compiled.misses,
        },
    }


def prune(cache: str, limit: int, notes: Problems) -> int:
    """Returns the bytes freed."""
    with closing(Database(cache, notes)) as database:
        before = database.size()
        database.prune(int(limit * RECORDS_SHARE))
        after = database.size()
    return before - after + objects.trim(Path(cache), max(limit - after, 0))


def verify(settings: Settings, problems: Problems) -> tuple[int, int]:
    """Checks every record's checksums, and compares those of the inputs with a fresh rendering. Removes what is wrong.

    Returns how many records were read, and how many compared.
    """
    stored, damaged, wrong, compared = 0, [], [], 0
    with closing(Database(settings.cache, found := Problems())) as database:
        for keys in database.batches():
            records = database.heads(keys)
            database.attach_bodies(list(records.values()))
            damaged += [key for key in keys if key not in records or not records[key].has_body]
            stored += len(keys)
        for note in found:
            problems.error(note.message, None)
        has_inputs = settings.aten or settings.ops or settings.backends
        families = {source.key: source for source in Build(settings).group()} if has_inputs else {}
        for key, record in database.heads(set(families) - set(damaged)).items():
            source, again = families[key], render(families[key], Problems())
            compared += 1
            if again is None or again[0] != record.head:
                wrong.append(key)
                message = f"the cached record of '{source.name}' is not what its entries give, and was removed"
                problems.error(message, source.entries[0].place if source.entries else None, "generate again")
        database.remove(damaged + wrong)
    if wrong:
        # The output may have been made from them, so it must not pass as fresh.
        with suppress(OSError):
            os.unlink(os.path.join(settings.out, BOOKKEEPING, "manifest"))
    return stored, compared
