"""Gets the record of a unit: from memory, from the cache, or by rendering it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing

from ..base import digest
from ..base.diagnostics import Problems
from ..base.limits import MAX_ERRORS
from ..link.record import Record
from ..model.registration import IndexedFamily
from ..store.cache import RecordCache
from ..system.workers import job_count, leave_to_parent, parallel_map
from ..targets.unit import Kind, Unit
from .draft import Draft
from .emit import emit
from .settings import RECORDS_SHARE, Settings

#: Is called with the number of units that are rendered, and the number to render.
Progress = Callable[[int, int], None]
#: Takes units through the stages before `emit`.
Drafter = Callable[[Sequence[Unit]], list[Draft[IndexedFamily]]]

#: Below this many units each, another process costs more than it saves.
_UNITS_PER_JOB = 40
#: Each stage and product runs on this many units in a row. Its code then stays in the processor's caches, which saves
#: a tenth of a cold run.
_UNITS_PER_BATCH = 16
#: This many bodies are enough to hide the cost of a query, and few enough to reuse the same memory.
_RECORDS_PER_QUERY = 16


class Records:
    """The records that one run has needed so far."""

    def __init__(self, settings: Settings, drafts: Drafter, notes: Problems, progress: Progress | None) -> None:
        """`notes` takes what is wrong with the cache."""
        self._settings = settings
        self._drafts = drafts
        self._progress = progress
        self._cache = RecordCache(settings.cache, notes)
        self._records: dict[digest.Digest, Record] = {}
        self._rendered: list[Unit] = []
        # What `save` has yet to tell the cache.
        self._unsaved: dict[digest.Digest, Record] = {}
        self._used: set[digest.Digest] = set()
        self._hits = 0
        self._has_added = False

    def __getitem__(self, unit: Unit) -> Record:
        return self._records[unit.digest]

    def __contains__(self, unit: Unit) -> bool:
        return unit.digest in self._records

    def rendered_families(self) -> int:
        return sum(unit.kind is Kind.FAMILY for unit in self._rendered)

    def missing(self, units: Collection[Unit]) -> list[Unit]:
        """Looks the units up in the cache, and returns those that have to be rendered."""
        with closing(self._cache):
            heads = self._cache.heads([unit.digest for unit in units if unit not in self])
        self._records.update(heads)
        self._used.update(heads)
        self._hits += len(heads)
        return [unit for unit in units if unit not in self]

    def obtain(self, units: Collection[Unit], problems: Problems) -> None:
        """Makes the head of each unit's record available, or adds the unit's errors to `problems`."""
        self._render(self.missing(units), problems)

    def prepare(self, units: Collection[Unit]) -> None:
        """Renders those of a sound plan's units that the cache has lost. The plan outlives the cache's records."""
        lacking = [unit for unit in units if not self.has_body(unit)]
        with closing(self._cache):
            cached = self._cache.present([unit.digest for unit in lacking])
        self._used.update(cached)
        self._render_again([unit for unit in lacking if unit.digest not in cached])

    def stream(self, units: Sequence[Unit]) -> Iterator[Record]:
        """Yields the whole record of each of a sound plan's units, and keeps no body that it has read."""
        with closing(self._cache):
            for start in range(0, len(units), _RECORDS_PER_QUERY):
                some = units[start : start + _RECORDS_PER_QUERY]
                cached = self._cache.whole([unit.digest for unit in some if not self.has_body(unit)])
                for unit in some:
                    yield cached.get(unit.digest) or self._in_memory(unit)

    def _in_memory(self, unit: Unit) -> Record:
        if not self.has_body(unit):
            # What a worker renders is lost with it, so the run itself repairs the cache and says so.
            leave_to_parent()
            self._render_again([unit])
        return self[unit]

    def load(self, units: Iterable[Unit]) -> None:
        """Keeps the whole record of each of a sound plan's units in memory."""
        lacking = [unit for unit in units if not self.has_body(unit)]
        if lacking:
            self.prepare(lacking)
            self._records.update(zip([unit.digest for unit in lacking], self.stream(lacking), strict=True))

    def save(self) -> None:
        """Stores the new records in the cache, and marks those that it supplied as used."""
        if not self._unsaved and not self._used:
            return
        with closing(self._cache):
            self._cache.add(self._unsaved, self._used, self._hits)
        self._has_added |= bool(self._unsaved)
        self._unsaved, self._used, self._hits = {}, set(), 0

    def save_and_prune(self) -> None:
        """Pruning comes last, since a small cache may lose the very records that this run has added."""
        self.save()
        if self._has_added:
            with closing(self._cache):
                self._cache.prune(int(self._settings.cache_size * RECORDS_SHARE))

    def has_body(self, unit: Unit) -> bool:
        """Whether the unit's whole record is in memory."""
        return unit in self and self[unit].body is not None

    def _render_again(self, units: Sequence[Unit]) -> None:
        problems = Problems()
        self._render(units, problems)
        problems.raise_errors()

    def _render(self, units: Sequence[Unit], problems: Problems) -> None:
        def render(batch: Sequence[Unit]) -> list[tuple[bytes, bytes] | None]:
            if len(problems) >= MAX_ERRORS:
                return [None] * len(batch)
            drafts = self._drafts(batch)
            for draft in drafts:
                if draft.problems.errors:
                    # A worker can hand back only records.
                    leave_to_parent()
                    problems.extend(draft.problems)
            return emit(drafts)

        batches = [units[start : start + _UNITS_PER_BATCH] for start in range(0, len(units), _UNITS_PER_BATCH)]
        jobs = job_count(self._settings.jobs, useful=len(units) // _UNITS_PER_JOB)
        done = 0
        for batch, records in parallel_map(render, batches, jobs):
            for unit, encoded in zip(batch, records, strict=True):
                if encoded is not None:
                    self._records[unit.digest] = self._unsaved[unit.digest] = Record(*encoded)
                    self._rendered.append(unit)
            done += len(batch)
            if self._progress:
                self._progress(done, len(units))
