"""A short run of tests/slow/random_edits.py."""

import shutil
from pathlib import Path

import pytest
from support.commands import spawn
from support.files import snapshot
from support.random_edits import OUT, PROJECTS, Session


def cold_run_elsewhere(project, hash_seed):
    """Returns the files of a run in another folder and another process, which shares no memory with this one's."""
    shutil.rmtree("../elsewhere", ignore_errors=True)
    shutil.copytree(".", "../elsewhere", ignore=shutil.ignore_patterns("kept-*"))
    for command in project.commands(OUT):
        result = spawn("opforge", *command, "--cache", "empty", cwd="../elsewhere", PYTHONHASHSEED=str(hash_seed))
        assert result.status == 0, result.err
    return snapshot(f"../elsewhere/{OUT}")


@pytest.mark.parametrize("project", PROJECTS)
def test_random_edits_and_mishaps_end_as_a_cold_run_does(project, monkeypatch):
    Path("here").mkdir()
    monkeypatch.chdir("here")
    session = Session(project, seed=0)
    for hash_seed in (1, 2, 3):
        for _ in range(20):
            session.step()
        while session.was_refused:
            session.step()
        assert snapshot(OUT) == cold_run_elsewhere(session.project, hash_seed)
    assert session.counts["(accepted by both)"] > session.counts["(refused by both)"] > 0
