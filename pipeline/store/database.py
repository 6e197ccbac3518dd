"""The records of a cache folder, in SQLite.

A head is stored behind a checksum of its key and itself, and holds the digest of its body, so damage is always a miss.
That is also why nothing is synced to disk. The cache only saves time: no fault here fails a run.
"""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from ..base import digest
from ..base.diagnostics import Problems
from .record import Record

#: A new format gets a new file name, so that releases can share a cache folder.
FILE_NAME = "records-1.sqlite"
_SCHEMA = """
    PRAGMA page_size = 16384;
    PRAGMA auto_vacuum = INCREMENTAL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS heads (key TEXT PRIMARY KEY, data BLOB);
    CREATE TABLE IF NOT EXISTS bodies (key TEXT PRIMARY KEY, data BLOB);
    CREATE TABLE IF NOT EXISTS usage (key TEXT PRIMARY KEY, used REAL, size INTEGER) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID;
    COMMIT;
"""
_AMONG = "key IN (SELECT value FROM json_each(?))"
_UNAVAILABLE = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR}
_UNAVAILABLE |= {sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_PROTOCOL}
_T = TypeVar("_T")


def _checksum(key: digest.Digest, head: bytes) -> bytes:
    return digest.of_bytes(key.encode() + head).encode()


class Database:
    def __init__(self, folder: str, notes: Problems) -> None:
        self.folder, self.path, self.notes = folder, os.path.join(folder, FILE_NAME), notes
        self._connection: sqlite3.Connection | None = None
        self._noted = False

    @property
    def read_only(self) -> bool:
        return any(os.path.exists(path) and not os.access(path, os.W_OK) for path in (self.folder, self.path))

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _note(self, message: str) -> None:
        if not self._noted:
            self.notes.warning(message, None)
        self._noted = True

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            os.makedirs(self.folder, exist_ok=True)
            self._connection = connection = sqlite3.connect(self.path, timeout=20, isolation_level=None)
            connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF;")
            if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                connection.executescript(_SCHEMA)
        return self._connection

    def _attempt(self, action: Callable[[sqlite3.Connection], _T], otherwise: _T, retry: bool = True) -> _T:
        try:
            return action(self._connect())
        except (sqlite3.Error, OSError, ValueError, TypeError, MemoryError) as error:
            self.close()
            code = getattr(error, "sqlite_errorcode", 0)
            if self.read_only or isinstance(error, OSError) or code & 0xFF in _UNAVAILABLE or not retry:
                self._note(f"the cache in {self.folder} cannot be used, which costs only time: {error}")
                return otherwise
            if code != sqlite3.SQLITE_READONLY_DBMOVED:
                self._note(f"the cache in {self.folder} was damaged, and is being rebuilt: {error}")
                for path in (self.path, self.path + "-journal"):
                    with suppress(OSError):
                        os.unlink(path)
            return self._attempt(action, otherwise, retry=False)

    def _read(self, table: str, keys: Iterable[digest.Digest], take: Callable[[str, bytes], bool]) -> None:
        """`take` says whether a row is sound. It gets them one by one, so that their memory is used again."""

        def read(connection: sqlite3.Connection) -> None:
            for key, data in connection.execute(f"SELECT key, data FROM {table} WHERE {_AMONG}", (wanted,)):
                if not (isinstance(key, str) and isinstance(data, bytes) and take(key, data)):
                    self._damaged_record()

        if os.path.exists(self.path):
            wanted = json.dumps(list(keys))
            self._attempt(read, None)

    def _damaged_record(self) -> None:
        self._note(f"the cache in {self.folder} held damaged records, which are being rendered again")

    def heads(self, keys: Iterable[digest.Digest]) -> dict[digest.Digest, Record]:
        found = {}

        def take(key: str, data: bytes) -> bool:
            if data[:32] == _checksum(key, head := data[32:]):
                with suppress(ValueError, TypeError):
                    found[key] = Record(key, head)
            return key in found

        self._read("heads", keys, take)
        return found

    def attach_bodies(self, records: Sequence[Record]) -> None:
        """A record whose body is missing or damaged stays without one."""
        by_key = {record.key: record for record in records}

        def take(key: str, data: bytes) -> bool:
            if sound := key in by_key and digest.of_bytes(data) == by_key[key].body_digest:
                by_key[key].body = data
            return sound

        self._read("bodies", by_key, take)

    def _write(self, action: Callable[[sqlite3.Connection], object]) -> None:
        def transaction(connection: sqlite3.Connection) -> None:
            connection.execute("BEGIN IMMEDIATE")
            action(connection)
            connection.execute("COMMIT")

        if not self.read_only:
            self._attempt(transaction, None)

    def update(self, rendered: Sequence[tuple[digest.Digest, bytes, bytes]], hits: Sequence[digest.Digest]) -> None:
        """Stores new (key, head, body) records, and marks the others as just used."""

        def store(connection: sqlite3.Connection) -> None:
            now, many = time.time(), connection.executemany
            many("REPLACE INTO heads VALUES (?, ?)", ((k, _checksum(k, head) + head) for k, head, _ in rendered))
            many("REPLACE INTO bodies VALUES (?, ?)", ((key, body) for key, _, body in rendered))
            many("REPLACE INTO usage VALUES (?, ?, ?)", ((k, now, len(head) + len(body)) for k, head, body in rendered))
            connection.execute(f"UPDATE usage SET used = ? WHERE {_AMONG}", (now, json.dumps(hits)))
            counts = (("hits", len(hits)), ("misses", len(rendered)))
            many("INSERT INTO counters VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = value + ?2", counts)

        self._write(store)

    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.isfile(self.path) else 0

    def _query(self, query: str) -> list[tuple[str, int]]:
        return self._attempt(lambda connection: connection.execute(query).fetchall(), []) if self.size() else []

    def statistics(self) -> dict[str, int]:
        counts = self._query("SELECT name, value FROM counters UNION SELECT 'entries', count(*) FROM heads")
        return {"entries": 0, "bytes": self.size(), "hits": 0, "misses": 0} | dict(counts)

    def batches(self) -> Iterator[list[digest.Digest]]:
        """Every key, a few at a time."""
        keys = [key for key, _ in self._query("SELECT key, 0 FROM heads")]
        return (keys[at : at + 500] for at in range(0, len(keys), 500))

    def remove(self, keys: Sequence[digest.Digest]) -> None:
        def delete(connection: sqlite3.Connection) -> None:
            for table in ("heads", "bodies", "usage"):
                connection.execute(f"DELETE FROM {table} WHERE {_AMONG}", (json.dumps(keys),))

        if keys and not self.read_only:
            self._write(delete)
            self._attempt(lambda connection: connection.executescript("PRAGMA incremental_vacuum;"), None)

    def prune(self, limit: int) -> int:
        """Removes the least recently used records until the file is within `limit` bytes. Returns how many."""
        removed = 0
        while self.size() > limit and not self.read_only:
            oldest = self._query("SELECT key, CAST(size AS INTEGER) FROM usage ORDER BY used, key")
            excess, keys = (self.size() - limit) * sum(size or 0 for _, size in oldest) / max(self.size(), 1), []
            for key, size in oldest:
                if excess <= 0:
                    break
                keys.append(key)
                excess -= size or 0
            self.remove(keys)
            if len(self._query("SELECT key, 0 FROM usage")) >= len(oldest):
                break
            removed += len(keys)
        return removed
