"""Each case of cases.toml must generate exactly what is checked in under expected/. README.md explains the files."""

import difflib

import pytest
from golden_cases import CASES, expected_path, files_without_a_case, golden_text

ADVICE = "If the change is intended, run bin/update-golden, and review the result with git diff."


@pytest.mark.parametrize("name", CASES)
def test_the_output_is_the_expected_one(name):
    path = expected_path(name)
    expected = path.read_bytes().decode() if path.exists() else ""
    actual = golden_text(name)
    if actual != expected:
        diff = difflib.unified_diff(expected.split("\n"), actual.split("\n"), str(path), "generated", lineterm="")
        pytest.fail("\n".join([*diff, "", ADVICE]), pytrace=False)


def test_every_expected_file_has_a_case():
    assert files_without_a_case() == [], ADVICE
