"""Files as editors and tools save them give the clean file's output, or a message that names the cause."""

import pytest
from support.commands import opforge, spawn
from support.files import snapshot, write
from support.saved_forms import ENCODINGS, assert_every_form_gives_the_same_output, generated_files

OPS = """\
# Größe: ü
- func: toy::scale(Tensor self, str unit="µm") -> Tensor
  dispatch:
    CPU: scale

- func: toy::shift(Tensor self, int[2] by=[1, 2]) -> Tensor
  dispatch:
    CPU: scale
"""


def test_each_form_of_a_librarys_file_gives_the_same_output():
    assert_every_form_gives_the_same_output("--ops", OPS)


@pytest.mark.parametrize("name", ["opforge.toml", "pyproject.toml"])
def test_a_configuration_in_another_encoding(tmp_path, name):
    write(tmp_path / "é.yaml", OPS)
    for form in ENCODINGS.values():
        (tmp_path / name).write_bytes(form('[tool.opforge]\nops = "é.yaml"\n'))
        assert opforge("check", "--json").json["families"] == 2


def test_anchors_and_merge_keys(tmp_path):
    clean = generated_files("--ops", write(tmp_path / "ops.yaml", OPS))
    head = OPS.rpartition("  dispatch:")[0]
    aliased = head.replace("dispatch:", "dispatch: &table") + "  dispatch: *table\n"
    merged = head.replace("- func", "- &first\n  func", 1) + "  <<: *first\n"
    for text in (aliased, merged):
        assert generated_files("--ops", write(tmp_path / "ops.yaml", text)) == clean
    assert generated_files("--ops", write(tmp_path / "ops.yaml", aliased.replace("CPU", "Meta"))) != clean


def test_any_locale(tmp_path):
    path = write(tmp_path / "é.yaml", OPS)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert spawn("opforge", "generate", "--ops", path, "--out", "c", "--cache", "own", **ascii_only).status == 0
    assert snapshot("c") == generated_files("--ops", path)
    write(path, OPS.replace("str ", "strr "))
    result = spawn("opforge", "check", "--ops", path, **ascii_only)
    assert result.status == 1 and "unknown type 'strr'" in result.err


def test_a_legacy_encoding_is_named_as_the_cause(tmp_path):
    (tmp_path / "ops.yaml").write_bytes(OPS.encode("cp1252"))
    err = opforge("check", "--ops", "ops.yaml").err
    assert err.startswith("ops.yaml:1:5: error: this is not UTF-8") and "save the file as UTF-8" in err


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("ops.yaml", f"```yaml\n{OPS}```\n", "Markdown code fence"),
        ("ops.yaml", OPS.replace("CPU: ", "CPU:\u00a0", 1), "no-break space"),
        ("ops.yaml", OPS.replace("func: ", "func:\u00a0", 1), "no-break space"),
        ("ops.yaml", "", "holds no operators"),
        ("opforge.toml", '```toml\nout = "out"\n```\n', "Markdown code fence"),
        ("opforge.toml", 'out =\u00a0"out"\n', "no-break space"),
    ],
    ids=lambda value: value[:12],
)
def test_pasted_or_lost_text_is_named_as_the_cause(tmp_path, name, text, cause):
    write(tmp_path / name, text)
    assert cause in opforge("check", "--ops", "ops.yaml").err
