"""Runs ninja until every object of a plan is up to date."""

from __future__ import annotations

import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from ..base.diagnostics import Diagnostic, Failure, fail
from . import objects, remote
from .layout import Layout
from .plan import Plan, Report, Unit
from .recipe import Recipe
from .toolchain import Compiler, Torch, ask, find_ninja, flags_in

_HITS = {"direct_cache_hit", "preprocessed_cache_hit"}
# Every process of a build inherits the lock as descriptor 9, so after a kill the next build waits for the compilers
# that were left behind. ccache logs to descriptor 8, a pipe: its log may name the remote's user.
_SHELL = ("/bin/sh", "-c", 'exec 9<&0 8>&2 2>&1 </dev/null; exec "$@"', "sh")


class CompilerErrors(Failure):
    def __init__(self, outputs: dict[Path, str]) -> None:
        super().__init__(*(Diagnostic(f"{source} did not compile\n{text}") for source, text in outputs.items()))
        self.outputs = outputs


@contextmanager
def locked(folder: Path) -> Iterator[int]:
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "a+b") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock.fileno()


class Engine:
    """Use it while holding `locked(plan.folder)`."""

    def __init__(self, plan: Plan, torch: Torch, compiler: Compiler, lock: int) -> None:
        self.plan, self.compiler, self.lock, self.folder = plan, compiler, lock, plan.folder
        self.layout = Layout(plan, torch, flags_in("CXXFLAGS"))
        self.ninja = find_ninja()
        self.ccache = objects.find_ccache()
        self.counters: dict[str, set[str]] = {}
        self.printed: dict[str, str] = {}
        self.damage: set[str] = set()

    def object_of(self, unit: Unit) -> Path:
        return self.folder / self.layout.objects[unit]

    def outdated(self) -> list[Unit]:
        """The units that `build` would compile or take from the cache."""
        with self.layout.linked():
            stale = self._prepare()[1]
        return [unit for unit in self.plan.units if self.layout.objects[unit] in stale]

    def build(self, report: Report) -> None:
        with self.layout.linked():
            recipe, stale = self._prepare()
            if self.ccache is None:
                lost = "objects are not cached" + (", the remote is not used" if self.plan.remote else "")
                report.note(f"ccache is not installed, so {lost} and an edit that is undone compiles again")
            if stale:
                self._make(recipe, stale, report)
        for unit, output in self.layout.objects.items():
            if output not in self.counters:
                report.up_to_date.append(unit.source)
            else:
                (report.cached if self.counters[output] & _HITS else report.compiled).append(unit.source)
        if made := [self.counters[header] for header in recipe.headers.values() if header in self.counters]:
            report.precompiled_header = "cached" if all(counters & _HITS for counters in made) else "compiled"
        report.output += "".join(self.printed.values())

    def _prepare(self) -> tuple[Recipe, list[str]]:
        recipe = Recipe(self.layout, self.compiler)
        recipe.write()
        self._drop_outdated()
        answer = ask([self.ninja, "-n"], cwd=self.folder)
        if answer.returncode:
            raise fail(f"ninja failed: {self.layout.real(answer.stderr.strip())}")
        stale = [line.rpartition(" ")[2] for line in answer.stdout.splitlines()]
        headers = set(recipe.headers.values())
        known = {*headers, *self.layout.objects.values()}
        stale = [output for output in stale if output in known]
        return recipe, [] if headers.issuperset(stale) else stale

    def _drop_outdated(self) -> None:
        """ninja trusts modification times, which `cp -p`, tar and rsync set back. Nothing sets back a change time."""

        @cache
        def changed(name: str) -> float:
            try:
                return os.stat(os.path.join(self.folder, name)).st_ctime_ns
            except OSError:
                return 0  # ninja sees to files that are gone.

        for record in ask([self.ninja, "-t", "deps"], cwd=self.folder).stdout.split("\n\n"):
            output, *inputs = record.split("\n    ")
            output = output.partition(": #deps")[0]
            if inputs and re.fullmatch(r"(objects/)?\w[\w.-]*", output):
                with suppress(FileNotFoundError):
                    if max(map(changed, inputs)) >= (self.folder / output).stat().st_mtime_ns:
                        (self.folder / output).unlink()

    def _make(self, recipe: Recipe, stale: list[str], report: Report) -> None:
        shutil.rmtree(self.folder / "tmp", ignore_errors=True)
        (self.folder / "tmp").mkdir()
        wanted = [output for output in stale if output not in recipe.headers.values()]
        lacks_header = len(wanted) < len(stale)
        for environment, warning in self._ways(report):
            if environment["CCACHE"] and lacks_header:
                wanted = self._run(wanted, environment | {"ONLY_FETCH": "false"}, "-f", "fetch.ninja", "-k", "0")
            failed = self._run(wanted, environment) if wanted else []
            if not warning or not any(map(self._is_ccache_fault, failed)):
                break
            report.note(warning, severity="warning")
        self._warn_of_faults(report)
        if failed:
            sources = {output: unit.source for unit, output in self.layout.objects.items()}
            sources |= {header: self.folder / name for name, header in recipe.headers.items()}
            raise CompilerErrors({sources[output]: self.printed[output] for output in failed})

    def _ways(self, report: Report) -> Iterator[tuple[dict[str, str], str]]:
        """The environments to try in turn, each with the warning for when ccache fails in it."""
        plain = {"PATH": os.pathsep.join(["bin", os.environ.get("PATH", os.defpath)]), "CCACHE": "", "ONLY_FETCH": ""}
        if self.ccache:
            local = objects.environment(self.plan.cache) | plain | {"CCACHE": self.ccache}
            logged = local | {"CCACHE_TEMPDIR": "tmp", "CCACHE_LOGFILE": "/dev/fd/8"}
            shared = self.plan.remote
            if shared and shared.answers(self.ccache, self.compiler.command, local, self.folder / "tmp"):
                yield logged | shared.environment(), f"the remote cache {shared.url} sent rubbish, and is not used"
            elif shared:
                report.note(f"the remote cache {shared.url} is down or broken, and is not used", severity="warning")
            yield logged, f"ccache cannot use {self.plan.cache / 'objects'}, so this build goes on without it"
        yield os.environ | plain, ""

    def _is_ccache_fault(self, output: str) -> bool:
        """ccache counts a compiler's failure. It counts nothing when it crashes."""
        return "ccache: error" in self.printed[output] or not self.counters[output]

    def _warn_of_faults(self, report: Report) -> None:
        shared = self.plan.remote
        refused = any(not counters.isdisjoint(remote.FAILURES) for counters in self.counters.values())
        if any(diagnostic.severity == "warning" and "cache" in diagnostic.message for diagnostic in report.diagnostics):
            return
        if shared and (refused or "remote" in self.damage):
            fault = "failed or refused some requests" if refused else "sent damaged entries"
            report.note(f"the remote cache {shared.url} {fault}, which cost only time", severity="warning")
        elif self.damage:
            report.note("the object cache held damaged entries, which were compiled again", severity="warning")

    def _run(self, outputs: Sequence[str], environment: dict[str, str], *options: str) -> list[str]:
        """Returns the outputs that failed."""
        self._collect()
        command = [*_SHELL, self.ninja, "-j", str(self.plan.jobs), *options, *outputs]
        with (
            subprocess.Popen(
                command,
                cwd=self.folder,
                env=environment | {"NINJA_STATUS": "[%f/%t] "},
                stdin=self.lock,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            ) as ninja,
            ThreadPoolExecutor(1) as pool,
        ):
            assert ninja.stdout and ninja.stderr
            log = pool.submit(ninja.stderr.read)
            try:
                said = "".join(_showing_progress(ninja.stdout))
            except BaseException:
                ninja.send_signal(signal.SIGINT)
                raise
            self._read_log(log.result())
        for output, counters, printed in self._collect():
            self.counters[output], self.printed[output] = counters, self.layout.real(printed)
        failed = re.findall(r"^FAILED: (?:\[code=\d+\] )?(\S+)", said, re.MULTILINE)
        if (ninja.returncode and not failed) or not self.printed.keys() >= set(failed):
            raise fail(f"ninja failed: {self.layout.real(said.strip())}")
        return failed

    def _read_log(self, log: str) -> None:
        fetched = set()
        for process, line in re.findall(r"^\[\S+ +(\d+) *\] (.*)", log, re.MULTILINE):
            if re.match(r"Retrieved \w+ from (http|redis|file)", line):
                fetched.add(process)
            elif objects.DAMAGE.match(line):
                self.damage.add("remote" if process in fetched else "local")

    def _collect(self) -> list[tuple[str, set[str], str]]:
        """Takes away what each step left: ccache's counters, and the compiler's messages."""
        found = []
        for log in [*self.folder.glob("*.log"), *self.folder.glob("objects/*.log")]:
            counters = log.with_suffix(".counters")
            output = str(log.relative_to(self.folder).with_suffix(""))
            words = counters.read_text(errors="replace").split() if counters.exists() else []
            found.append((output, set(words), log.read_text("utf-8", "replace")))
            log.unlink()
            counters.unlink(missing_ok=True)
        return sorted(found)


def _showing_progress(lines: Iterator[str]) -> Iterator[str]:
    terminal = sys.stderr.isatty()
    for line in lines:
        if terminal and (found := re.match(r"(\[\d+/\d+\]) (?:objects/)?(\S+)", line)):
            print(f"\r\x1b[K{found[1]} {found[2]}", end="", file=sys.stderr, flush=True)
        yield line
    if terminal:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
