"""The last stage: from an indexed family to its fragments, and from the fragments of all families to files.

Between the two, the linker reports clashes between families. Writing reports outputs that cannot be written.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ..base.forms import Emitted
from ..link.collect import collect
from ..link.plan import PlannedOutput
from ..link.record import encode
from ..model.registration import IndexedFamily
from ..store.state import FolderState
from ..store.writer import Batch, Staging
from ..system.workers import job_count
from ..targets.target import AnyTarget
from ..targets.unit import Kind, Unit
from .draft import Draft

#: Below this many pieces of text each, another process costs more than it saves.
_PIECES_PER_JOB = 3_000


def emit(indexed: Sequence[Draft[IndexedFamily]]) -> list[tuple[bytes, bytes] | None]:
    """Returns the head and the body of each unit's record, or None for a unit that has an error."""
    families: dict[AnyTarget, dict[Unit, IndexedFamily]] = {}
    for target, unit, family, problems in indexed:
        if family is not None and not problems.errors:
            families.setdefault(target, {})[unit] = family
    emitted: dict[Unit, list[Emitted]] = {}
    for target, families_of_target in families.items():
        emitted |= target.emit(families_of_target)
    return [_record_of(draft, emitted.get(draft.unit, ())) for draft in indexed]


def _record_of(draft: Draft[IndexedFamily], emitted: Iterable[Emitted]) -> tuple[bytes, bytes] | None:
    target, unit, _, problems = draft
    if problems.errors:
        return None
    if unit.kind is Kind.FORMS:
        emitted = target.forms.values()
    return encode(collect(unit.name, emitted, target.forms), problems, unit.entries)


def job_count_for(outputs: Sequence[PlannedOutput], asked: int | None) -> int:
    """Returns how many processes should write these outputs."""
    return job_count(asked, useful=sum(len(output.units) for output in outputs) // _PIECES_PER_JOB)


def write_files(
    batches: Sequence[Sequence[PlannedOutput]],
    contents: Callable[[Sequence[PlannedOutput]], Batch],
    state: FolderState,
    jobs: int,
    meanwhile: Callable[[], object],
) -> list[str]:
    """Brings outputs up to date, and notes their stamps in the manifest. Returns the paths whose bytes changed.

    This process calls `meanwhile` while the others start. The caller holds the folder's lock, and saves the manifest.
    """
    paths = [output.path for batch in batches for output in batch]
    with Staging(state.folder) as staging:
        staging.stage(paths, [partial(contents, batch) for batch in batches], jobs, meanwhile)
        for group, stamps in state.manifest.groups.items():
            state.ownership.add(group.owner, stamps.keys() & staging.stamps.keys())
        state.ownership.save()
        staging.publish()
    for stamps in state.manifest.groups.values():
        for path in stamps.keys() & staging.stamps.keys():
            stamps[path] = staging.stamps[path]
    return staging.changed
