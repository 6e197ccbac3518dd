"""How errors reach people and programs: all at once, each once, at the right place, in every form."""

import os
import pty
import subprocess
import sys

import pytest
from support.commands import generate, opforge
from support.files import edit, write
from support.installed_torch import ATEN, NATIVE_FUNCTIONS, make_aten, torch_entries
from support.marks import needs_data
from support.paths import DATA

OPS = """\
- func: toy::scale(Tensor self, float by) -> Tensor
  dispatch:
    CDUA: scale_cuda
"""
#: What to replace in torch's file, with what, and what the one error then says.
TYPOS = [
    ("func: abs(Tensor self)", "func: abs(Tensr self)", "did you mean 'Tensor'?"),
    ("- func: acosh.out(", "- func: acsoh.out(", "did you mean 'acosh.out'?"),
    ("structured_delegate: asin.out", "structured_delegate: asin.otu", "did you mean 'asin.out'?"),
    ("    CPU: gelu_out_cpu", "    CUP: gelu_out_cpu", "did you mean 'CPU'?"),
    ("- func: mm.out(", " - func: mm.out(", "out of line"),
    ("autogen: relu.out", "autgen: relu.out", "did you mean 'autogen'?"),
    ("func: tanh_(Tensor(a!) self) ->", "func: tanh_(Tensor(a!) self ->", "')' is missing"),
    ("func: trunc.out(Tensor self,", "func: trunc.out(Tensor slef,", "has 'Tensor self' here"),
    ("    CPU: bucketize_cpu", "   CPU: bucketize_cpu", "indentation"),
    ("func: _dirichlet_grad(", "func: _dirichlet_gard(", "did you mean '_dirichlet_grad'?"),
]


def errors(*arguments):
    result = opforge("check", *arguments, "--json")
    assert result.status == 1, result.err
    return [found for found in result.json["diagnostics"] if found["severity"] == "error"]


def test_typos_in_torchs_file_are_each_reported_once_and_follow_their_lines(tmp_path):
    text, expected = NATIVE_FUNCTIONS, {}
    for old, new, cause in TYPOS:
        expected[text.count("\n", 0, text.index(old)) + 1] = cause
        text = text.replace(old, new, 1)
    path = make_aten(tmp_path / "aten", "")
    for shift in (0, 3):
        path.write_text("# moved\n" * shift + text, encoding="utf-8")
        found = errors("--aten", "aten")
        assert [error["line"] - shift for error in found] == sorted(expected)
        for error in found:
            assert expected[error["line"] - shift] in f"{error['message']} {error['fix']}"


def test_an_error_shows_its_line_a_caret_and_the_fix(tmp_path):
    write(tmp_path / "ops.yaml", OPS)
    result = opforge("generate", "--ops", "ops.yaml", "--out", "out")
    assert result.err == (
        "ops.yaml:3:5: error: unknown dispatch key 'CDUA'\n"
        "    3 |     CDUA: scale_cuda\n"
        "      |     ^^^^ did you mean 'CUDA'?\n"
    )
    assert (result.status, result.out, (tmp_path / "out").exists()) == (1, "", False)


@pytest.mark.parametrize("before", ["", "日本語" * 3, "x" * 500], ids=["short", "wide", "long"])
def test_the_caret_stands_under_the_mistake(tmp_path, before):
    write(tmp_path / "ops.yaml", f'- func: toy::f(str s="{before}", Tensr? x=None) -> ()\n')
    _, shown, caret = opforge("check", "--ops", "ops.yaml").err.splitlines()
    assert len(shown) < 130
    assert caret.index("^^^^^ ") == shown.index("Tensr") + sum(not letter.isascii() for letter in shown)


def test_control_characters_do_not_reach_the_terminal(tmp_path):
    write(tmp_path / "ops.yaml", '- func: toy::f() -> ()\n  "\\e[2J\\n::error::x": 1\n')
    err = opforge("check", "--ops", "ops.yaml").err
    assert "unknown field" in err and "\x1b" not in err and "\n::" not in err


def test_a_clash_between_cached_families_shows_both_of_todays_places(tmp_path):
    first, second = "- func: toy::a.b(Tensor x) -> Tensor\n", "- func: toy::a_b(Tensor x) -> Tensor\n"
    for text in (first, second):
        generate("--ops", write(tmp_path / "ops.yaml", text))
    (error,) = errors("--ops", write(tmp_path / "ops.yaml", f"\n\n{first}# between\n{second}"))
    assert (error["line"], error["related"][0]["line"]) == (5, 3)


def test_a_warning_shows_on_cached_runs_at_todays_line(tmp_path):
    path = write(tmp_path / "ops.yaml", "- func: toy::f(Tensor self) -> Tensor\n  variants: method\n")
    runs = [generate("--ops", path), generate("--ops", path)]
    edit(path, "- func", "# one\n# two\n- func")
    runs.append(generate("--ops", path))
    assert [(run["rendered"], [d["line"] for d in run["diagnostics"]]) for run in runs] == [
        (1, [2]),
        (0, [2]),
        (0, [4]),
    ]


def test_a_broken_entry_hides_no_other_mistake_of_its_family(tmp_path):
    path = make_aten(tmp_path / "aten", torch_entries("asinh"))
    edit(path, "structured_delegate: asinh.out", "structured_delegate: asinh.otu")
    edit(path, "func: asinh_(Tensor(a!)", "func: asinh_(Tensr(a!)")
    assert [error["fix"] for error in errors("--aten", "aten")] == [
        "did you mean 'asinh.out'?",
        "did you mean 'Tensor'?",
    ]


def test_a_tag_that_is_misspelt_in_tags_yaml_is_one_error(tmp_path):
    path = make_aten(tmp_path / "aten", torch_entries("abs", "acos", "add", "asin"))
    edit(path.with_name("tags.yaml"), "tag: pointwise", "tag: pointwize")
    (error,) = errors("--aten", "aten")
    assert "more places" in error["message"] and "tags.yaml" in error["fix"]


def test_github_gets_annotations(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    path = write(tmp_path / "a,b/ops.yaml", OPS)
    assert opforge("check", "--ops", path).out == (
        "::error file=a%2Cb/ops.yaml,line=3,col=5,endColumn=9::unknown dispatch key 'CDUA'%0Adid you mean 'CUDA'?\n"
    )
    assert opforge("check", "--ops", path, "--json").json["ok"] is False


@pytest.mark.parametrize(("no_colour", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour(tmp_path, no_colour, coloured):
    command = [sys.executable, "-m", "opforge", "check", "--ops", write(tmp_path / "ops.yaml", OPS)]
    screen, terminal = pty.openpty()
    subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm", "NO_COLOR": no_colour})
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"CDUA" in shown and (b"\x1b[1;31m" in shown) == coloured


@needs_data
@pytest.mark.parametrize("option", ["--ops", "--backend"])
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("torch_musa/musa_functions.yaml", "torch_musa"),
        ("torch_mlu/mlu_functions.yaml", "torch_mlu"),
        ("executorch/kernels_portable_functions.yaml", "ExecuTorch"),
        ("executorch/kernels_quantized_quantized.yaml", "ExecuTorch"),
        ("ascend-op-plugin/op_plugin_functions.yaml", "op-plugin"),
    ],
)
def test_another_dialect_gets_one_message(option, name, kind):
    (error,) = errors(option, DATA / name)
    assert "looks like" in error["message"] and kind in error["message"]


@pytest.mark.parametrize(
    ("option", "text", "fix"),
    [
        ("--ops", "backend: XLA\ncpp_namespace: x\nsupported:\n- abs\n", "--backend"),
        ("--ops", torch_entries("abs", "add"), "--aten"),
        ("--ops", (ATEN / "native/tags.yaml").read_text("utf-8"), "native/"),
        ("--ops", "- func: abs\n- func: abs.out\n  dispatch: {PrivateUse1: Abs}\n", "whole schema"),
        ("--ops", "- op: abs.out\n  kernels:\n    - arg_meta: null\n      kernel_name: abs\n", "ExecuTorch"),
        ("--ops", "<!DOCTYPE html>\n<html lang: en>", "raw file"),
        ("--backend", OPS, "--ops"),
        ("--backend", "#include <torch/library.h>\nint main() {}\n", "--impl"),
        ("--aten", "backend: XLA\ncpp_namespace: x\n", "--backend"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_given_to_the_wrong_option_gets_one_message(tmp_path, option, text, fix):
    path = make_aten(tmp_path / "aten", text)
    (error,) = errors(option, "aten" if option == "--aten" else path)
    assert "looks like" in error["message"] and fix in error["fix"]


@pytest.mark.parametrize("start", [" - func", "func", "---\n- fnuc"])
def test_a_slip_in_the_first_entry_hides_no_other(tmp_path, start):
    text = f"{start}: toy::f(Tensor x) -> Tensor\n  tags: core\n{OPS}- func: toy::g() -> ()\n   tags: core\n"
    assert [error["line"] - start.count("\n") for error in errors("--ops", write(tmp_path / "o", text))] == [1, 5, 7]
