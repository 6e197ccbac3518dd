"""Runs ninja in a build folder, and reads what it prints."""

import re
import signal
import subprocess
import sys
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ..base.diagnostics import Failure, fail
from ..system.lock import FileLock
from .build_folder import BuildFolder
from .toolchain import find_ninja, run_tool

#: The file to which ccache must write its log. It is a pipe, as the log may name the remote cache's user.
CCACHE_LOG = "/dev/fd/8"
# ninja starts through a shell that rearranges its descriptors. The folder's lock arrives as standard input and moves to
# descriptor 9. Every process of a build inherits it, so after a kill the next build waits for the compilers that were
# left behind. The pipe that arrives as standard error moves to descriptor 8, and ninja's errors join its output.
_REDIRECTING_SHELL = ("/bin/sh", "-c", 'exec 9<&0 8>&2 2>&1 </dev/null; exec "$@"', "sh")

_STATUS_FORMAT = "[%f/%t] "
_STATUS_LINE = re.compile(r"(?P<progress>\[\d+/\d+\]) (?:objects/)?(?P<output>\S+)")
_FAILED_LINE = re.compile(r"^FAILED: (?:\[code=\d+\] )?(\S+)", re.MULTILINE)
_CLEAR_LINE = "\r\x1b[K"


class NinjaResult(NamedTuple):
    """How one run of ninja ended."""

    exit_status: int
    #: The outputs whose commands failed.
    failed: list[str]
    #: What ninja itself printed. The compilers' messages go to files.
    printed: str
    ccache_log: str


class Ninja:
    """Runs ninja on a build folder whose ninja files and links are in place. Outputs are named relative to it."""

    def __init__(self, folder: BuildFolder, lock: FileLock) -> None:
        self._program = find_ninja()
        self._folder = folder
        self._lock = lock

    def would_make(self, outputs: Collection[str]) -> list[str]:
        """Returns those of `outputs` that ninja would make, in its order."""
        result = run_tool([self._program, "-n"], cwd=self._folder.path)
        if result.returncode != 0:
            raise self.failure(result.stderr)
        # A status line, in whatever format the user has set, ends in the rule's description, which is the output.
        last_words = [line.rpartition(" ")[2] for line in result.stdout.splitlines()]
        return [word for word in last_words if word in outputs]

    def recorded_inputs(self) -> dict[str, list[str]]:
        """Returns the files that the compiler read when it last made each output."""
        listing = run_tool([self._program, "-t", "deps"], cwd=self._folder.path).stdout
        inputs_by_output = {}
        # Each paragraph is a line `OUTPUT: #deps ...`, and then an indented line for each input.
        for paragraph in listing.split("\n\n"):
            heading, *inputs = paragraph.split("\n    ")
            inputs_by_output[heading.partition(": #deps")[0]] = inputs
        return inputs_by_output

    def build(self, outputs: Sequence[str], environment: dict[str, str], options: Sequence[str] = ()) -> NinjaResult:
        """Makes `outputs`, and shows the progress on a terminal."""
        command = [*_REDIRECTING_SHELL, self._program, "-j", str(self._folder.job.processes), *options, *outputs]
        with (
            subprocess.Popen(
                command,
                cwd=self._folder.path,
                env=environment | {"NINJA_STATUS": _STATUS_FORMAT},
                stdin=self._lock.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            ) as process,
            ThreadPoolExecutor(1) as pool,
        ):
            assert process.stdout and process.stderr
            # A thread empties the second pipe, as ccache would block if it filled.
            ccache_log = pool.submit(process.stderr.read)
            try:
                printed = _read_showing_progress(process.stdout)
            except BaseException:
                process.send_signal(signal.SIGINT)
                raise
        return NinjaResult(process.returncode, _FAILED_LINE.findall(printed), printed, ccache_log.result())

    def failure(self, printed: str) -> Failure:
        """Returns the error for a run in which ninja itself failed, rather than a compiler."""
        return fail(f"ninja failed: {self._folder.with_real_paths(printed.strip())}")


def _read_showing_progress(lines: Iterable[str]) -> str:
    """Returns the lines joined. Meanwhile a terminal shows the latest status line."""
    if not sys.stderr.isatty():
        return "".join(lines)
    lines_read = []
    for line in lines:
        lines_read.append(line)
        status = _STATUS_LINE.match(line)
        if status:
            print(f"{_CLEAR_LINE}{status['progress']} {status['output']}", end="", file=sys.stderr, flush=True)
    print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
    return "".join(lines_read)
