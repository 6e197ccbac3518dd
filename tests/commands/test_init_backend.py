"""The backend starter, which only an installed torch can check. tests/unit/test_init.py has the rest."""

from pathlib import Path

from support.commands import opforge
from support.files import snapshot, write


def test_init_writes_a_sound_project_and_overwrites_nothing(tmp_path):
    write(Path("README.md"), "mine")
    assert opforge("init", "backend", "--name", "abacus").status == 0
    assert opforge("check").status == 0
    assert Path("README.md").read_text() == "mine"
    assert '"abacus"' in Path("torch_abacus.py").read_text()
    before = snapshot(tmp_path)
    result = opforge("init", "ops")
    assert result.status == 1 and "'opforge.toml' exists already" in result.err
    assert [opforge("init", "backend", "new", "--name", name).status for name in ("cuda", "a-b", "x2")] == [2, 2, 2]
    assert snapshot(tmp_path) == before
