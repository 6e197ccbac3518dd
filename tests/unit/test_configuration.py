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
