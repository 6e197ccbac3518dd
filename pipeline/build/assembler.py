"""Gives the bytes of the outputs that a run writes, in batches that its processes can share."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from ..link.assemble import divide
from ..link.extract import Extract
from ..link.plan import PlannedOutput
from ..store.extracts import StoredExtracts
from ..store.writer import Batch
from ..system.workers import job_count
from ..targets.unit import Unit
from .linker import Linker
from .records import Records

#: Below this many pieces of text each, another process costs more than it saves.
_PIECES_PER_JOB = 3_000
#: In how many parts a cold run assembles the outputs that units share. Fewer parts would take more memory.
_BATCHES_FROM_MEMORY = 8
#: An output that this many units add to is large, and gets an extract when an edit first changes it.
LARGE_OUTPUT_UNITS = 200
#: An extract is saved again once it lacks more than this share of its output's units.
_MOST_LACKING = 0.05


class Assembler:
    """Making one renders the records that the cache has lost. The caller holds the folder's lock."""

    def __init__(
        self, linker: Linker, records: Records, stored: StoredExtracts, paths: Collection[str], jobs: int | None
    ) -> None:
        """`jobs` is the user's `--jobs`."""
        self._linker = linker
        self._records = records
        self._stored = stored
        self.outputs = linker.outputs(paths)
        #: How many processes should write the outputs.
        self.jobs = job_count(jobs, useful=sum(len(output.units) for output in self.outputs) // _PIECES_PER_JOB)
        large, others = [], []
        for output in self.outputs:
            if len(output.units) >= LARGE_OUTPUT_UNITS and not linker.replaces_most_units:
                large.append(output)
            else:
                others.append(output)
        #: Each gives the path and the bytes of some of the outputs.
        self.batches = self._batches_from_extracts(large) + self._batches_from_records(others)

    def _batches_from_records(self, outputs: Sequence[PlannedOutput]) -> list[Callable[[], Batch]]:
        units = self._linker.units_of_all(outputs)
        self._records.prepare(units)
        if sum(map(self._records.has_body, units)) > len(units) / 2:
            # The records fill the memory already, and going through them again costs little.
            shared_batches = _BATCHES_FROM_MEMORY
        else:
            # Reading the records is most of such a batch's work, so there is a second one only for an idle core.
            has_other_work = sum(len(output.units) == 1 for output in outputs) > len(units)
            shared_batches = 1 if has_other_work else min(self.jobs, 2)
        return [partial(self._linker.contents, batch) for batch in divide(outputs, shared_batches)]

    def _batches_from_extracts(self, outputs: Sequence[PlannedOutput]) -> list[Callable[[], Batch]]:
        """An output with an extract is a batch of its own. The others all need every record, so they share batches."""
        new = [output for output in outputs if not self._stored.has(output.path)]
        self._records.prepare(self._linker.units_of_all(new))
        shared_batches = min(self.jobs, 2, len(new))
        batches = [new[number::shared_batches] for number in range(shared_batches)]
        batches += [[output] for output in outputs if output not in new]
        return [partial(self._contents_from_extracts, batch) for batch in batches]

    def _contents_from_extracts(self, outputs: Sequence[PlannedOutput]) -> Iterator[tuple[str, bytes]]:
        extracts = {output.path: Extract.decode(self._stored.load(output.path)) for output in outputs}
        units = {output.path: self._linker.units_of(output) for output in outputs}
        lacked_by: defaultdict[Unit, list[str]] = defaultdict(list)
        outdated = set()
        for path, extract in extracts.items():
            lacking = [unit for unit in units[path] if unit.digest not in extract]
            for unit in lacking:
                lacked_by[unit].append(path)
            if len(lacking) > _MOST_LACKING * len(units[path]):
                outdated.add(path)
        for unit, record in zip(lacked_by, self._records.stream(list(lacked_by)), strict=True):
            for path, piece in record.pieces(wanted=lacked_by[unit]):
                extracts[path].add(unit.digest, piece)
        for output in outputs:
            extract, digests = extracts.pop(output.path), [unit.digest for unit in units[output.path]]
            if output.path in outdated:
                self._stored.save(output.path, extract.encode(digests))
            yield output.path, self._linker.frame(output).fill(extract.texts(digests))
