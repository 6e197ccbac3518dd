"""The plan that an output folder keeps between runs, in `.opforge/plan-3-<scope>.sqlite`.

A run reads and writes only the rows that its delta touches, so an edit costs the same whatever the size of the plan.

SQLite does not notice every kind of damage, and a plan that lost a row would give a wrong output. So the manifest holds
the stamp of this file, and a file with any other stamp counts as the empty plan. That also covers a run that was killed
while it saved. Losing the plan costs only time: the next run is then the delta from nothing. So a change to
these tables, or to the head of a record, needs no migration but a new number in the file's name.
"""

import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple
from urllib.parse import quote

from ..base import digest
from ..base.forms import Claim
from ..link.plan import Delta, FormName, HeldClaim, Row, UnitName
from ..link.record import Record
from ..system.stamps import NO_STAMP, Stamp, stamp_of
from .folder import OutputFolder

# `units` is read whole by every edit, so its long values stand apart, in `heads`.
_SCHEMA = """
    PRAGMA page_size = 16384;
    PRAGMA cache_size = -2000;
    CREATE TABLE units (digest TEXT PRIMARY KEY, declarations TEXT);
    CREATE TABLE heads (digest TEXT PRIMARY KEY, target TEXT, name TEXT, head BLOB, ingredients BLOB);
    CREATE TABLE outputs (path TEXT PRIMARY KEY, target TEXT, form TEXT, units TEXT);
    CREATE TABLE claims (target TEXT, unit TEXT, name TEXT, label TEXT, returns TEXT, PRIMARY KEY (name, target, unit))
        WITHOUT ROWID;
    CREATE TABLE forms (target TEXT, name TEXT, digest TEXT);
"""
#: Follows a column's name, and takes a JSON list of any length as its one parameter.
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class StalePlan(Exception):
    """The file is no longer the one that the manifest describes. The caller starts again from the empty plan."""


class LinkedUnit(NamedTuple):
    """A unit that is part of a plan."""

    name: UnitName
    record: Record
    #: What its digest was made from, which `explain` compares with today's.
    ingredients: list[digest.Ingredient]


class StoredPlan:
    """Reads and updates the file. With `NO_STAMP` it is the empty plan, whatever the file holds."""

    def __init__(self, folder: OutputFolder, scope: str, stamp: Stamp) -> None:
        self._path = folder.bookkeeping(f"plan-3-{scope}.sqlite")
        self._reader: sqlite3.Connection | None = None
        self._stamp = stamp if stamp == stamp_of(self._path) else NO_STAMP

    @property
    def is_empty(self) -> bool:
        return self._stamp == NO_STAMP

    def close(self) -> None:
        """Closes the file until it is next read."""
        if self._reader is not None:
            self._reader.close()
            self._reader = None

    def forget(self) -> None:
        """Makes this the empty plan."""
        self._stamp = NO_STAMP

    def declarations(self) -> dict[digest.Digest, str]:
        """Returns `Record.declarations` for every unit of the plan, by the unit's digest."""
        return dict(self._select("SELECT digest, declarations FROM units"))

    def units(self, digests: Collection[digest.Digest]) -> dict[digest.Digest, LinkedUnit]:
        units = {}
        for unit, target, name, head, ingredients in self._select(
            f"SELECT * FROM heads WHERE digest {_IN_LIST}", digests
        ):
            parts = ingredients.decode("utf-8", "surrogatepass").split("\0")
            pairs = list(zip(parts[::2], parts[1::2], strict=False))
            units[unit] = LinkedUnit(UnitName(target, name), Record(head), pairs)
        return units

    def rows(self, paths: Collection[str]) -> dict[str, Row]:
        return _decode_rows(self._select(f"SELECT * FROM outputs WHERE path {_IN_LIST}", paths))

    def all_rows(self) -> dict[str, Row]:
        return _decode_rows(self._select("SELECT * FROM outputs"))

    def paths(self) -> list[str]:
        return [path for (path,) in self._select("SELECT path FROM outputs")]

    def claims_of(self, names: Collection[str]) -> list[HeldClaim]:
        rows = self._select(f"SELECT * FROM claims WHERE name {_IN_LIST}", names)
        return [HeldClaim(UnitName(target, unit), Claim(*claim)) for target, unit, *claim in rows]

    def form_digests(self) -> dict[FormName, digest.Digest]:
        return {FormName(target, name): value for target, name, value in self._select("SELECT * FROM forms")}

    def _select(self, query: str, among: Collection[str] | None = None) -> list[Any]:
        """Raises StalePlan. A reader need not hold the folder's lock, so the stamp is checked after every query."""
        if self.is_empty or (among is not None and not among):
            return []
        try:
            if self._reader is None:
                self._reader = self._connect("ro")
            rows = self._reader.execute(query, () if among is None else (json.dumps(list(among)),)).fetchall()
        except sqlite3.Error as error:
            raise StalePlan from error
        if stamp_of(self._path) != self._stamp:
            raise StalePlan
        return rows

    def save(self, removed: Collection[digest.Digest], added: dict[digest.Digest, LinkedUnit], delta: Delta) -> Stamp:
        """Applies a delta, and returns the stamp for the manifest. The caller holds the folder's lock."""
        if self.is_empty:
            with suppress(FileNotFoundError):
                os.unlink(self._path)
        elif stamp_of(self._path) != self._stamp:
            return NO_STAMP
        try:
            with closing(self._connect("rwc")) as connection:
                # The stamp already rejects a file that was left half written, so no journal is needed.
                connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
                if self.is_empty:
                    connection.executescript(_SCHEMA)
                connection.execute("BEGIN")
                _delete(connection, removed, delta)
                _insert(connection, added, delta)
                connection.execute("COMMIT")
        except sqlite3.Error:
            return NO_STAMP
        self._stamp = stamp_of(self._path)
        return self._stamp

    def _connect(self, mode: str) -> sqlite3.Connection:
        path = quote(os.fsencode(os.path.abspath(self._path)))
        return sqlite3.connect(f"file://{path}?mode={mode}", uri=True, isolation_level=None)


def _encode_ingredients(ingredients: list[digest.Ingredient]) -> bytes:
    return "\0".join(map("\0".join, ingredients)).encode("utf-8", "surrogatepass")


def _decode_rows(rows: Iterable[Sequence[str]]) -> dict[str, Row]:
    return {path: Row(FormName(target, form), set(units.split("\t"))) for path, target, form, units in rows}


def _delete(connection: sqlite3.Connection, removed: Collection[digest.Digest], delta: Delta) -> None:
    for table, column, values in [
        ("units", "digest", removed),
        ("heads", "digest", removed),
        ("outputs", "path", delta.dropped),
    ]:
        connection.execute(f"DELETE FROM {table} WHERE {column} {_IN_LIST}", (json.dumps(list(values)),))
    released = ((claim.name, *unit) for unit, claim in delta.released_claims)
    connection.executemany("DELETE FROM claims WHERE name = ? AND target = ? AND unit = ?", released)
    connection.execute("DELETE FROM forms")


def _insert(connection: sqlite3.Connection, added: dict[digest.Digest, LinkedUnit], delta: Delta) -> None:
    units = ((unit_digest, unit.record.declarations) for unit_digest, unit in added.items())
    heads = (
        (unit_digest, name.target, name.name, record.head, _encode_ingredients(ingredients))
        for unit_digest, (name, record, ingredients) in added.items()
    )
    outputs = ((path, row.form.target, row.form.name, "\t".join(row.units)) for path, row in delta.changed.items())
    claims = ((*unit, *claim) for unit, claim in delta.new_claims)
    forms = ((form.target, form.name, value) for form, value in delta.form_digests.items())
    connection.executemany("INSERT INTO units VALUES (?, ?)", units)
    connection.executemany("INSERT INTO heads VALUES (?, ?, ?, ?, ?)", heads)
    connection.executemany("REPLACE INTO outputs VALUES (?, ?, ?, ?)", outputs)
    connection.executemany("INSERT INTO claims VALUES (?, ?, ?, ?, ?)", claims)
    connection.executemany("INSERT INTO forms VALUES (?, ?, ?)", forms)
