"""Puts the text of an output together from its frame and its units' pieces."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..base.forms import Fragment
from .frames import Frame
from .plan import PlannedOutput, UnitName
from .record import Record, slots_of

_FILES_PER_BATCH = 200
#: UTF-8 never has this byte, so it can mark where a fragment starts in the assembled text.
_MARK = b"\xfd"


def assemble(
    outputs: Sequence[PlannedOutput],
    frame_of: Callable[[PlannedOutput], Frame],
    records_of: Callable[[list[UnitName]], Iterable[Record]],
) -> Iterator[tuple[str, bytes]]:
    """Yields the path and the bytes of each output.

    `records_of` yields the whole record of each unit in turn. None of them is kept: the bodies of ATen are 35 MB, and
    merely taking that much memory from the system would be a fifth of the time of a new method.
    """
    names_by_target: defaultdict[str, set[str]] = defaultdict(set)
    for output in outputs:
        names_by_target[output.target].update(output.units)
    units = [UnitName(target, name) for target, names in names_by_target.items() for name in sorted(names)]
    texts: dict[str, dict[bytes, list[bytes]]] = {output.path: {} for output in outputs}
    for record in records_of(units):
        for path, piece in record.pieces(wanted=texts):
            for slot, text in slots_of(piece):
                texts[path].setdefault(slot, []).append(text)
    for output in outputs:
        yield output.path, frame_of(output).fill(texts.pop(output.path))


def divide(outputs: Sequence[PlannedOutput], shared_batches: int) -> list[list[PlannedOutput]]:
    """Divides outputs into batches that processes can assemble apart.

    The outputs that several units add to come first, in `shared_batches` batches at most. Each such batch goes through
    nearly every record, and holds its outputs' text until the last. The outputs of a single unit follow in small
    batches, in the order of their units, so that each record is read once.
    """
    shared = [output for output in outputs if len(output.units) > 1]
    single = [output for output in outputs if len(output.units) == 1]
    shared.sort(key=lambda output: len(output.units))
    single.sort(key=lambda output: output.units[0])
    batches = [shared[number::shared_batches] for number in range(min(shared_batches, len(shared)))]
    return batches + [single[start : start + _FILES_PER_BATCH] for start in range(0, len(single), _FILES_PER_BATCH)]


def assemble_fragments(frame: Frame, fragments: Iterable[Fragment]) -> bytes:
    """Returns a file that holds just these fragments, which may be a selection from an output's."""
    texts: defaultdict[bytes, list[bytes]] = defaultdict(list)
    for fragment in fragments:
        texts[fragment.slot.encode()].append(fragment.text.encode())
    return frame.fill(texts)


def first_lines(frame: Frame, fragments: Sequence[Fragment]) -> list[int | None]:
    """Returns the line at which each of an output's fragments starts.

    It is None for a fragment that has no place of its own: one that is blank, whose slot sorts its lines, or whose
    slot the frame does not show.
    """
    texts: defaultdict[bytes, list[bytes]] = defaultdict(list)
    for number, fragment in enumerate(fragments):
        text = fragment.text.encode()
        if text.strip() and frame.keeps_order(fragment.slot):
            text = b"%s%d%s%s" % (_MARK, number, _MARK, text)
        texts[fragment.slot.encode()].append(text)
    lines: list[int | None] = [None] * len(fragments)
    parts = frame.fill(texts).split(_MARK)
    line = 1
    for before, mark in zip(parts[::2], parts[1::2], strict=False):
        line += before.count(b"\n")
        lines[int(mark)] = line
    return lines
