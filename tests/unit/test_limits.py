"""Input past a limit is refused briefly, in a process that has 1 GiB of address space."""

import resource
import subprocess
import sys

import pytest
from support.commands import opforge
from support.files import write

MIB = 2**20
ENTRY = "- func: toy::f(Tensor x) -> Tensor\n"
BACKEND = "backend: PrivateUse1\ncpp_namespace: toy\nsupported:\n"
BOMB = "- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(20))
TOO_MUCH = {
    "size": ("--ops", lambda: "#" * (64 * MIB + 1), "64 MiB"),
    "flow-nesting": ("--ops", lambda: "[" * MIB, "32 levels"),
    "block-nesting": ("--backend", lambda: BACKEND + "- " * MIB, "32 levels"),
    "aliases": ("--ops", lambda: BOMB, "aliases expand"),
    "aliases-in-a-backend": ("--backend", lambda: BACKEND + BOMB, "aliases expand"),
    "schema": ("--ops", lambda: f"- func: toy::f({'int a, ' * 5000}) -> ()", "16,000 characters"),
    "entry": ("--ops", lambda: f"{ENTRY}  tags: {'x,' * 10 * MIB}", "100,000 characters"),
    "name": ("--ops", lambda: f"- func: toy::{'f' * 300}() -> ()", "180 characters"),
    "entries": ("--ops", lambda: "- a\n" * MIB, "200,000 entries"),
    "items": ("--backend", lambda: BACKEND + "- abs\n" * 60_000, "50,000 items"),
    "variants": ("--ops", lambda: "".join(f"- func: toy::f.o{n}() -> ()\n" for n in range(5000)), "1,000 variants"),
}


@pytest.mark.parametrize(("option", "text", "says"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_input_past_a_limit_is_refused(tmp_path, option, text, says):
    (tmp_path / "input.yaml").write_text(text())
    done = subprocess.run(
        [sys.executable, "-m", "opforge", "check", option, "input.yaml"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    )
    (tmp_path / "input.yaml").unlink()
    assert done.returncode == 1 and done.stderr.startswith("input.yaml:")
    assert says in done.stderr and len(done.stderr) < 500


@pytest.mark.parametrize("text", ["- a\n" * 5000, f"{ENTRY}  variants: {'x,' * 5000}"], ids=["entries", "one-entry"])
def test_checking_stops_after_a_thousand_errors(tmp_path, text):
    found = opforge("check", "--ops", write(tmp_path / "ops.yaml", text), "--json").json["diagnostics"]
    assert len(found) <= 1001 and found[-1]["message"] == "checking stopped after 1,000 errors"


def test_comments_do_not_count_against_an_entry(tmp_path):
    path = write(tmp_path / "ops.yaml", ENTRY + "  # a long story\n" * 20_000 + "  tags: core\n")
    assert opforge("check", "--ops", path).status == 0
