"""Output folders and caches that the release without a plan wrote are taken over, and none of their files is lost."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.commands import opforge
from support.files import edit, snapshot, write
from support.released_projects import COMMON_OPTIONS, PROJECTS, unpack

from opforge.store import cache

STATES = ["intact", "owned missing", "owned damaged", "manifest missing", "manifest damaged"]
#: An mtime that no run could have given, in seconds.
LONG_AGO = 10**9


def released(name, state="intact"):
    unpack(name, ".")
    if state != "intact":
        file_name, fault = state.split()
        path = Path("out/.opforge", file_name)
        if fault == "missing":
            path.unlink()
        else:
            path.write_bytes(path.read_bytes()[:-9])
    return PROJECTS[name]


def run(command):
    result = opforge(*command, *COMMON_OPTIONS)
    assert result.status == 0, result.err


def cold(project):
    """Returns what the project's commands write with no folder and no cache."""
    shutil.copytree(".", "cold", ignore=shutil.ignore_patterns("out", "cache", "cold"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("cold")
        for command in project.commands:
            run(command)
    files = snapshot("cold/out")
    shutil.rmtree("cold")
    return files


def record_digests():
    with closing(sqlite3.connect(f"cache/{cache.FILE_NAME}")) as connection:
        return {digest for (digest,) in connection.execute("SELECT key FROM heads")}


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("name", PROJECTS)
def test_leftovers_go_and_equal_files_stay_untouched(name, state):
    project = released(name, state)
    before = snapshot("out")
    edit(Path(project.edited_file), project.old_text, project.new_text)
    expected = cold(project)
    equal = [path for path, data in before.items() if data is not None and expected.get(path) == data]
    assert equal and expected != before
    # backend-stubs always writes the same two files for a backend, so it has no leftovers.
    assert before.keys() - expected.keys() or name == "backend-stubs"
    for path in equal:
        os.utime(Path("out", path), (LONG_AGO, LONG_AGO))
    write(Path("out/notes.txt"), "mine")

    # The first command must neither remove nor forget the files of the later ones.
    for command in project.commands:
        run(command)
    assert snapshot("out") == expected | {"notes.txt": b"mine"}
    assert {Path("out", path).stat().st_mtime for path in equal} == {LONG_AGO}


@pytest.mark.parametrize("runs_first", [False, True], ids=["at once", "after one command"])
@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("name", PROJECTS)
def test_clean_removes_every_file(name, state, runs_first):
    project = released(name, state)
    # Only the drop-in is told where its shims are.
    shims = {path: data for path, data in snapshot("out").items() if path.startswith("shims")}
    if runs_first:
        run(project.commands[0])
    write(Path("out/notes.txt"), "mine")
    assert opforge("clean", "--out", "out").status == 0
    assert snapshot("out").keys() == {"notes.txt", *shims}
    assert not Path("out/.opforge").exists()


@pytest.mark.parametrize("name", PROJECTS)
def test_old_records_are_counted_and_verified(name):
    released(name)
    old = record_digests()
    assert opforge("cache", "stats", "--json").json["records"]["entries"] == len(old) > 0
    report = opforge("cache", "verify", "--json").json
    assert (report["records"], report["wrong"], report["diagnostics"]) == (len(old), 0, [])
    assert record_digests() == old


def test_old_records_share_the_cache_and_are_pruned_first():
    [command] = released("library").commands
    old = record_digests()
    assert opforge(*command, *COMMON_OPTIONS, "--json").json["diagnostics"] == []
    new = record_digests() - old
    report = opforge("cache", "verify", *command[1:], *COMMON_OPTIONS, "--json").json
    assert (report["records"], report["compared"], report["wrong"]) == (len(old | new), len(new), 0)

    size = Path("cache", cache.FILE_NAME).stat().st_size
    # Records may take a quarter of the limit, so this is just too little.
    assert opforge("cache", "prune", "--cache-size", 4 * (size - 1)).status == 0
    left = record_digests()
    assert old - left
    assert new <= left or not old & left
    assert opforge("cache", "prune", "--cache-size", 1).status == 0
    assert record_digests() == set()
