"""Whatever is wrong around the program, it succeeds or says why not."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support.commands import generate, run
from support.files import snapshot, write
from support.marks import needs

from opforge.store import cache
from opforge.system.lock import FileLock

RUN = ("--ops", "ops.yaml", "--out", "out")
GENERATE = f"{sys.executable} -m opforge generate {' '.join(RUN)}"
OPERATORS = "- func: lab::zap(Tensor self) -> Tensor\n"


@pytest.fixture(autouse=True)
def operators():
    return write(Path("ops.yaml"), OPERATORS)


@pytest.mark.parametrize("closed", [">&-", "2>&-", ">&- 2>&-"])
def test_a_closed_stream_stops_nothing(closed):
    assert run("sh", "-c", f"{GENERATE} {closed}")[::2] == (0, "")
    assert generate(*RUN)["written"] == []


def test_a_full_standard_output_gets_a_message():
    result = run("sh", "-c", f"{GENERATE} >/dev/full")
    assert result.status == 1
    assert result.err == "opforge: error: cannot go on, or cannot print the result: No space left on device\n"


def test_a_working_folder_that_is_gone_gets_a_message():
    result = run("sh", "-c", f"mkdir gone && cd gone && rmdir ../gone && {GENERATE}")
    assert (result.status, result.err) == (1, "opforge: error: the working folder no longer exists\n")


def has_open(process_id, path):
    try:
        return any(entry.samefile(path) for entry in Path(f"/proc/{process_id}/fd").iterdir())
    except FileNotFoundError:
        return False  # The process has just closed another file.


def test_a_run_that_waits_behind_clean_writes_the_folder_anew(operators):
    generate(*RUN)
    write(operators, OPERATORS.replace("zap", "zip"))
    with FileLock("out/.opforge/lock"):
        waiting = subprocess.Popen(GENERATE.split(), stdout=subprocess.DEVNULL)
        while not has_open(waiting.pid, "out/.opforge/lock"):
            assert waiting.poll() is None
        shutil.rmtree("out")
    assert waiting.wait() == 0
    generate("--ops", "ops.yaml", "--out", "cold")
    assert snapshot("out") == snapshot("cold")


def test_a_locked_cache_is_waited_for_once_and_reported(operators, monkeypatch):
    generate(*RUN)
    write(operators, OPERATORS.replace("zap", "zip"))
    monkeypatch.setattr(cache, "_PATIENCE", 0.01)
    opened, connect = [], sqlite3.connect
    with closing(connect(f"cache/{cache.FILE_NAME}", isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        monkeypatch.setattr(sqlite3, "connect", lambda path, **rest: opened.append(path) or connect(path, **rest))
        [warning] = generate(*RUN)["diagnostics"]
    assert warning["message"].endswith("database is locked")
    assert sum(path.endswith(cache.FILE_NAME) for path in opened) == 1
    assert Path("out/lab/ops/zip.h").is_file()


def test_a_picture_among_the_templates_is_no_error():
    write(Path("mine/register/wrapper.cpp.j2"), '// mine\n{% include "opforge/register/wrapper.cpp.j2" %}')
    Path("mine/logo.png").write_bytes(b"\x89PNG\r\n\x1a\n\xff")
    generate(*RUN, "--templates", "mine")
    assert "// mine" in Path("out/lab/RegisterCompositeImplicitAutograd.cpp").read_text()


@needs("make")
def test_make_goes_on_once_an_input_is_renamed(operators):
    command = f"{sys.executable} -m opforge generate --ops *.yaml --out out --stamp done --depfile done.d"
    write(Path("Makefile"), f"done:\n\t{command}\n-include done.d\n")
    assert run("make").status == 0
    write(operators.rename("renamed.yaml"), OPERATORS.replace("zap", "zip"))
    assert run("make").status == 0
    assert Path("out/lab/ops/zip.h").is_file()
