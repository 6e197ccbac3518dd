"""Options, the configuration file, and the choice of a torch release."""

from pathlib import Path

import pytest
from support.commands import generate, opforge
from support.files import write

OPS = "- func: lib::zap(Tensor self, str mode) -> Tensor\n"


@pytest.mark.parametrize(("name", "head"), [("opforge.toml", ""), ("pyproject.toml", "[tool.opforge]\n")])
def test_paths_are_relative_to_the_configuration(name, head, monkeypatch):
    write(Path("project/yaml/ops.yaml"), OPS)
    write(Path("project", name), head + 'ops = ["yaml/ops.yaml"]\nout = "made"\n')
    monkeypatch.delenv("OPFORGE_CACHE")
    monkeypatch.chdir("project/yaml")
    generate()
    assert Path("../made/lib/Functions.h").is_file()
    assert any(Path("../cache").iterdir())


def test_inputs_on_the_command_line_replace_all_configured_ones():
    write(Path("opforge.toml"), 'ops = ["missing.yaml"]\nbackend = "missing.yaml"\nout = "made"\n')
    generate("--ops", write(Path("ops.yaml"), OPS))
    assert Path("made/lib/Functions.h").is_file()


@pytest.mark.parametrize(
    ("arguments", "config", "expected"),
    [
        (["generate", "--otu", "x"], "", "did you mean '--out'?"),
        (["genrate"], "", "did you mean 'generate'?"),
        (["generate"], "", "there is no input"),
        (["check", "--aten", "torch", "--impl", "a.cpp"], "", "not ATen's"),
        (["generate", "--aten", "torch", "--jobs", "0"], "", "must be a whole number"),
        (["generate"], 'aten = "torch"\ncahce = "x"\n', "opforge.toml:2:1: error: unknown configuration key 'cahce'"),
        (["generate"], "aten = torch\n", "opforge.toml:1:8: error: invalid TOML"),
    ],
)
def test_bad_usage(arguments, config, expected):
    write(Path("opforge.toml"), config)
    result = opforge(*arguments)
    assert result.status == 2
    assert expected in result.err


def test_a_newer_release_gets_the_newest_rules_and_a_warning_on_every_run():
    for _ in range(2):
        summary = generate("--ops", write(Path("ops.yaml"), OPS), "--out", "out", "--torch-version", "3.0")
        assert "newer than this opforge" in summary["diagnostics"][0]["message"]
    assert "::std::string_view mode" in Path("out/lib/ops/zap.h").read_text()


@pytest.mark.parametrize("spellings", [["./ops.yaml"], ["ops.yaml", "./ops.yaml"]])
def test_the_configured_input_keeps_its_options_however_it_is_spelt(spellings):
    write(Path("ops.yaml"), OPS + "  dispatch: {CPU: zap_cpu}\n")
    write(Path("formulas.yaml"), "- name: lib::zap(Tensor self, str mode) -> Tensor\n  self: grad\n")
    write(Path("opforge.toml"), 'ops = "ops.yaml"\nderivatives = "formulas.yaml"\nout = "made"\n')
    generate(*[f"--ops={spelling}" for spelling in spellings])
    assert Path("made/lib/Derivatives.cpp").is_file()


def test_options_that_only_aten_takes_lapse_with_it():
    write(Path("opforge.toml"), 'aten = "torch"\nautograd = true\n')
    assert opforge("check", "--ops", write(Path("ops.yaml"), OPS)).status == 0


def test_configured_json_reports_a_failure_too():
    write(Path("opforge.toml"), 'ops = "missing.yaml"\njson = true\n')
    assert opforge("generate").json["ok"] is False
    assert opforge("import", "missing.cpp").out == ""


@pytest.mark.parametrize("flag", ["--mps", "--aoti", "--no-native-aot"])
def test_a_flag_that_does_nothing_for_a_library_gets_a_warning(flag):
    [warning] = generate("--ops", write(Path("ops.yaml"), OPS), flag)["diagnostics"]
    assert warning["message"] == f"{flag} has no effect on a library"
