"""A record for every family, from the cache or rendered now, and the plan of outputs that they make up."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing

from ..base import digest
from ..base.diagnostics import Failure
from ..base.diagnostics import Place
from ..base.diagnostics import Problems
from ..base.diagnostics import fail
from .inputs import Inputs
from ..base.limits import MAX_ERRORS
from ..link.plan import Clash
from ..link.plan import Plan
from ..link.plan import Planned
from ..system.workers import forked_map
from ..system.workers import job_count
from .settings import RECORDS_SHARE
from ..store.database import Database
from ..store.record import Record
from ..store.record import pack
from ..targets.target import FamilySource

#: Called with the families done and the families to do.
Progress = Callable[[int, int], None]
#: Below this many families each, another process costs more than it saves.
_FAMILIES_PER_JOB = 40


def render(source: FamilySource, problems: Problems) -> tuple[bytes, bytes] | None:
    """The head and body of a family's record, or None after adding its errors to `problems`."""
    own = Problems()
    packed = pack(source.name, source.target.render(source, own), own, source.entries)
    if own.errors:
        problems.extend(own)
        return None
    return packed


class Index:
    def __init__(
        self,
        families: Sequence[FamilySource],
        inputs: Inputs,
        notes: Problems,
        progress: Progress | None,
        at_hand: Mapping[digest.Digest, Record],
    ) -> None:
        """Raises Failure with every error in the inputs. `notes` takes what is wrong with the cache instead."""
        self.inputs, self._progress = inputs, progress
        self.sources = {source.key: source for source in families}
        self.database = Database(inputs.settings.cache, notes)
        self.rendered: list[FamilySource] = []
        self.warnings = problems = Problems(inputs.warnings)
        with closing(self.database):
            self.records = self.database.heads(key for key in self.sources if key not in at_hand)
            hits = list(self.records)
            self.records.update((key, at_hand[key]) for key in self.sources if key in at_hand)
            self._render([key for key in self.sources if key not in self.records], hits, problems)
        by_target: dict[str, dict[str, Record]] = {}
        for key, source in self.sources.items():
            if record := self.records.get(key):
                by_target.setdefault(source.target.name, {})[source.name] = record
                problems.extend(record.warnings(source.entries))
        try:
            self.plan = Plan(by_target.values(), self._frame, problems)
        except (LookupError, TypeError, ValueError, AttributeError):
            # The record that declares the forms is missing, for a reason among the problems; or a record is forged.
            problems.raise_errors()
            fix = "run 'opforge cache verify', or delete the cache"
            raise fail("the records in this cache do not fit together", Place(inputs.settings.cache), fix) from None
        for clash in self.plan.clashes[:MAX_ERRORS]:
            self._report(clash, problems)
        problems[:] = sorted(dict.fromkeys(problems), key=lambda problem: problem.place or Place(""))
        problems.raise_errors()
        if inputs.checkout and inputs.checkout.shim_headers:
            from .shim_headers import check_headers

            check_headers(self, inputs.checkout.shim_headers, problems)

    def _render(self, keys: list[digest.Digest], hits: list[digest.Digest], problems: Problems) -> None:
        settings, new = self.inputs.settings, []
        jobs = job_count(settings.jobs, len(keys) // _FAMILIES_PER_JOB)

        def work(key: digest.Digest) -> tuple[bytes, bytes] | None:
            return render(self.sources[key], problems) if len(problems) < MAX_ERRORS else None

        for done, (key, packed) in enumerate(forked_map(work, keys, jobs), 1):
            if packed:
                new.append((key, *packed))
                self.records[key] = Record(key, *packed)
                self.rendered.append(self.sources[key])
            if self._progress:
                self._progress(done, len(keys))
        if len(problems) >= MAX_ERRORS:
            problems.error(f"checking stopped after {MAX_ERRORS:,} errors", None)
        # The sound families of a broken file are kept too, so that the run after the fix is quick.
        self.database.update(new, hits)
        if new:
            self.database.prune(int(settings.cache_size * RECORDS_SHARE))

    def _frame(self, name: str) -> tuple[str, str] | None:
        try:
            if path := self.inputs.frames.get(name):
                return path, self.inputs.text(path)
            place = Place(os.path.join(self.inputs.aten, "templates", name))
            raise fail("this frame is missing", place, f"is this torch {self.inputs.version}? See --torch-version")
        except Failure as failure:
            self.warnings.extend(failure.diagnostics)
            return None

    def _report(self, clash: Clash, problems: Problems) -> None:
        sides = []
        for record in (clash.first, clash.second):
            source = self.sources[record.key]
            family = source.target.analyse(source, Problems())
            operators = family.operators if family else []
            named = [o for o in operators if o.label == record.claimant(clash.name)]
            named += [o for o in operators if os.path.basename(clash.name).startswith(o.name.root)] + operators
            sides.append((named[0].place, named[0].label) if named else (Place(""), source.target.name))
        (first_place, first), (place, second) = sorted(sides)
        if not any(problem.place == place and problem.related for problem in problems):
            shared = f"share the file {clash.name}" if clash.is_file else f"have one C++ name, {clash.name}"
            problems.error(
                f"'{second}' and '{first}' would {shared}", place, "rename one", (first_place, "the other is here")
            )

    def load(self, outputs: Iterable[Planned]) -> None:
        """Makes the outputs' `content` available."""
        if all(record.has_body for record in self.records.values()):
            return
        needed = list({record: None for output in outputs for record in output.records if not record.has_body})
        if not needed:
            return
        with closing(self.database):
            self.database.attach_bodies(needed)
            # A body may be damaged, or another run may have pruned it since its head was read.
            lost = [record for record in needed if not record.has_body]
            if lost:
                self._render([record.key for record in lost], [], Problems())
        for record in lost:
            record.body = self.records[record.key].body
