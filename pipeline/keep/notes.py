"""The note that the launcher leaves beside an object: what it was made from, and what its source names."""

import os
from array import array
from collections.abc import Mapping
from typing import NamedTuple

from ..base import digest
from ..system.files import read_if_present
from ..system.stamps import Stamp, stamp_of, stamps_of_targets
from . import storage
from .summaries import Usage
from .verdict import find_difference, reason_to_compile

SUFFIX = ".opforge"
#: Neither a file nor the lack of one has this stamp, as no hash is -1.
_NO_FILES_STAMP = -1


class Note(NamedTuple):
    """The three lists run side by side. The source comes first, and the compiler last."""

    #: The digest of the command and its environment.
    command: digest.Digest
    #: The folder in which the compiler ran.
    folder: str
    output_stamp: Stamp
    inputs: list[str]
    stamps: list[Stamp]
    versions: list[digest.Digest]
    usage: Usage


def read_note(output: str) -> Note | None:
    """Returns None unless there is a note, and the object is the one that it describes."""
    stored = storage.read_value(output + SUFFIX)
    if stored is None:
        return None
    command, folder, output_stamp, inputs, stamps, versions, usage = stored
    if output_stamp != stamp_of(output):
        return None
    stamps = array("q", stamps).tolist()
    return Note(command, folder, output_stamp, inputs.split("\0"), stamps, versions.split(), Usage(*usage))


def write_note(output: str, note: Note) -> None:
    """A list is stored as one string, which takes a fifth of the time for thousands of headers."""
    lists = "\0".join(note.inputs), array("q", note.stamps).tobytes(), " ".join(note.versions)
    storage.write_value(output + SUFFIX, (note.command, note.folder, stamp_of(output), *lists, tuple(note.usage)))


def review(note: Note, planned: Mapping[str, bytes | None] = {}) -> Note | str:
    """Returns the note for today's files if the object can be kept, and otherwise the reason to compile.

    `planned` has the headers that are about to be written or removed, by their real paths.
    """

    def read(path: str) -> bytes | None:
        return planned[path] if path in planned else read_if_present(path)

    # Each stamp is taken before its file is read, so an edit in between shows the next time.
    inputs, stamps, versions = list(note.inputs), stamps_of_targets(note.folder, note.inputs), list(note.versions)
    old_versions: dict[str, digest.Digest] = {}
    positions = {}
    for position, (old_stamp, stamp) in enumerate(zip(note.stamps, stamps, strict=True)):
        if stamp == old_stamp and not planned:
            continue
        path = os.path.join(note.folder, inputs[position])
        header = storage.generated_header(path)
        path = header or (os.path.realpath(path) if planned and path.endswith((".cpp", ".cc")) else path)
        if stamp == old_stamp and path not in planned:
            continue
        content = read(path)
        version = "" if content is None else digest.of_bytes(content)
        if version == versions[position]:
            continue
        if header is None or old_versions.get(header, versions[position]) != versions[position]:
            return f"{inputs[position]} has changed"
        old_versions[header], versions[position] = versions[position], version
        positions[position] = header
    if not old_versions:
        return note._replace(stamps=stamps)

    difference = find_difference(old_versions, read)
    if reason := reason_to_compile(difference, note.usage):
        return reason
    if any(difference.consulted[header] != versions[position] for position, header in positions.items()):
        return "its headers are being written"
    for position in sorted((position for position in positions if not versions[position]), reverse=True):
        del inputs[position], stamps[position], versions[position]
    for header in dict.fromkeys(difference.added):
        # With no stamp to go by, the next review reads the header.
        inputs.insert(-1, header)
        stamps.insert(-1, _NO_FILES_STAMP)
        versions.insert(-1, difference.consulted[header])
    return note._replace(inputs=inputs, stamps=stamps, versions=versions, usage=note.usage.after(difference))
