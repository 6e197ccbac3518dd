"""The launcher's real compile, beside which it preprocesses the source once more to write the object's note."""

import gc
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence

from ..base import digest
from ..system.depfiles import read_depfile
from ..system.files import read_if_present
from ..system.stamps import TICK_NS, stamp_of_status
from . import storage
from .command_line import CompileCommand
from .notes import Note, write_note
from .usage import PREPROCESSOR_FLAGS, Analysis, analyse


def compile_and_note(
    arguments: Sequence[str], command: CompileCommand, command_digest: digest.Digest, *, verifies: bool
) -> int:
    """Returns the compiler's exit status. With `verifies`, the object that is there would have been kept."""
    kept = read_if_present(command.output) if verifies else None
    started_ns = time.time_ns()
    time.sleep(TICK_NS / 1e9)
    gc.disable()  # The analysis makes many objects and no cycles.
    # The descriptors of Make's job server must stay open.
    with subprocess.Popen(arguments, close_fds=False) as compiler:
        # Where a core is idle, this hides the time of the analysis.
        analysis = _analyse(command) if _searches_an_output_folder(command) else None
    status = compiler.returncode
    if verifies and (status != 0 or read_if_present(command.output) != kept):
        print(f"opforge-launcher: warning: {command.output} would have been kept, and differs", file=sys.stderr)
    if status != 0:
        return status if status > 0 else 128 - status
    if analysis is None and _may_have_generated_headers(command):
        analysis = _analyse(command)
    if analysis is not None and (note := _note_of(analysis, command_digest, started_ns)):
        write_note(command.output, note)
    return 0


def _searches_an_output_folder(command: CompileCommand) -> bool:
    """Whether an output folder is on the include path, or is the `ATen` in a folder that is."""
    folders = [word.removeprefix("-I") for word in command.compiler]
    return any(storage.is_output_folder(folder) or storage.is_output_folder(f"{folder}/ATen") for folder in folders)


def _may_have_generated_headers(command: CompileCommand) -> bool:
    # The depfile leaves out the files in a precompiled header, which a build gives with -include.
    if not os.path.exists(command.depfile) or "-include" in command.compiler:
        return True
    return any(storage.generated_header(os.path.join(os.getcwd(), name)) for name in read_depfile(command.depfile))


def _analyse(command: CompileCommand) -> Analysis | None:
    """The compiler itself counts among the files that are read."""
    preprocessor = subprocess.run([*command.compiler, *PREPROCESSOR_FLAGS, command.source], capture_output=True)
    if preprocessor.returncode != 0:
        return None
    analysis = analyse(preprocessor.stdout, command.source, os.getcwd())
    program = shutil.which(command.compiler[0]) or ""
    analysis.contents[program] = read_if_present(program)
    return analysis


def _note_of(analysis: Analysis, command_digest: digest.Digest, started_ns: int) -> Note | None:
    """Returns None if a file has changed since the compiler started, as the object may then have either text."""
    stamps, versions = [], []
    for name, content in analysis.contents.items():
        try:
            status = os.stat(name)
        except OSError:
            return None
        if content is None or started_ns <= status.st_ctime_ns <= time.time_ns():
            return None
        stamps.append(stamp_of_status(status))
        versions.append(digest.of_bytes(content))
    return Note(command_digest, os.getcwd(), 0, list(analysis.contents), stamps, versions, analysis.usage)
