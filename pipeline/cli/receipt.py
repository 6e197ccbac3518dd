"""A short cut for repeating an `opforge generate` that has nothing left to do.

A run that leaves its folder up to date writes `.opforge/receipt`. It lists what that run's recorder saw, the
generator's own files and the outputs. If the same command line sees the same contents and the same stamps again, a
whole run would have nothing to do. Checking this needs neither the argument parser nor the settings, which halves the
time of such a run. On any difference, damage included, the whole run decides.

The file has a line with a checksum, and then a list with NUL between its items: a digest of the command line, the sum
of the outputs' stamps, the number of observations, the three parts of each, and then the paths of the outputs.
"""

import os
import sys
from collections.abc import Iterable, Sequence

from ..base import digest
from ..system.observations import LOOK_AGAIN, Observation
from ..system.stamps import Stamp, sum_of_stamps_in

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
    return os.path.join(out, ".opforge", "receipt")


def encode_receipt(
    arguments: Sequence[str], observations: Sequence[Observation], paths: Iterable[str], stamps: Iterable[Stamp]
) -> bytes:
    """Returns the receipt of a run. The paths are relative to the output folder."""
    items = [_invocation(arguments), str(sum(stamps)), str(len(observations))]
    for observation in observations:
        items += observation
    items += paths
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
        invocation, sum_of_stamps, count, rest = os.fsdecode(content).split("\0", 3)
        if invocation != _invocation(arguments):
            return False
        *observations, paths = rest.split("\0", 3 * int(count))
        for kind, subject, seen in zip(observations[0::3], observations[1::3], observations[2::3], strict=True):
            if LOOK_AGAIN[kind](subject) != seen:
                return False
        out = os.path.dirname(os.path.dirname(path)) or "."
        return sum_of_stamps_in(out, paths.split("\0")) == int(sum_of_stamps)
    except (OSError, ValueError, KeyError):
        return False


def _invocation(arguments: Sequence[str]) -> digest.Digest:
    """Covers all that the settings and the generator's identity are made from, besides what was observed."""
    return digest.of_text(repr([list(arguments), os.getcwd(), os.path.expanduser("~"), sys.version, __file__]))
