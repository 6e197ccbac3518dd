"""Kills, full disks, races and damage. After each, the next run must equal a cold one."""

import itertools
import os
import random
import resource
import shutil
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.commands import generate, opforge, spawn
from support.files import snapshot, write
from support.installed_torch import make_aten, torch_entries
from support.paths import ROOT

from opforge.store import database

BEFORE = """
- func: lib::zap(Tensor self) -> Tensor
  dispatch: {CPU: zap_cpu}
- func: old::kept(Tensor self) -> Tensor
"""
AFTER = """
- func: lib::zip(Tensor self) -> Tensor
  dispatch: {CPU: zip_cpu, CUDA: zip_cuda}
"""
RUN = ("--ops", "ops.yaml", "--out", "out")


def cold(text):
    write(Path("ops.yaml"), text)
    shutil.rmtree("cold", ignore_errors=True)
    generate("--ops", "ops.yaml", "--out", "cold", "--cache", "cold-cache")
    return snapshot("cold")


def in_child(prepare, *arguments):
    """Runs a command in a forked process, and returns its exit code, or minus the signal that ended it."""
    if process := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    status = 99
    try:
        prepare()
        result = opforge(*arguments)
        status = result.status if result.status != 1 or "error: cannot write" in result.err else 98
    finally:
        os._exit(status)


def stop_at(step, sent):
    """Sends this process a signal just before its `step`th change to a file or the database."""
    steps = itertools.count()

    def tick(*_):
        if next(steps) == step:
            os.kill(os.getpid(), sent)

    def audit(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.utime"):
            tick()

    def connect(*arguments, real=sqlite3.connect, **options):
        connection = real(*arguments, **options)
        # Python would swallow a KeyboardInterrupt inside this callback.
        connection.set_trace_callback(tick if sent == signal.SIGKILL else None)
        return connection

    signal.signal(signal.SIGINT, signal.default_int_handler)
    sqlite3.connect = connect
    sys.addaudithook(audit)


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
@pytest.mark.parametrize("then", [AFTER, BEFORE], ids=["go-on", "go-back"])
def test_stopping_at_each_step_that_writes(sent, then):
    whole = {text: cold(text) for text in (BEFORE, AFTER)}
    for step in itertools.count():
        for folder in ("out", "cache"):
            shutil.rmtree(folder, ignore_errors=True)
        write(Path("ops.yaml"), BEFORE)
        generate(*RUN)
        write(Path("ops.yaml"), AFTER)
        status = in_child(lambda step=step: stop_at(step, sent), "generate", *RUN)
        if status == 0:
            break
        assert status == (-sent if sent == signal.SIGKILL else 130)
        for path, data in snapshot("out").items():
            assert data in (whole[BEFORE].get(path), whole[AFTER].get(path)), f"{path} is half written at step {step}"
        write(Path("ops.yaml"), then)
        generate(*RUN)
        assert snapshot("out") == whole[then], f"after stopping at step {step}"
    assert step > 40


def test_a_full_disk_changes_no_output():
    after, before = cold(AFTER), cold(BEFORE)
    generate(*RUN)
    write(Path("ops.yaml"), AFTER)
    # The small headers fit under this limit, and the Register files do not.
    assert in_child(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (330, 330)), "generate", *RUN) == 1
    assert snapshot("out") == before
    generate(*RUN)
    assert snapshot("out") == after


@pytest.mark.parametrize("shared", ["folder", "cache"])
def test_racing_runs(shared):
    shutil.copy(ROOT / "dodo.py", "dodo.py")
    make_aten(Path("aten"), torch_entries("add", "sum", "view", "max", "empty"))
    outs = ["out"] * 4 if shared == "folder" else [f"out{n}" for n in range(4)]
    commands = [("opforge", "generate", "--aten", "aten", "--out", out) for out in outs[:2]]
    commands += [("doit", "generate", "aten=aten", f"out={out}") for out in outs[2:]]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda command: spawn(*command), commands))
    assert [(result.status, result.err) for result in results] == [(0, "")] * 4
    generate("--aten", "aten", "--out", "cold", "--cache", "cold-cache")
    for out in outs:
        assert snapshot(out) == snapshot("cold")
        assert generate("--aten", "aten", "--out", out)["written"] == []


def test_racing_runs_with_different_inputs_leave_one_whole_result():
    wholes = [cold(BEFORE), cold(AFTER)]
    files = [write(Path("a.yaml"), BEFORE), write(Path("b.yaml"), AFTER)] * 3
    with ThreadPoolExecutor(6) as pool:
        statuses = list(
            pool.map(lambda file: spawn("opforge", "generate", "--ops", file, "--out", "out").status, files)
        )
    assert statuses == [0] * 6
    assert snapshot("out") in wholes


def damage(path, rng):
    data = bytearray(path.read_bytes())
    if rng.random() < 0.25:
        del data[rng.randrange(1, len(data)) :]
    else:
        # Most of a small database is padding, where a flipped bit would test nothing.
        for at in rng.sample([at for at, byte in enumerate(data) if byte or at < 100], rng.choice([1, 1, 20])):
            data[at] ^= 1 << rng.randrange(8)
    path.write_bytes(data)


@pytest.mark.parametrize("file", [f"cache/{database.FILE_NAME}", "out/.opforge/manifest", "out/.opforge/owned"])
def test_damage_is_a_miss_reported_once(file):
    rng, after, reported = random.Random(file), cold(AFTER), 0
    for _ in range(40):
        for folder in ("out", "cache"):
            shutil.rmtree(folder, ignore_errors=True)
        for text in (AFTER, BEFORE):
            write(Path("ops.yaml"), text)
            generate(*RUN)
        damage(Path(file), rng)
        write(Path("ops.yaml"), AFTER)
        warnings = generate(*RUN)["diagnostics"]
        assert snapshot("out") == after
        assert len(warnings) <= 1 and all("damaged" in warning["message"] for warning in warnings)
        reported += len(warnings)
        shutil.rmtree("out")
        assert generate(*RUN)["diagnostics"] == []
    assert reported >= (10 if "sqlite" in file else 40)


def test_a_cache_that_cannot_be_made_costs_only_time():
    expected = cold(AFTER)
    write(Path("file"), "")
    [warning] = generate(*RUN, "--cache", "file/cache")["diagnostics"]
    assert "cannot be used" in warning["message"]
    assert snapshot("out") == expected
