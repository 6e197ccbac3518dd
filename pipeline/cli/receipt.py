"""A short cut for repeating an `opforge generate` that has nothing left to do.

A run that leaves its folder up to date writes `.opforge/receipt`. It lists what that run's recorder saw and the
generator's own files, and it names the manifest, which lists the outputs. If the same command line sees the same
contents and the same stamps again, a whole run would have nothing to do. Checking this needs neither the argument
parser nor the settings, which halves the time of such a run. On any difference, damage included, the whole run decides.

The file has a line with a checksum, and then a list with NUL between its items: a digest of the command line, the path
and the stamp of the manifest, the same of the list of owned files, and then the three parts of each observation.
"""

import os
import sys
from collections.abc import Sequence

from ..base import digest
from ..store.output_table import OutputTable
from ..system.observations import LOOK_AGAIN, Observation
from ..system.paths import BOOKKEEPING
from ..system.stamps import Stamp, stamp_of, stamps_in

#: The output folder when neither the command line nor the configuration names one.
DEFAULT_OUT = "build/generated"


def receipt_path(arguments: Sequence[str]) -> str:
    """Returns where the receipt of a command line would be. A folder that the configuration names has none."""
    out = DEFAULT_OUT
    for position, argument in enumerate(arguments):
        if argument.startswith("--out="):
            out = argument.removeprefix("--out=")
        elif argument == "--out" and position + 1 < len(arguments):
            out = arguments[position + 1]
    return os.path.join(out, BOOKKEEPING, "receipt")


def encode_receipt(
    arguments: Sequence[str], manifest: tuple[str, Stamp], owned: tuple[str, Stamp], observations: Sequence[Observation]
) -> bytes:
    """Returns the receipt of a run. It lapses with `owned` too, which changes when another run adds a file."""
    items = [_invocation(arguments), *map(str, manifest), *map(str, owned)]
    for observation in observations:
        items += observation
    content = os.fsencode("\0".join(items))
    return digest.of_bytes(content).encode() + b"\n" + content


def has_nothing_to_do(arguments: Sequence[str]) -> bool:
    """Whether the receipt of `opforge generate` with these arguments still holds."""
    path = receipt_path(arguments)
    try:
        with open(path, "rb") as file:
            checksum, content = file.readline().strip(), file.read()
        if checksum != digest.of_bytes(content).encode():
            return False
        invocation, manifest, manifest_stamp, owned, owned_stamp, *observations = os.fsdecode(content).split("\0")
        if invocation != _invocation(arguments):
            return False
        for kind, subject, seen in zip(observations[0::3], observations[1::3], observations[2::3], strict=True):
            if LOOK_AGAIN[kind](subject) != seen:
                return False
        with open(manifest, "rb") as file:
            _checksum, _document, attachment = file.read().split(b"\n", 2)
        if stamp_of(manifest) != int(manifest_stamp) or stamp_of(owned) != int(owned_stamp):
            return False
        outputs = OutputTable.decode(attachment)
        out = os.path.dirname(os.path.dirname(path)) or "."
        return stamps_in(out, outputs.paths, jobs=2) == outputs.stamps
    except (OSError, ValueError, KeyError):
        return False


def _invocation(arguments: Sequence[str]) -> digest.Digest:
    """Covers all that the settings and the generator's identity are made from, besides what was observed."""
    return digest.of_text(repr([list(arguments), os.getcwd(), os.path.expanduser("~"), sys.version, __file__]))
