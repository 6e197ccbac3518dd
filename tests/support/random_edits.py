"""Random edits and mishaps, after each of which an output folder must be what a cold run gives."""

import difflib
import json
import os
import random
import shutil
import signal
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from opforge.base.diagnostics import Failure
from opforge.build import assembler
from opforge.cli.options import INPUT_OPTIONS, RUN_OPTIONS
from opforge.cli.parser import Parser
from opforge.store import cache, manifest
from opforge.store.folder import OutputFolder
from opforge.store.stored_plan import StoredPlan
from opforge.system.stamps import NO_STAMP
from support.commands import opforge
from support.damage import damage
from support.edited_formulas import PROJECTS_WITH_FORMULAS
from support.edited_projects import PLAIN_PROJECTS
from support.files import snapshot
from support.stopping import CRASHED, in_child, stop_at

PROJECTS = PLAIN_PROJECTS | PROJECTS_WITH_FORMULAS
OUT = "kept-out"
CACHE = "kept-cache"
COLD_OUT = "cold-out"
COLD_CACHE = "cold-cache"
#: Each is a method of `Session`. One that is listed twice happens twice as often.
MISHAPS = (
    *("kill", "kill", "kill", "write_one_key", "tamper_with_outputs", "delete_outputs", "lose_cache", "prune_cache"),
    *("damage_cache", "lose_state_file", "damage_state_file", "go_back"),
)
#: The kinds of write at which a run may be killed, each with the mean number of them that it makes first.
KILL_POINTS = {"open": 10, "os.rename": 5, "os.remove": 3, "os.mkdir": 5, "os.rmdir": 3, "os.utime": 0.3, "sql": 40}


class Mismatch(AssertionError):
    """An incremental run has done something else than the cold run."""


class Verdict(NamedTuple):
    """What a command said about its inputs."""

    status: int
    diagnostics: list[dict]


class Session:
    """One project in the working folder, which must be empty. The same name and seed give the same steps."""

    def __init__(self, project_name, seed):
        self._rng = random.Random(f"{project_name} {seed}")
        self.project = PROJECTS[project_name](self._rng)
        #: How often each kind of step was taken, and how it ended.
        self.counts = Counter()
        #: What each step so far has done.
        self.log = []
        #: The project's states that were accepted, oldest first.
        self._sound_states = []
        #: Whether the last run refused its inputs.
        self.was_refused = False
        self._may_note_damage = False
        self._cold_inputs = self._cold_result = None
        self._compare()
        assert not self.was_refused, self._cold_result

    def step(self):
        """Makes one edit or mishap, and generates. Raises Mismatch."""
        # The projects are small, so the limit is lowered until some of their outputs get extracts.
        with mock.patch.object(assembler, "LARGE_OUTPUT_UNITS", 4):
            self._step()

    def _step(self):
        self.log.append([])
        if self.was_refused and self._rng.random() < 0.7:
            self._note("repair")
            self.project.restore(self._sound_states[-1])
            self._perhaps_edit()
        elif self._rng.random() < 0.3:
            mishap = self._rng.choice(MISHAPS)
            getattr(self, mishap)()
        else:
            # A run may find several edits at once, as after a pull.
            for _ in range(self._rng.choice([1, 1, 1, 3])):
                self._edit()
        self._compare()
        self.counts["(refused by both)" if self.was_refused else "(accepted by both)"] += 1

    def _note(self, kind, detail=""):
        self.counts[kind] += 1
        self.log[-1].append(f"{kind} {detail}".strip())

    def _edit(self):
        name = self._rng.choice(self.project.EDITS)
        self._note(name)
        getattr(self.project, name)()
        self.project.save()

    def _perhaps_edit(self):
        if self._rng.random() < 0.6:
            self._edit()

    # The mishaps.

    def go_back(self):
        self._note("go_back")
        self.project.restore(self._rng.choice(self._sound_states))

    def kill(self):
        before = self.project.state()
        for _ in range(self._rng.choice([1, 3])):
            self._edit()
        kind = self._rng.choice(list(KILL_POINTS))
        number = int(self._rng.expovariate(1 / KILL_POINTS[kind]))
        command = self._rng.choice(self.project.commands(OUT))
        status = in_child(lambda: stop_at(number, signal.SIGKILL, [kind]), *command, "--cache", CACHE, "--jobs", "1")
        if status == CRASHED:
            raise Mismatch("the run that was to be killed raised an exception")
        self._note("kill" if status == -signal.SIGKILL else "(ended before the kill)", f"at {kind} {number}")
        self._carry_on(before)

    def write_one_key(self):
        """Leaves the folder as `doit emit:<Key>` does."""
        if not self.project.IS_GENERATE:
            self.kill()
            return
        before = self.project.state()
        for _ in range(self._rng.choice([1, 3])):
            self._edit()
        key = self._rng.choice([None, "CPU", "CUDA", "PrivateUse1", "CompositeExplicitAutograd", "Autograd"])
        self._note("write_one_key", key or "shared")
        [[_, *arguments]] = self.project.commands(OUT)
        parser = Parser("generate", INPUT_OPTIONS, RUN_OPTIONS)
        try:
            parser.start_run(parser.read([*arguments, "--cache", CACHE])).emit([key])
        except Failure:
            self.log[-1].append("(refused)")
        self._carry_on(before)

    def _carry_on(self, before):
        """After an unfinished run, the user may keep the inputs, undo the edit, or edit further."""
        if self._rng.random() < 0.4:
            self.log[-1].append("(undone)")
            self.project.restore(before)
        if self._rng.random() < 0.3:
            self._edit()

    def _some_outputs(self):
        paths = sorted(path for path, data in snapshot(OUT).items() if data is not None)
        return [Path(OUT, path) for path in self._rng.sample(paths, min(len(paths), self._rng.choice([1, 5])))]

    def tamper_with_outputs(self):
        """Changes bytes, and keeps each file's size and mtime."""
        self._note("tamper_with_outputs")
        for path in self._some_outputs():
            status = path.stat()
            path.write_bytes(path.read_bytes().swapcase())
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        self._perhaps_edit()

    def delete_outputs(self):
        self._note("delete_outputs")
        paths = self._some_outputs()
        if paths and self._rng.random() < 0.2:
            shutil.rmtree(paths[0].parent)
        for path in paths:
            path.unlink(missing_ok=True)
        self._perhaps_edit()

    def lose_cache(self):
        self._note("lose_cache")
        shutil.rmtree(CACHE, ignore_errors=True)
        self._perhaps_edit()

    def prune_cache(self):
        self._note("prune_cache")
        size = self._rng.choice(["1", "600K", "1M", "2M"])
        assert opforge("cache", "prune", "--cache", CACHE, "--cache-size", size).status == 0
        self._perhaps_edit()

    def damage_cache(self):
        path = Path(CACHE, cache.FILE_NAME)
        if path.exists() and path.stat().st_size > 1:
            self._note("damage_cache")
            self._damage(path)
        self._perhaps_edit()

    def _damage(self, path):
        self._may_note_damage = True
        # State files hold times, so damage takes another number of random choices in each replay.
        damage(path, random.Random(self._rng.random()))

    def _some_state_files(self):
        """`owned` and the manifests stand in for each other, so one of the two must be left, and be up to date."""
        patterns = ["plan-*", "last-run", "receipt", "extracts-*/*"]
        if not self.was_refused:
            patterns += ["owned", "manifest-*"]
        paths = Path(OUT, ".opforge").glob(self._rng.choice(patterns))
        return sorted(path for path in paths if path.suffix != ".new" and path.stat().st_size > 1)

    def lose_state_file(self):
        paths = self._some_state_files()
        self._note("lose_state_file", " ".join(path.name for path in paths))
        for path in paths:
            path.unlink()
        self._perhaps_edit()

    def damage_state_file(self):
        paths = self._some_state_files()
        self._note("damage_state_file", " ".join(path.name for path in paths))
        for path in paths:
            self._damage(path)
        self._perhaps_edit()

    # The comparison.

    def _compare(self):
        self.project.save()
        cold_verdicts, cold_files, cold_plans = self._cold_run()
        self.was_refused = any(verdict.status for verdict in cold_verdicts)
        expected = snapshot(OUT) if self.was_refused else cold_files
        if self.project.IS_GENERATE and not self.was_refused and self._rng.random() < 0.5:
            self._generate_plainly(expected)
        # With a second job, another process looks for the outputs that were touched.
        verdicts = self._generate(OUT, CACHE, jobs=self._rng.choice([1, 1, 1, 2]))
        if verdicts != cold_verdicts:
            cold, kept = (json.dumps(each, indent=1) for each in (cold_verdicts, verdicts))
            raise Mismatch(f"the status or the diagnostics differ:\n{_difference(cold, kept)}")
        if cold_verdicts[0].status or not self.was_refused:
            _compare_files(expected, snapshot(OUT))
        if not self.was_refused:
            self._sound_states.append(self.project.state())
            _compare_plans(cold_plans, _plans_in(OUT))

    def _generate_plainly(self, expected):
        """Only a run without `--json` leaves a receipt, and may end early because of one."""
        [command] = self.project.commands(OUT)
        result = opforge(*command, "--cache", CACHE)
        if result.status:
            raise Mismatch(f"the cold run accepts the inputs, and this one says:\n{result.err}")
        _compare_files(expected, snapshot(OUT))

    def _cold_run(self):
        """Returns the verdicts, the files and the plans of a run with an empty cache and folder."""
        inputs = (self.project.files(), self.project.commands(COLD_OUT))
        if inputs != self._cold_inputs:
            self._cold_inputs = inputs
            self._cold_result = (self._generate(COLD_OUT, COLD_CACHE, jobs=1), snapshot(COLD_OUT), _plans_in(COLD_OUT))
            for folder in (COLD_OUT, COLD_CACHE):
                shutil.rmtree(folder, ignore_errors=True)
        return self._cold_result

    def _generate(self, out, cache_folder, jobs):
        """Runs the project's commands up to the first that fails."""
        verdicts = []
        for command in self.project.commands(out):
            result = opforge(*command, "--cache", cache_folder, "--jobs", jobs, "--json")
            diagnostics = json.loads(result.out.replace(COLD_OUT, OUT))["diagnostics"]
            if self._may_note_damage:
                diagnostics = [diagnostic for diagnostic in diagnostics if not _is_about_damage(diagnostic)]
            verdicts.append(Verdict(result.status, diagnostics))
            if result.status:
                break
        return verdicts


def _is_about_damage(diagnostic):
    message = diagnostic["message"]
    return diagnostic["severity"] == "warning" and message.startswith((f"the cache in {CACHE}", "the manifest in"))


def _plans_in(out):
    """Returns the plan of each scope in a folder. A plan whose file was lost or damaged is None."""
    folder, plans = OutputFolder(out, {}), {}
    for scope in manifest.scopes_in(folder):
        saved = manifest.Manifest(folder, scope)
        if saved.fingerprint is not None and saved.plan_stamp == NO_STAMP:
            raise Mismatch(f"the plan of the scope '{scope}' could not be saved")
        plans[scope] = None
        with closing(StoredPlan(folder, scope, saved.plan_stamp)) as plan:
            if not plan.is_empty:
                plans[scope] = {
                    "units": plan.declarations(),
                    "outputs": plan.all_rows(),
                    "forms": plan.form_digests(),
                    "claims": _claims_in(folder.bookkeeping(f"plan-3-{scope}.sqlite")),
                }
    return plans


def _claims_in(path):
    with closing(sqlite3.connect(path)) as connection:
        return set(connection.execute("SELECT * FROM claims"))


def _compare_plans(cold_plans, kept_plans):
    """A wrong plan may give the right output for many edits, or only cost time, so it is compared too."""
    for scope, cold in cold_plans.items():
        kept = kept_plans[scope]
        if kept is None or kept == cold:
            continue
        lines = [f"the plan of the scope '{scope}' differs"]
        for table in cold:
            for name in cold[table].keys() | kept[table].keys():
                if cold[table].get(name) != kept[table].get(name):
                    lines.append(f"{table}, {name}: cold {cold[table].get(name)}, incremental {kept[table].get(name)}")
        raise Mismatch("\n".join(lines[:20]))


def _compare_files(expected, actual):
    if actual == expected:
        return
    lines = [f"missing: {path}" for path in sorted(expected.keys() - actual.keys())]
    lines += [f"left over: {path}" for path in sorted(actual.keys() - expected.keys())]
    differing = sorted(path for path in expected.keys() & actual.keys() if expected[path] != actual[path])
    lines += [f"differs: {path}" for path in differing]
    if differing:
        lines.append(_difference(expected[differing[0]].decode(), actual[differing[0]].decode()))
    raise Mismatch("\n".join(lines))


def _difference(cold, incremental):
    lines = difflib.unified_diff(cold.splitlines(), incremental.splitlines(), "cold", "incremental", lineterm="")
    return "\n".join(list(lines)[:60])
