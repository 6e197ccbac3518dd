"""`opforge watch --compile`."""

import pytest
from support.commands import opforge
from support.files import write
from support.installed_torch import in_torch
from support.marks import needs
from support.watching import save_by_rename, watching


@pytest.mark.compiles
@needs("clang++")
def test_watch_compiles_after_each_save_and_outlives_a_failed_build(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "clang++")
    monkeypatch.setenv("CXXFLAGS", "-O0")
    write(tmp_path / "ops.yaml", "- func: toy::f(int n) -> int\n  dispatch: {CompositeImplicitAutograd: toy::f}\n")
    text = "namespace toy::native { long f(long n) { return n + 1; } }\n"
    source = write(tmp_path / "k.cpp", text)
    options = ("--ops", "ops.yaml", "--out", "out", "--sources", "k.cpp", "--library", "k.so", "--compile")
    header = write(tmp_path / "include/helpers.h", "")
    with watching(*options, "--headers", header) as next_report:
        generated, compiled = next_report(), next_report()
        assert generated["written"] and "k.cpp" in compiled["compiled"]

        save_by_rename(source, text.replace("+ 1", "+"))
        generated, compiled = next_report(), next_report()
        assert generated["ok"] and "k.cpp did not compile" in compiled["diagnostics"][0]["message"]

        save_by_rename(source, text.replace("+ 1", "+ 2"))
        generated, compiled = next_report(), next_report()
        assert not generated["written"] and compiled["compiled"] == ["k.cpp"]

        save_by_rename(header, "// A header of --headers is watched too.\n")
        assert next_report()["ok"] and next_report()["ok"]
    assert "unknown dispatch key 'CPUU'" in opforge("explain", *options[:-1], "--keys", "CPUU").err
    assert in_torch(tmp_path / "k.so", "print(torch.ops.toy.f(1))") == ["3"]
