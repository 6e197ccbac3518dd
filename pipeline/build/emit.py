"""The last stage: from an indexed family to its fragments, and from the fragments of all families to files.

Between the two, the linker reports clashes between families. Writing reports outputs that cannot be written.
"""

from collections.abc import Callable, Iterable, Sequence

from ..base.forms import Emitted
from ..link.collect import collect
from ..link.record import encode
from ..model.registration import IndexedFamily
from ..products.options import Style
from ..store.foreign_files import refuse_foreign_files
from ..store.state import FolderState
from ..store.writer import Batch, Staging
from ..targets.target import AnyTarget
from ..targets.unit import Kind, Unit
from .draft import Draft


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


def write_files(
    paths: Iterable[str],
    batches: Sequence[Callable[[], Batch]],
    state: FolderState,
    jobs: int,
    meanwhile: Callable[[], object],
    style: Style,
) -> list[str]:
    """Brings outputs up to date, and notes their stamps in the manifest. Returns the paths whose bytes changed.

    This process calls `meanwhile` while the others start. The caller holds the folder's lock, and saves the manifest.
    """
    with Staging(state.folder) as staging:
        staging.stage(paths, batches, jobs, meanwhile)
        if not style.replaces_foreign_files and not state.owns_just_its_outputs():
            refuse_foreign_files(staging.replaced, state.ownership.paths(), state.folder)
        state.take_ownership(staging.stamps)
        staging.publish()
    state.manifest.note_written(staging.stamps)
    return staging.changed
