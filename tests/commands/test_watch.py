"""`opforge watch` on ATen's inputs, and across edits to the configuration."""

from support.files import edit, write
from support.installed_torch import make_aten, torch_entries
from support.watching import WATCHED_OPS, save_by_rename, watching


def test_watch_follows_frames_and_the_configuration(tmp_path):
    make_aten(tmp_path / "aten", torch_entries("abs"))
    configuration = write(tmp_path / "opforge.toml", 'aten = "aten"\nout = "out"\n')
    path = write(tmp_path / "ops.yaml", WATCHED_OPS)
    with watching() as next_report:
        assert next_report()["rendered"] == 1
        edit(tmp_path / "aten/templates/RegisterSchema.cpp", "#include", "// edited\n#include")
        assert next_report()["written"] == ["ATen/RegisterSchema.cpp"]
        save_by_rename(configuration, "atne = 1\n")
        assert next_report()["diagnostics"][0]["fix"] == "did you mean 'aten'?"
        save_by_rename(configuration, 'ops = "ops.yaml"\nout = "out"\n')
        assert "toy/RegisterCPU.cpp" in next_report()["written"]
        save_by_rename(path, WATCHED_OPS.replace("first", "second"))
        assert next_report()["keys"] == ["CPU"]
