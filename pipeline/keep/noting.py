"""The launcher's real compile, after which it preprocesses the source once more to write the object's note."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence

from ..base import digest
from ..system.depfiles import read_depfile
from ..system.files import read_if_present
from ..system.stamps import stamp_of_status
from . import storage
from .command_line import CompileCommand
from .notes import Note, write_note
from .usage import PREPROCESSOR_FLAGS, files_in, usage_of

#: File times advance in ticks of at most this length, and so may lag the clock.
_TICK_NS = 10_000_000


def compile_and_note(
    arguments: Sequence[str], command: CompileCommand, command_digest: digest.Digest, *, verifies: bool
) -> int:
    """Returns the compiler's exit status. With `verifies`, the object that is there would have been kept."""
    kept = read_if_present(command.output) if verifies else None
    started_ns = time.time_ns()
    time.sleep(_TICK_NS / 1e9)
    # The descriptors of Make's job server must stay open.
    status = subprocess.call(arguments, close_fds=False)
    if verifies and (status != 0 or read_if_present(command.output) != kept):
        print(f"opforge-launcher: warning: {command.output} would have been kept, and differs", file=sys.stderr)
    if status == 0 and _may_have_generated_headers(command):
        note = _note_of(command, command_digest, started_ns)
        if note is not None:
            write_note(command.output, note)
    return status if status >= 0 else 128 - status


def _may_have_generated_headers(command: CompileCommand) -> bool:
    # The depfile leaves out the files in a precompiled header, which a build gives with -include.
    if not os.path.exists(command.depfile) or "-include" in command.compiler:
        return True
    return any(storage.generated_header(os.path.join(os.getcwd(), name)) for name in read_depfile(command.depfile))


def _note_of(command: CompileCommand, command_digest: digest.Digest, started_ns: int) -> Note | None:
    """Returns None if a file has changed since the compiler started, as the object may then have either text."""
    preprocessor = subprocess.run([*command.compiler, *PREPROCESSOR_FLAGS, command.source], capture_output=True)
    if preprocessor.returncode != 0:
        return None
    folder = os.getcwd()
    usage = usage_of(preprocessor.stdout, command.source, folder)
    inputs = [*files_in(preprocessor.stdout, command.source), shutil.which(command.compiler[0]) or ""]
    stamps, versions = [], []
    for name in inputs:
        content = read_if_present(name)
        if content is None or started_ns <= (status := os.stat(name)).st_ctime_ns <= time.time_ns():
            return None
        stamps.append(stamp_of_status(status))
        versions.append(digest.of_bytes(content))
    return Note(command_digest, folder, 0, inputs, stamps, versions, usage)
