"""Makes one object or precompiled header, from the cache or with the compiler, and writes its receipt."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from ..system.depfiles import read_depfile, write_depfile
from ..system.lock import FileLock
from ..system.paths import BOOKKEEPING
from .ccache import Ccache
from .commands import Command
from .inputs import CompilerInputs
from .job import CompileJob
from .receipts import Receipts
from .user_flags import files_named_by

#: The folder in the build folder that holds the precompiled headers and their sources.
PRECOMPILED = "precompiled"
#: keeping.py stores what a source names in a file of its object's name with this suffix.
USAGE_SUFFIX = ".usage"
#: With huge pages for its `malloc`, g++ precompiles a header in a fifth less time.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


class Outcome(Enum):
    """How an output came about."""

    UP_TO_DATE = auto()
    CACHED = auto()
    COMPILED = auto()
    FAILED = auto()


class Result(NamedTuple):
    """What became of one command."""

    outcome: Outcome
    #: What the compiler printed.
    messages: str = ""
    #: The compiler's names for the files that the output depends on.
    inputs: tuple[str, ...] = ()


class Shortcut(NamedTuple):
    """Flags that save the compiler time and leave its output as it is, so that they enter no key."""

    flags: tuple[str, ...] = ()
    #: The files that the compiler need not read with these flags, and on which its output depends all the same.
    inputs: tuple[str, ...] = ()


class Compilation:
    """Runs the commands of one build. Several threads may call `make` at once."""

    def __init__(
        self, job: CompileJob, files: CompilerInputs, receipts: Receipts, ccache: Ccache, lock: FileLock
    ) -> None:
        self._job = job
        self._files = files
        self._receipts = receipts
        self._ccache = ccache
        self._lock = lock
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_stopped = False

    def make(self, command: Command, find_shortcut: Callable[[], Shortcut], *, is_cached: bool = True) -> Result:
        """`find_shortcut` is called only if the compiler has to run."""
        started = time.monotonic()
        output = self._job.working_folder / command.output
        depfile = self._job.working_folder / command.depfile
        output.parent.mkdir(exist_ok=True)
        for path in (output, depfile, Path(f"{output}.receipt"), Path(f"{output}{USAGE_SUFFIX}")):
            path.unlink(missing_ok=True)
        self._files.digest_of(command.source)

        is_header = output.parent.name == PRECOMPILED
        with self._ccache.lookup(command, is_header=is_header) if is_cached else nullcontext() as lookup:
            if lookup is not None and lookup.is_hit:
                result = Result(Outcome.CACHED, lookup.messages(), tuple(read_depfile(depfile)))
            else:
                result = self._compile(command, find_shortcut())
            # If a file was saved meanwhile, no one knows which of its texts the output has. The next build tries again.
            is_reliable = result.outcome is not Outcome.FAILED and self._files.have_stood_still(result.inputs)
            if is_reliable and lookup is not None and lookup.is_miss:
                write_depfile(depfile, "output", result.inputs)
                lookup.store(result.messages)
        depfile.unlink(missing_ok=True)
        if is_reliable:
            self._receipts.write(command, result.inputs, time.monotonic() - started)
        return result

    def stop(self) -> None:
        """Ends the compilers that are running, and starts no more."""
        self._is_stopped = True
        for process in list(self._running):
            process.terminate()

    def _compile(self, command: Command, shortcut: Shortcut) -> Result:
        if self._is_stopped:
            return Result(Outcome.FAILED)
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                [*self._job.launcher, *command.arguments, *shortcut.flags],
                cwd=self._job.working_folder,
                env=_HUGE_PAGES | os.environ,
                # The compiler holds the lock, so after a kill the next build waits for it. A daemon drops its input.
                stdin=self._lock.fileno(),
                stdout=log,
                stderr=log,
            )
            self._running.add(process)
            process.wait()
            self._running.discard(process)
            log.seek(0)
            messages = log.read().decode(errors="replace")
        if process.returncode != 0:
            return Result(Outcome.FAILED, messages or f"the compiler ended with the status {process.returncode}")
        return Result(Outcome.COMPILED, messages, self._inputs_of(command, shortcut))

    def _inputs_of(self, command: Command, shortcut: Shortcut) -> tuple[str, ...]:
        listed = read_depfile(self._job.working_folder / command.depfile)
        # clang lists the files in a precompiled header by absolute path.
        prefix = os.path.join(self._job.working_folder, "")
        names = [name.removeprefix(prefix) for name in (*listed, *shortcut.inputs)]
        names = [name for name in names if f"{BOOKKEEPING}/compile/{PRECOMPILED}/" not in name]
        return tuple(dict.fromkeys([*names, *files_named_by(command.driver.user_flags)]))
