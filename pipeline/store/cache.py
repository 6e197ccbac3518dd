"""The records of a cache folder, in SQLite.

A head is stored behind a checksum of its unit's digest and itself, and it holds the digest of its body, so damage is
always a miss. That is also why nothing is synced to disk. The cache only saves time, so no fault here fails a run.

The tables do not depend on what a record holds. Records of other releases therefore share the file: they are never
asked for, since the generator is part of every digest, and they are counted and pruned like the rest.
"""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from ..base import digest
from ..base.diagnostics import Problems
from ..link.record import Record

#: New tables would get a new file name, so that releases can share a cache folder.
FILE_NAME = "records-1.sqlite"
#: `key` is a unit's digest. `usage` stands apart so that marking a record as used does not rewrite it. SQLite
#: has sized its page cache for smaller pages by now, so that is set again, which saves a cold run 6 MB.
_SCHEMA = """
    PRAGMA page_size = 16384;
    PRAGMA cache_size = -2000;
    PRAGMA auto_vacuum = INCREMENTAL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS heads (key TEXT PRIMARY KEY, data BLOB);
    CREATE TABLE IF NOT EXISTS bodies (key TEXT PRIMARY KEY, data BLOB);
    CREATE TABLE IF NOT EXISTS usage (key TEXT PRIMARY KEY, used REAL, size INTEGER) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID;
    COMMIT;
"""
#: A condition that takes a JSON list of digests, of any length, as its one parameter.
_AMONG = "key IN (SELECT value FROM json_each(?))"
#: These errors say that the file cannot be used at the moment. Any other says that it is damaged.
_UNAVAILABLE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
}
#: A damaged file can also give values of the wrong type, text that is not UTF-8, or an absurd length.
_FAULTS = (sqlite3.Error, OSError, ValueError, TypeError, MemoryError)
_CHECKSUM_BYTES = 32
#: The seconds for which a run waits for another's lock, once. A cold run on ATen holds it for a tenth of a second.
_PATIENCE = 5

Result = TypeVar("Result")


class Statistics(NamedTuple):
    """The size of a cache, and its hits and misses since it was made."""

    entries: int
    bytes: int
    hits: int
    misses: int


def sealed_head(unit: digest.Digest, head: bytes) -> bytes:
    """Returns a head as it is stored, behind its checksum."""
    return digest.of_bytes(unit.encode() + head).encode() + head


def _unsealed(unit: object, data: object) -> Record | None:
    """Returns the record whose head a row holds, or None if the row is damaged."""
    if not isinstance(unit, str) or not isinstance(data, bytes) or data != sealed_head(unit, data[_CHECKSUM_BYTES:]):
        return None
    try:
        return Record(data[_CHECKSUM_BYTES:])
    except ValueError:
        return None


class RecordCache:
    """Opens the file when it is first needed, and again after `close`. Its faults become one warning in `notes`."""

    def __init__(self, folder: str, notes: Problems) -> None:
        self._folder = folder
        self._path = os.path.join(folder, FILE_NAME)
        self._notes = notes
        self._has_warned = False
        self._stayed_locked = False
        self._connection: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def heads(self, units: Collection[digest.Digest]) -> dict[digest.Digest, Record]:
        """Returns the sound records that the cache has for the units, without their bodies."""
        if not units:
            return {}
        records = {}
        for unit, data in self._query(f"SELECT key, data FROM heads WHERE {_AMONG}", json.dumps(list(units))):
            record = _unsealed(unit, data)
            if record is None:
                self._warn_of_damaged_record()
            else:
                records[unit] = record
        return records

    def present(self, units: Collection[digest.Digest]) -> set[digest.Digest]:
        """Returns those of the units that have a body, without reading it."""
        if not units:
            return set()
        return {unit for unit, _ in self._query(f"SELECT key, 0 FROM bodies WHERE {_AMONG}", json.dumps(list(units)))}

    def whole(self, units: Collection[digest.Digest]) -> dict[digest.Digest, Record]:
        """Returns the sound records that the cache has for a few units, with their bodies."""
        if not units:
            return {}
        query = f"SELECT key, heads.data, bodies.data FROM heads JOIN bodies USING (key) WHERE {_AMONG}"
        records = {}
        for unit, head, body in self._query(query, json.dumps(list(units))):
            record = _unsealed(unit, head)
            if record is None or not isinstance(body, bytes) or digest.of_bytes(body) != record.body_digest:
                self._warn_of_damaged_record()
            else:
                record.body = body
                records[unit] = record
        return records

    def add(self, new: Mapping[digest.Digest, Record], used: Collection[digest.Digest], hits: int) -> None:
        """Stores new records, marks those in `used` as used, and counts hits and misses."""

        def store(connection: sqlite3.Connection) -> None:
            now = time.time()
            heads = ((unit, sealed_head(unit, record.head)) for unit, record in new.items())
            bodies = ((unit, record.body) for unit, record in new.items())
            usage = ((unit, now, len(record.head) + len(record.body or b"")) for unit, record in new.items())
            connection.executemany("REPLACE INTO heads VALUES (?, ?)", heads)
            connection.executemany("REPLACE INTO bodies VALUES (?, ?)", bodies)
            connection.executemany("REPLACE INTO usage VALUES (?, ?, ?)", usage)
            connection.execute(f"UPDATE usage SET used = ? WHERE {_AMONG}", (now, json.dumps(list(used))))
            connection.executemany(
                "INSERT INTO counters VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = value + ?2",
                [("hits", hits), ("misses", len(new))],
            )

        self._write(store)

    def size(self) -> int:
        return os.path.getsize(self._path) if os.path.isfile(self._path) else 0

    def statistics(self) -> Statistics:
        counts = dict(self._query("SELECT name, value FROM counters UNION SELECT 'entries', count(*) FROM heads"))
        return Statistics(counts.get("entries", 0), self.size(), counts.get("hits", 0), counts.get("misses", 0))

    def digests(self) -> list[digest.Digest]:
        """Returns the digest of every unit that has a record."""
        return [unit for unit, _ in self._query("SELECT key, 0 FROM heads")]

    def remove(self, units: Collection[digest.Digest]) -> None:
        def delete(connection: sqlite3.Connection) -> None:
            for table in ("heads", "bodies", "usage"):
                connection.execute(f"DELETE FROM {table} WHERE {_AMONG}", (json.dumps(list(units)),))

        if units and not self._is_read_only():
            self._write(delete)
            self._attempt(lambda connection: connection.executescript("PRAGMA incremental_vacuum;"))

    def prune(self, limit: int) -> None:
        """Removes the least recently used records until the file is within `limit` bytes."""
        while self.size() > limit and not self._is_read_only():
            oldest_first = self._query("SELECT key, coalesce(CAST(size AS INTEGER), 0) FROM usage ORDER BY used, key")
            # The file is larger than its records, so the excess is scaled to their size.
            excess = (1 - limit / max(self.size(), 1)) * sum(size for _, size in oldest_first)
            self.remove(_first_that_add_up_to(excess, oldest_first))
            if len(self._query("SELECT key, 0 FROM usage")) >= len(oldest_first):
                return

    def _query(self, query: str, *parameters: str) -> list[Any]:
        if not self.size():
            return []
        return self._attempt(lambda connection: connection.execute(query, parameters).fetchall()) or []

    def _write(self, change: Callable[[sqlite3.Connection], None]) -> None:
        def transaction(connection: sqlite3.Connection) -> None:
            connection.execute("BEGIN IMMEDIATE")
            change(connection)
            connection.execute("COMMIT")

        if not self._is_read_only():
            self._attempt(transaction)

    def _attempt(self, action: Callable[[sqlite3.Connection], Result], *, may_retry: bool = True) -> Result | None:
        """Returns the action's result, or None if the cache cannot be used. A damaged file is replaced once."""
        if self._stayed_locked:
            return None
        try:
            return action(self._connect())
        except _FAULTS as error:
            self.close()
            code = getattr(error, "sqlite_errorcode", 0)
            primary_code = code & 0xFF
            self._stayed_locked = primary_code == sqlite3.SQLITE_BUSY
            if not may_retry or isinstance(error, OSError) or primary_code in _UNAVAILABLE or self._is_read_only():
                self._warn(f"the cache in {self._folder} cannot be used, which costs only time: {error}")
                return None
            # With this code, another run has already replaced the file.
            if code != sqlite3.SQLITE_READONLY_DBMOVED:
                self._warn(f"the cache in {self._folder} was damaged, and is being rebuilt: {error}")
                for path in (self._path, f"{self._path}-journal"):
                    with suppress(OSError):
                        os.unlink(path)
            return self._attempt(action, may_retry=False)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            os.makedirs(self._folder, exist_ok=True)
            self._connection = sqlite3.connect(self._path, timeout=_PATIENCE, isolation_level=None)
            self._connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF;")
            (tables,) = self._connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
            if not tables:
                self._connection.executescript(_SCHEMA)
        return self._connection

    def _is_read_only(self) -> bool:
        return any(os.path.exists(path) and not os.access(path, os.W_OK) for path in (self._folder, self._path))

    def _warn_of_damaged_record(self) -> None:
        self._warn(f"the cache in {self._folder} held damaged records, which are being rendered again")

    def _warn(self, message: str) -> None:
        if not self._has_warned:
            self._notes.warning(message, None)
        self._has_warned = True


def _first_that_add_up_to(total: float, sizes: Iterable[tuple[digest.Digest, int]]) -> list[digest.Digest]:
    units = []
    for unit, size in sizes:
        if total <= 0:
            break
        units.append(unit)
        total -= size
    return units
