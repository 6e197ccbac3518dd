"""The last line of a record's head: the forms that its unit declares, and its warnings.

The line is the JSON list `[forms, warnings]`. Every run needs a digest of every form, and only those of the files that
it writes whole, so each form is `[name, the user's frames that it names, the rest as a JSON text]`. A warning is
`[message, place, fix]`, where the place is relative to one of the unit's entries.
"""

import json
from collections.abc import Sequence
from functools import cached_property

from ..base.diagnostics import Diagnostic, Place
from ..base.forms import Form, Joining, Listing, OwnFrame, Slot, UserFrame
from ..base.locations import Step
from ..syntax.entries import Entry


class DeclaredForm:
    """A form from a record, which is decoded when it is first needed."""

    def __init__(self, name: str, user_frames: list[str], encoded: str) -> None:
        self.name = name
        self.user_frames = user_frames
        self.encoded = encoded

    @cached_property
    def form(self) -> Form:
        frame, encoded_slots, step, always, exclusive, key, listing = json.loads(self.encoded)
        slots = {
            slot: Slot(start, Joining(joining), None if nested is None else _decode_frame(nested))
            for slot, (start, joining, nested) in encoded_slots.items()
        }
        listing = None if listing is None else Listing(listing)
        return Form(self.name, _decode_frame(frame), slots, Step(step), tuple(always), exclusive, key, listing)


def encode_declarations(forms: Sequence[Form], warnings: Sequence[Diagnostic], entries: Sequence[Entry]) -> str:
    if not forms and not warnings:
        return ""
    placed = [(warning.message, _relative_place(warning.place, entries), warning.fix) for warning in warnings]
    return json.dumps([[(form.name, user_frames_of(form), _encode_form(form)) for form in forms], placed])


def decode_declarations(line: str, entries: Sequence[Entry]) -> tuple[list[DeclaredForm], list[Diagnostic]]:
    """Returns the forms, and the warnings at the places where the unit's entries stand today."""
    forms, placed = json.loads(line)
    warnings = []
    for message, relative, fix in placed:
        place = None
        if relative is not None:
            number, lines_below, column, width = relative
            place = Place(entries[number].path, entries[number].line + lines_below, column, width)
        warnings.append(Diagnostic(message, place, fix, "warning"))
    return [DeclaredForm(*form) for form in forms], warnings


def user_frames_of(form: Form) -> list[str]:
    """Returns the names of the user's frames that the files of a form are made from."""
    frames = [form.frame, *[slot.nested for slot in form.slots.values()]]
    return [frame.name for frame in frames if isinstance(frame, UserFrame)]


def _relative_place(place: Place | None, entries: Sequence[Entry]) -> tuple[int, int, int, int] | None:
    """Returns the number of the entry that holds a place, and how many lines below its start the place is."""
    if place is None:
        return None
    starts = [
        (entry.line, entry.column, number)
        for number, entry in enumerate(entries)
        if entry.path == place.path and (entry.line, entry.column) <= (place.line, place.column)
    ]
    if not starts:
        return None
    line, _, number = max(starts)
    return number, place.line - line, place.column, place.width


def _encode_form(form: Form) -> str:
    slots = {name: (slot.start, slot.joining, _encode_frame(slot.nested)) for name, slot in form.slots.items()}
    return json.dumps(
        [_encode_frame(form.frame), slots, form.step, form.always, form.exclusive, form.key, form.listing]
    )


def _encode_frame(frame: OwnFrame | UserFrame | None) -> dict[str, str] | None:
    if frame is None:
        return None
    return {"text": frame.text} if isinstance(frame, OwnFrame) else {"name": frame.name}


def _decode_frame(value: dict[str, str]) -> OwnFrame | UserFrame:
    return OwnFrame(value["text"]) if "text" in value else UserFrame(value["name"])
