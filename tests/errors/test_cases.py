"""Runs `opforge check` on each case in cases/*.yaml, and compares its verdict with the case's.

Each file is a list of cases on one topic. The cases are a sample of the rules, not all of them. A case has:

    name       what the test is called, unique within the file
    rule       optional: the rule that the case is about, in words
    torchgen   optional: what torchgen 2.13 does with the same input
    kind       aten: the input is native/native_functions.yaml, beside the installed torch's frames and tags.yaml
               ops, backend: the input is the file for --ops or --backend
    input      the text of the input
    data_file  instead of `input`: another project's file, under ../shared/data; without it the case is skipped
    tags       optional: the text of native/tags.yaml, where the error must then be
    formulas   optional: the text of a derivatives file, where the error must then be unless `in_input` is true
    impl       optional: the text of a file for --impl
    options    optional: more arguments for the command
    expect     accept: there is no error
               refuse: there is exactly one, and the next three fields describe it
    at         the error's line and column
    message    the error's message
    fix        the fix that the error offers, if it offers one
"""

import shutil
from pathlib import Path

import pytest
import yaml
from support.commands import opforge
from support.installed_torch import ATEN, make_aten
from support.marks import needs_data
from support.paths import DATA

FIELDS = {
    *("name", "rule", "torchgen", "kind", "input", "data_file", "tags", "formulas", "in_input", "impl", "options"),
    *("expect", "at", "message", "fix"),
}
OPERATORS_FILE = Path("native/native_functions.yaml")
TAGS_FILE = Path("native/tags.yaml")
FORMULAS_FILE = Path("formulas.yaml")


def load_cases():
    cases = []
    for path in sorted(Path(__file__).with_name("cases").glob("*.yaml")):
        for case in yaml.safe_load(path.read_text(encoding="utf-8")):
            assert set(case) <= FIELDS and case["expect"] in ("accept", "refuse"), f"{path}: {case}"
            marks = [needs_data] if "data_file" in case else []
            cases.append(pytest.param(case, id=f"{path.stem}/{case['name']}", marks=marks))
    return cases


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory):
    """One ATen folder and one cache serve all the cases, because most records and frames are the same for each."""
    folder = tmp_path_factory.mktemp("cases")
    make_aten(folder, "")
    return folder


def write_inputs(case):
    """Writes the case's files here. Returns the options for `opforge check`, and the file that an error must be in."""
    if case["kind"] == "aten":
        path = OPERATORS_FILE
        options = ["--aten", Path.cwd()]
    else:
        path = Path("input.yaml")
        options = [f"--{case['kind']}", path]

    if "data_file" in case:
        shutil.copyfile(DATA / case["data_file"], path)
    else:
        path.write_text(case["input"], encoding="utf-8")

    if "impl" in case:
        Path("impl.cpp").write_text(case["impl"], encoding="utf-8")
        options += ["--impl", "impl.cpp"]

    if "formulas" in case:
        FORMULAS_FILE.write_text(case["formulas"], encoding="utf-8")
        options += ["--derivatives", FORMULAS_FILE]
        path = path if case.get("in_input") else FORMULAS_FILE

    if "tags" in case:
        TAGS_FILE.write_text(case["tags"], encoding="utf-8")
        return options, TAGS_FILE
    shutil.copyfile(ATEN / TAGS_FILE, TAGS_FILE)
    return options, path


@pytest.mark.parametrize("case", load_cases())
def test_verdict_place_and_cause(case, shared_folder, monkeypatch):
    monkeypatch.chdir(shared_folder)
    options, faulty_file = write_inputs(case)
    result = opforge("check", *options, *case.get("options", ()), "--cache", "cache", "--json")
    errors = [diagnostic for diagnostic in result.json["diagnostics"] if diagnostic["severity"] == "error"]

    if case["expect"] == "accept":
        assert (result.status, errors) == (0, []), result.err
        return
    assert (result.status, len(errors)) == (1, 1), result.err
    [error] = errors
    assert Path(error["path"]).resolve() == faulty_file.resolve()
    assert f"{error['line']}:{error['column']}" == case["at"]
    assert error["message"] == case["message"]
    assert (error["fix"] or None) == case.get("fix")
    assert f"{faulty_file}:{case['at']}: error: " in result.err
