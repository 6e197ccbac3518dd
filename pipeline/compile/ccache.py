"""Asks ccache for an output, and gives it the output on a miss.

ccache is told the plain command, but never runs it. On a miss it starts, in the compiler's place, a shell that waits
for our verdict. Meanwhile we compile. So ccache sees no precompiled header or launcher, it stores only what we vouch
for, and no fault of its own can fail a build.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shlex import quote

from ..system.lock import FileLock
from . import object_cache
from .commands import Command
from .job import CompileJob
from .remote import FAILURE_COUNTERS, READ_COUNTERS, RemoteCache
from .report import CompileReport
from .toolchain import run_tool

#: This shell runs ccache, and then prints its status. Descriptor 3 carries the word `miss` from the waiting shell.
_REPORTING_SHELL = ("/bin/sh", "-c", 'errors=$1; shift; "$@" 3>&1 >/dev/null 2>"$errors"; echo $?', "sh")
#: ccache starts this in the compiler's place. It reads `_WAIT_FOR_VERDICT` from us, and fails if we have gone.
_WAITING_SHELL = "/bin/sh /dev/stdin"
_WAIT_FOR_VERDICT = 'echo miss >&3; read -r verdict; [ "$verdict" = store ] || exit 1; cat {messages} >&2; exit 0\n'


class Lookup:
    """One run of ccache. After a miss it waits until it is closed."""

    def __init__(self, arguments: list[str], environment: dict[str, str], folder: Path, lock: FileLock) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="opforge-")
        self._errors, self._messages, self._counters = (Path(self._scratch.name, name) for name in "emc")
        self._counters.touch()
        variables = {
            "CCACHE_PREFIX": _WAITING_SHELL,
            "CCACHE_STATSLOG": str(self._counters),
            "CCACHE_TEMPDIR": self._scratch.name,
        }
        self._process = subprocess.Popen(
            [*_REPORTING_SHELL, str(self._errors), *arguments],
            cwd=folder,
            env=environment | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # The shell holds the lock, so that after a kill the next build waits until ccache has stopped writing.
            stderr=lock.fileno(),
            bufsize=0,
        )
        self._say(_WAIT_FOR_VERDICT.format(messages=quote(str(self._messages))))
        answer = self._hear()
        self.is_hit = answer == b"0\n"
        self.is_miss = answer == b"miss\n"
        #: Whether ccache itself has failed, in looking up or in storing.
        self.is_faulty = not self.is_hit and not self.is_miss

    def messages(self) -> str:
        """After a hit, returns what the compiler printed when the output was made."""
        return self._errors.read_text("utf-8", "replace")

    def store(self, messages: str) -> None:
        """After a miss, has ccache store the output and the depfile, which must be in place."""
        self._messages.write_text(messages, "utf-8")
        self._say("store\n")
        self._close_input()
        self.is_faulty = self._hear() != b"0\n"

    def close(self) -> set[str]:
        """Returns the names of the counters that ccache has raised."""
        self._close_input()
        with self._scratch, self._process:
            self._process.wait()
            return set(self._counters.read_text(errors="replace").split())

    def _say(self, line: str) -> None:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):  # After a hit, ccache may have ended already.
            self._process.stdin.write(line.encode(errors="surrogateescape"))

    def _close_input(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()

    def _hear(self) -> bytes:
        assert self._process.stdout is not None
        line: bytes = self._process.stdout.readline()
        return line


class Ccache:
    """ccache during one build. A remote or local cache that fails is given up, with one warning."""

    def __init__(self, job: CompileJob, lock: FileLock, report: CompileReport) -> None:
        self._job = job
        self._lock = lock
        self._report = report
        self._program = object_cache.find_ccache()
        self._environment = object_cache.ccache_environment(job.cache)
        self._remote: RemoteCache | None = None

    def connect(self, sample: Command) -> None:
        """Asks the remote for a key that it cannot have, so that a dead one costs one timeout and not one per file."""
        remote = self._job.remote
        if remote is None or self._program is None:
            return
        version = re.findall(r"\d+", run_tool([self._program, "--version"]).stdout)[:2]
        obstacle = remote.obstacle(tuple(map(int, version)))
        if obstacle:
            self._report.warn(f"the remote cache {remote.url} is not used: {obstacle}")
            return
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "probe.cpp").write_text(f"// {Path(folder).name}\n")
            arguments = [self._program, sample.driver.arguments[0], "-MD", "-c", "probe.cpp"]
            environment = self._environment | remote.ccache_variables() | {"CCACHE_DIR": "empty"}
            probe = Lookup(arguments, environment, Path(folder), self._lock)
            counters = probe.close()
        if probe.is_miss and counters.isdisjoint((*FAILURE_COUNTERS, *READ_COUNTERS)):
            self._remote = remote
        else:
            self._report.warn(f"the remote cache {remote.url} is down or broken, and is not used")

    @contextmanager
    def lookup(self, command: Command, *, is_header: bool) -> Iterator[Lookup | None]:
        """Gives None if there is no ccache to ask."""
        program = self._program
        if program is None:
            yield None
            return
        environment = self._environment | {"CCACHE_COMPILERCHECK": f"string:{command.driver.digest}"}
        # A precompiled header is too large to send, and is of use only to the very same build of the compiler.
        remote = None if is_header else self._remote
        if is_header:
            environment["CCACHE_SLOPPINESS"] += ",pch_defines,time_macros"
        if remote is not None:
            environment |= remote.ccache_variables()
        lookup = Lookup([program, *command.arguments], environment, self._job.working_folder, self._lock)
        try:
            yield lookup
        finally:
            counters = lookup.close()
        if remote is not None and (lookup.is_faulty or not counters.isdisjoint(FAILURE_COUNTERS)):
            self._remote = None
            self._report.warn(f"the remote cache {remote.url} failed or refused a request, and was given up")
        elif lookup.is_faulty or "internal_error" in counters:
            self._program = None
            folder = object_cache.folder_in(self._job.cache)
            self._report.warn(f"ccache cannot use {folder}, so this build goes on without it")
