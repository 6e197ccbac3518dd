"""Makes the outdated objects, with whatever caches work.

A faulty cache never fails a build. ninja is run with the remote cache, then if need be with the local cache alone, and
then without ccache.
"""

import os
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from . import object_cache
from .build_folder import BuildFolder
from .ccache_results import CommandResult, Storage, damaged_storages, take_command_results
from .ninja import CCACHE_LOG, Ninja
from .ninja_files import FETCH_FILE
from .outdated import Outdated
from .report import CompileReport
from .toolchain import Compiler


class _CacheSetup(NamedTuple):
    """An environment in which ninja's commands use ccache."""

    environment: dict[str, str]
    #: The warning to give when ccache fails in this environment, before the next one is tried.
    warning: str


class Compilation:
    """One build's runs of ninja. It gives up each cache that fails, and tells the user of the faults."""

    def __init__(
        self, folder: BuildFolder, ninja: Ninja, compiler: Compiler, ccache: str | None, report: CompileReport
    ) -> None:
        self._folder = folder
        self._job = folder.job
        self._ninja = ninja
        self._compiler = compiler
        self._ccache = ccache
        self._report = report
        self._scratch = folder.path / "tmp"
        self._damaged: set[Storage] = set()
        self._has_given_up_a_cache = False
        #: The result of the latest command for each output. An output that no command touched is absent.
        self.results: dict[str, CommandResult] = {}

    def make(self, outdated: Outdated) -> list[str]:
        """Makes the outdated objects. Returns the outputs that did not compile."""
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir()
        failed = self._make_with_first_working_cache(outdated)
        if not self._has_given_up_a_cache:  # The warning for that covers the lesser faults.
            self._warn_of_lesser_faults()
        return failed

    def _make_with_first_working_cache(self, outdated: Outdated) -> list[str]:
        objects = outdated.objects
        for setup in self._cache_setups():
            if outdated.lacks_header:
                # If the cache has every object, the precompiled header is never made.
                objects = self._fetch(objects, setup.environment)
            failed = self._run_ninja(objects, setup.environment)
            if not any(self.results[output].is_ccache_fault for output in failed):
                return failed
            self._give_up_cache(setup.warning)
        return self._run_ninja(objects, os.environ | _rule_variables(ccache=""))

    def _cache_setups(self) -> list[_CacheSetup]:
        """Returns the setups to try in turn. A remote cache that does not answer is given up at once."""
        if self._ccache is None:
            return []
        local = object_cache.ccache_environment(self._job.cache) | _rule_variables(self._ccache)
        logged = local | {"CCACHE_TEMPDIR": self._scratch.name, "CCACHE_LOGFILE": CCACHE_LOG}
        setups = []
        remote = self._job.remote
        if remote is not None:
            if remote.is_working(self._ccache, self._compiler.command, local, self._scratch):
                warning = f"the remote cache {remote.url} sent rubbish, and is not used"
                setups.append(_CacheSetup(logged | remote.ccache_variables(), warning))
            else:
                self._give_up_cache(f"the remote cache {remote.url} is down or broken, and is not used")
        warning = f"ccache cannot use {object_cache.folder_in(self._job.cache)}, so this build goes on without it"
        setups.append(_CacheSetup(logged, warning))
        return setups

    def _fetch(self, objects: list[str], environment: dict[str, str]) -> list[str]:
        """Takes from the cache those of `objects` that it has, and compiles nothing. Returns the others."""
        # Each miss runs the program `false` in place of the compiler, and `-k 0` lets ninja go on after it.
        return self._run_ninja(objects, environment | {"ONLY_FETCH": "false"}, ["-f", FETCH_FILE, "-k", "0"])

    def _run_ninja(self, objects: list[str], environment: dict[str, str], options: Sequence[str] = ()) -> list[str]:
        """Records the result of each command that ran. Returns the outputs that failed."""
        if not objects:
            return []  # Without a target, ninja would build the whole job.
        take_command_results(self._folder)  # This discards the results that a killed build left behind.
        run = self._ninja.build(objects, environment, options)
        self._damaged |= damaged_storages(run.ccache_log)
        self.results |= take_command_results(self._folder)
        failed_outside_a_command = run.exit_status != 0 and not run.failed
        if failed_outside_a_command or any(output not in self.results for output in run.failed):
            raise self._ninja.failure(run.printed)
        return run.failed

    def _give_up_cache(self, warning: str) -> None:
        self._has_given_up_a_cache = True
        self._report.warn(warning)

    def _warn_of_lesser_faults(self) -> None:
        """Gives at most one warning for the faults that ccache got over by itself."""
        remote = self._job.remote
        if remote and any(result.has_remote_failure for result in self.results.values()):
            self._report.warn(f"the remote cache {remote.url} failed or refused some requests, which cost only time")
        elif remote and Storage.REMOTE in self._damaged:
            self._report.warn(f"the remote cache {remote.url} sent damaged entries, which cost only time")
        elif self._damaged:
            self._report.warn("the object cache held damaged entries, which were compiled again")


def _rule_variables(ccache: str) -> dict[str, str]:
    """Returns the environment variables that the rule in ninja_files.py needs. `ccache` is "" to go without it."""
    path = os.pathsep.join(["bin", os.environ.get("PATH", os.defpath)])
    return {"PATH": path, "CCACHE": ccache, "ONLY_FETCH": ""}
