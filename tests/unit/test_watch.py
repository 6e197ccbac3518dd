"""`opforge watch` on a library's file."""

import os
import shutil

from support.commands import generate
from support.files import snapshot, write
from support.watching import WATCHED_OPS, save_by_rename, wait_until_gone, watching, when_not_in_use


def test_watch_survives_bad_input_and_every_way_to_save(tmp_path):
    path = write(tmp_path / "src/ops.yaml", WATCHED_OPS.replace("CPU", "CUP"))
    with watching("--ops", "src/ops.yaml", "--out", "out") as next_report:
        assert not next_report()["ok"]
        save_by_rename(path, WATCHED_OPS)
        assert next_report()["written"]
        save_by_rename(path, "- func: [")
        assert next_report()["diagnostics"][0]["line"] == 1
        # As an editor that keeps a backup does: for a moment there is no file.
        when_not_in_use(os.rename, path, tmp_path / "src/ops.yaml~")
        write(path, WATCHED_OPS.replace("first", "second"))
        report = next_report()
        while not report["ok"]:
            report = next_report()
        assert report["keys"] == ["CPU"]
        when_not_in_use(shutil.rmtree, tmp_path / "src")
        assert "cannot read" in next_report()["diagnostics"][0]["message"]
        wait_until_gone(tmp_path / "src")
        save_by_rename(path, WATCHED_OPS.replace("first", "third"))
        assert next_report()["keys"] == ["CPU"]
    generate("--ops", path, "--out", "cold", "--cache", "other")
    assert snapshot("out") == snapshot("cold")
