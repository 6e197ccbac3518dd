"""The limits on a library's file. tests/errors/test_backend_errors.py has those on a backend's."""

import pytest
from support.commands import opforge
from support.files import write
from support.limits import ALIAS_BOMB, MIB, assert_refused_briefly

ENTRY = "- func: toy::f(Tensor x) -> Tensor\n"
#: For each limit: a function that makes the input, and words from the error.
TOO_MUCH = {
    "size": (lambda: "#" * (64 * MIB + 1), "64 MiB"),
    "flow-nesting": (lambda: "[" * MIB, "32 levels"),
    "aliases": (lambda: ALIAS_BOMB, "aliases expand"),
    "schema": (lambda: f"- func: toy::f({'int a, ' * 5000}) -> ()", "16,000 characters"),
    "entry": (lambda: f"{ENTRY}  tags: {'x,' * 10 * MIB}", "100,000 characters"),
    "name": (lambda: f"- func: toy::{'f' * 300}() -> ()", "180 characters"),
    "entries": (lambda: "- a\n" * MIB, "200,000 entries"),
    "variants": (lambda: "".join(f"- func: toy::f.o{n}() -> ()\n" for n in range(5000)), "1,000 variants"),
}


@pytest.mark.parametrize(("make_text", "says"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_input_past_a_limit_is_refused(make_text, says):
    assert_refused_briefly("--ops", make_text(), says)


@pytest.mark.parametrize("text", ["- a\n" * 5000, f"{ENTRY}  variants: {'x,' * 5000}"], ids=["entries", "one-entry"])
def test_checking_stops_after_a_thousand_errors(tmp_path, text):
    diagnostics = opforge("check", "--ops", write(tmp_path / "ops.yaml", text), "--json").json["diagnostics"]
    assert len(diagnostics) <= 1001 and diagnostics[-1]["message"] == "checking stopped after 1,000 errors"


def test_comments_do_not_count_against_an_entry(tmp_path):
    path = write(tmp_path / "ops.yaml", ENTRY + "  # a long story\n" * 20_000 + "  tags: core\n")
    assert opforge("check", "--ops", path).status == 0
