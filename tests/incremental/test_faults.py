"""Kills, full disks, races and damage. After each, the next run must equal a cold one."""

import itertools
import random
import resource
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from support.checkouts import make_checkout
from support.commands import generate, opforge, spawn
from support.damage import damage
from support.files import snapshot, write
from support.installed_torch import make_aten, torch_entries
from support.paths import ROOT
from support.stopping import in_child, stop_at

from opforge.store import cache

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
MANIFEST = "out/.opforge/manifest-2-all"
PLAN = "out/.opforge/plan-3-all.sqlite"


def cold(text):
    write(Path("ops.yaml"), text)
    shutil.rmtree("cold", ignore_errors=True)
    generate("--ops", "ops.yaml", "--out", "cold", "--cache", "cold-cache")
    return snapshot("cold")


@pytest.mark.parametrize(
    ("sent", "then"),
    [
        pytest.param(signal.SIGKILL, BEFORE, id="kill-and-go-back"),
        pytest.param(signal.SIGINT, AFTER, id="ctrl-c-and-go-on"),
        pytest.param(signal.SIGKILL, AFTER, id="kill-and-go-on", marks=pytest.mark.long),
        pytest.param(signal.SIGINT, BEFORE, id="ctrl-c-and-go-back", marks=pytest.mark.long),
    ],
)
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


@pytest.mark.parametrize(("kind", "was_there"), [("os.mkdir", False), ("os.rename", False), ("os.rmdir", True)])
def test_a_kill_leaves_no_empty_folder_behind(kind, was_there):
    """The shims stand several folders deep, and those folders hold nothing else."""
    make_checkout()
    plain = ("--aten", "aten/src/ATen", "--out", "out")
    generate(*plain)
    expected = snapshot("out")
    for step in itertools.count():
        if was_there:
            generate(*plain, "--aoti")
        command = ("generate", *plain) if was_there else ("generate", *plain, "--aoti")
        status = in_child(lambda step=step: stop_at(step, signal.SIGKILL, [kind]), *command)
        generate(*plain)
        assert snapshot("out") == expected, f"after stopping at step {step}"
        if status != -signal.SIGKILL:
            break
    assert status == 0 and step > 1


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


@pytest.mark.parametrize("file", [f"cache/{cache.FILE_NAME}", MANIFEST, "out/.opforge/owned"])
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


@pytest.mark.parametrize("file", [PLAN, "out/.opforge/last-run"])
def test_damage_to_what_any_run_can_make_again_costs_only_time(file):
    rng, after = random.Random(file), cold(AFTER)
    for _ in range(40):
        write(Path("ops.yaml"), BEFORE)
        generate(*RUN)
        damage(Path(file), rng)
        write(Path("ops.yaml"), AFTER)
        assert generate(*RUN)["diagnostics"] == []
        assert snapshot("out") == after


@pytest.mark.parametrize("table", ["units", "heads", "outputs", "claims", "forms"])
def test_a_plan_that_lost_rows_is_not_trusted(table):
    edited = BEFORE.replace("zap_cpu", "zap_new") + AFTER
    expected = cold(edited)
    write(Path("ops.yaml"), BEFORE)
    generate(*RUN)
    with closing(sqlite3.connect(PLAN)) as connection, connection:
        assert connection.execute(f"DELETE FROM {table}").rowcount
    write(Path("ops.yaml"), edited)
    generate(*RUN)
    assert snapshot("out") == expected


@pytest.mark.parametrize("file", [PLAN, MANIFEST, "out/.opforge/owned"])
def test_a_lost_state_file_forgets_no_output(file):
    after = cold(AFTER)
    write(Path("ops.yaml"), BEFORE)
    generate(*RUN)
    Path(file).unlink()
    write(Path("ops.yaml"), AFTER)
    generate(*RUN)
    assert snapshot("out") == after


@pytest.mark.parametrize("file", [PLAN, MANIFEST])
def test_a_state_file_from_an_earlier_run_is_not_trusted(file):
    before = cold(BEFORE)
    generate(*RUN)
    earlier = Path(file).read_bytes()
    write(Path("ops.yaml"), AFTER)
    generate(*RUN)
    Path(file).write_bytes(earlier)
    write(Path("ops.yaml"), BEFORE)
    generate(*RUN)
    assert snapshot("out") == before


@pytest.mark.parametrize("file", ["out/.opforge/receipt", MANIFEST])
def test_damage_to_what_a_receipt_reads_hides_no_edit_to_an_output(file):
    rng, after = random.Random(0), cold(AFTER)
    for _ in range(20):
        assert opforge("generate", *RUN).status == 0
        damage(Path(file), rng)
        write(Path("out/lib/ops/zip.h"), "edited")
        assert opforge("generate", *RUN).status == 0
        assert snapshot("out") == after


def test_a_cache_that_cannot_be_made_costs_only_time():
    expected = cold(AFTER)
    write(Path("file"), "")
    [warning] = generate(*RUN, "--cache", "file/cache")["diagnostics"]
    assert "cannot be used" in warning["message"]
    assert snapshot("out") == expected
