"""Every case gets its verdict. A refusal is one error, with the place and the cause that refusals.txt gives."""

import shutil
from pathlib import Path

import pytest
import yaml
from support.commands import opforge
from support.installed_torch import ATEN, make_aten

HERE = Path(__file__).parent
CASES = [
    case for name in ("cases.yaml", "more_cases.yaml") for case in yaml.safe_load((HERE / name).read_text("utf-8"))
]
ROWS = [line.split(None, 2) for line in (HERE / "refusals.txt").read_text("utf-8").splitlines() if line[0] != "#"]
REFUSALS = {name: (place, cause) for name, place, cause in ROWS}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One for all cases: most records and frames are the same for each."""
    folder = tmp_path_factory.mktemp("cases")
    make_aten(folder, "")
    return folder


def check(case, folder):
    """The result, and the file that an error must be in."""
    path, tags = folder / "native/native_functions.yaml", folder / "native/tags.yaml"
    options = ["--aten", folder]
    if case["kind"] != "aten":
        path = folder / "input.yaml"
        options = [f"--{case['kind']}", path]
    path.write_text(case["input"], encoding="utf-8")
    shutil.copy(ATEN / "native/tags.yaml", tags)
    if "tags" in case:
        tags.write_text(case["tags"], encoding="utf-8")
    if "impl" in case:
        (folder / "impl.cpp").write_text(case["impl"], encoding="utf-8")
        options += ["--impl", folder / "impl.cpp"]
    return opforge("check", *options, "--cache", folder / "cache", "--json"), tags if "tags" in case else path


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_verdict_place_and_cause(case, folder):
    result, path = check(case, folder)
    assert result.status == (case["expect"] == "refuse"), result.err
    if case["expect"] == "refuse":
        place, cause = (case["at"], case["says"]) if "at" in case else REFUSALS[case["name"]]
        (error,) = [found for found in result.json["diagnostics"] if found["severity"] == "error"]
        assert f"{path}:{place}: error: " in result.err
        assert cause in f"{error['message']} / {error['fix']}"
