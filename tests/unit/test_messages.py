"""How errors reach people and programs: all at once, each once, at the right place, in every form."""

import os
import subprocess
import sys

import pytest
from support.commands import TIME_LIMIT, errors, generate, opforge
from support.files import edit, write

#: A library with one misspelt dispatch key, at line 3 and column 5.
MISSPELT_KEY = """\
- func: toy::scale(Tensor self, float by) -> Tensor
  dispatch:
    CDUA: scale_cuda
"""


def test_an_error_shows_its_line_a_caret_and_the_fix(tmp_path):
    write(tmp_path / "ops.yaml", MISSPELT_KEY)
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
    for run, rendered, line in zip(runs, [1, 0, 0], [2, 2, 4], strict=True):
        [warning] = run["diagnostics"]
        assert (run["rendered"], warning["line"]) == (rendered, line)


def test_github_gets_annotations(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    path = write(tmp_path / "a,b/ops.yaml", MISSPELT_KEY)
    assert opforge("check", "--ops", path).out == (
        "::error file=a%2Cb/ops.yaml,line=3,col=5,endColumn=9::unknown dispatch key 'CDUA'%0Adid you mean 'CUDA'?\n"
    )
    assert opforge("check", "--ops", path, "--json").json["ok"] is False


@pytest.mark.parametrize(("no_colour", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour(tmp_path, no_colour, coloured):
    pytest.importorskip("termios", reason="this system has no pseudo-terminals")
    command = [sys.executable, "-m", "opforge", "check", "--ops", write(tmp_path / "ops.yaml", MISSPELT_KEY)]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_colour}
    screen, terminal = os.openpty()
    subprocess.run(command, stderr=terminal, env=environment, timeout=TIME_LIMIT)
    # The last word keeps the read from waiting for ever if opforge printed nothing.
    os.write(terminal, b"end")
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"CDUA" in shown
    assert (b"\x1b[1;31m" in shown) == coloured


@pytest.mark.parametrize("start", [" - func", "func", "---\n- fnuc"])
def test_a_mistake_in_the_first_entry_hides_no_other(tmp_path, start):
    first = f"{start}: toy::f(Tensor x) -> Tensor\n  tags: core\n"
    badly_indented = "- func: toy::g() -> ()\n   tags: core\n"
    path = write(tmp_path / "ops.yaml", first + MISSPELT_KEY + badly_indented)
    lines_before = start.count("\n")
    assert [error["line"] - lines_before for error in errors("--ops", path)] == [1, 5, 7]
