"""A second look at a failed run's errors, so that one mistake gets one message.

Families are checked one by one, and cannot tell that their errors have a common cause: a file of the wrong kind, a
misspelt name, a missing tag. Only a failed run pays for looking, and it stays a failed run.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ..base.diagnostics import Diagnostic
from ..base.diagnostics import Failure
from ..base.diagnostics import Place
from .inputs import Inputs
from ..base.limits import MAX_ERRORS
from ..syntax.file_kinds import Role
from ..syntax.file_kinds import mismatch
from ..syntax.text import decode
from ..targets.target import FamilySource
from .misspelt_names import without_knock_on_errors

#: A tag that this many entries use is missing from tags.yaml, rather than misspelt in each.
_MANY_USES = 10
#: Ten times torch's inputs. Searching more than this for misspelt names would hold up the report.
_MOST_BYTES = 8 * 2**20


def reviewed(failure: Failure, inputs: Inputs, families: Sequence[FamilySource]) -> Failure:
    found = [d for d in dict.fromkeys(failure.diagnostics) if not d.message.startswith("checking stopped")]
    stopped = len(failure.diagnostics) >= MAX_ERRORS
    for path, role in _roles(inputs):
        others = [d for d in found if not d.place or d.place.path != path]
        refused = any(d.severity == "error" and d.place and d.place.path == path for d in found)
        if refused and (verdict := mismatch(path, decode(path, inputs.files[path], "replace"), role)):
            found = [*others, verdict]
    found = _with_tags_once(found, inputs)
    if not stopped and sum(map(len, inputs.files.values())) < _MOST_BYTES:
        found = without_knock_on_errors(found, families)
    found.sort(key=lambda d: d.place or Place(""))
    if len(found) >= MAX_ERRORS:
        found[MAX_ERRORS:] = [Diagnostic(f"checking stopped after {MAX_ERRORS:,} errors")]
    return type(failure)(*found)


def _roles(inputs: Inputs) -> Iterator[tuple[str, Role]]:
    yield from ((inputs.operators, "aten"), (inputs.tags, "tags"))
    yield from ((path, "ops") for path in inputs.settings.ops)
    yield from ((path, "backend") for path in inputs.settings.backends)


def _with_tags_once(found: list[Diagnostic], inputs: Inputs) -> list[Diagnostic]:
    for message, uses in Counter(d.message for d in found if d.message.startswith("unknown tag ")).items():
        if uses >= _MANY_USES:
            first = min(d for d in found if d.message == message)
            fix = f"{first.fix} Or" if first.fix.endswith("?") else "correct them, or"
            fix += f" add it to {inputs.tags or 'the tags.yaml of the folder given to --aten'}"
            found = [d for d in found if d.message != message]
            found.append(first._replace(message=f"{message}, here and in {uses - 1} more places", fix=fix))
    return found
