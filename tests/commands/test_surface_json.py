"""The released fields of each command's JSON. A later release may add fields, and must keep these."""

import json
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from surface_project import ATEN, BACKEND, LIBRARY, enter_project, json_of, opforge, read, run_module, succeed, write

# A shape is a type, a dict of the shapes of fields, or a list that holds the shape of every item.
NUMBER = int | float
PLACE = {"path": str, "line": int, "column": int, "width": int}
GENERATED_LINE = {"what": str, "path": str, "line": int}
DIAGNOSTIC = {"severity": str, "message": str, **PLACE, "fix": str, "related": [{"message": str, **PLACE}]}
SUMMARY = {"rendered": int, "written": [str], "removed": list, "keys": [str], "seconds": NUMBER}
CACHE_PART = {"entries": int, "bytes": int, "hits": int, "misses": int}
OPERATOR = {
    "name": str,
    "schema": str,
    "place": PLACE,
    "generated": bool,
    "tags": [str],
    "functions": [str],
    "variants": [{"kind": str, "name": str, "place": PLACE, "generated": bool}],
    "kernels": [{"key": str, "kernel": str, "signatures": [str], "registered": GENERATED_LINE}],
    "code": [GENERATED_LINE],
}
EXPLANATION = {
    "changes": [{"what": str, "place": dict | None}],
    "families": [str],
    "write": dict,
    "remove": [str],
    "recompile": dict,
    "recompile_everything": str,
}
COMPILATION = SUMMARY | {
    "compiled": [str],
    "cached": list,
    "up_to_date": list,
    "library": str,
    "precompiled_header": str,
}

#: Each of these runs after `generate --ops ops.yaml`.
SHAPES = {
    "generate --ops other.yaml": SUMMARY | {"removed": [str]},
    "torchgen -s aten": SUMMARY,
    "check --ops ops.yaml": {"families": int},
    "clean": {"removed": [str]},
    "explain --ops other.yaml": EXPLANATION,
    "show lab::glow --ops ops.yaml": {"operators": [OPERATOR]},
    "coverage --aten aten --backend backend.yaml": {
        "backends": {"PrivateUse1": {"glow": {"state": str, "detail": str}}}
    },
    "graph --ops ops.yaml": {"tasks": [{"name": str, "detail": str, "state": str, "seconds": NUMBER | None}]},
    "cache key --ops ops.yaml": {"key": str, "restore_prefix": str},
    "cache stats": {"limit": int, "records": CACHE_PART, "objects": CACHE_PART},
    "cache verify --ops ops.yaml": {"records": int, "compared": int, "wrong": int},
    "cache prune": {"freed": int},
}
SUCCESS = {"ok": bool, "diagnostics": list}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    enter_project(tmp_path, monkeypatch)


def assert_shape(value, shape, where="the object"):
    if isinstance(shape, dict):
        for field, inner in shape.items():
            assert field in value, f"{where} lacks {field}"
            assert_shape(value[field], inner, field)
    elif isinstance(shape, list):
        assert isinstance(value, list) and value, f"{where} must be a list with something in it"
        for item in value:
            assert_shape(item, shape[0], f"an item of {where}")
    else:
        assert isinstance(value, shape), f"{where} is {value!r}"


@pytest.mark.parametrize("line", SHAPES)
def test_the_fields_of_a_command(line):
    succeed("generate", *LIBRARY)
    answer = json_of(*line.split())
    assert_shape(answer, SUCCESS | SHAPES[line])
    assert answer["ok"]


def test_an_error_with_a_related_place():
    write("twice.yaml", read("other.yaml") * 2)
    answer = json.loads(opforge("check", "--ops", "twice.yaml", "--json").out)
    assert_shape(answer, {"ok": bool, "diagnostics": [DIAGNOSTIC]})
    assert not answer["ok"]
    assert answer["diagnostics"][0]["severity"] == "error"


def test_a_diagnostic_without_a_place_has_null_in_those_fields():
    (diagnostic,) = json.loads(opforge("generate", "--json").out)["diagnostics"]
    assert [diagnostic[field] for field in PLACE] == [None] * 4


def test_warnings_and_notes():
    (warning,) = json_of("check", *LIBRARY, "--torch-version", "9.0")["diagnostics"]
    (note,) = json_of("show", "glow", *ATEN)["diagnostics"]
    assert (warning["severity"], note["severity"]) == ("warning", "note")


def test_the_states_of_coverage():
    rows = json_of("coverage", *BACKEND)["backends"]["PrivateUse1"]
    states = {name: row["state"] for name, row in rows.items()}
    assert states == {"glow": "own", "glow.out": "derived", "shine.Tensor": "composite", "fade": "fallback"}


def test_the_states_of_graph():
    succeed("generate", *ATEN)
    operators = "aten/native/native_functions.yaml"
    write(operators, read(operators).replace("CPU: fade", "CPU: renamed"))
    succeed("generate", *ATEN)
    assert {task["state"] for task in json_of("graph", *ATEN)["tasks"]} == {"rebuilt", "unchanged", "not run"}


def test_doit_prints_the_summary():
    write("dodo.py", "import opforge\nglobals().update(opforge.doit_tasks())\n")
    assert_shape(json.loads(run_module("doit", "ops=ops.yaml", "json=true").out), SUCCESS | SUMMARY)


def test_watch_prints_a_summary_on_one_line_and_ends_with_status_0():
    # A background job inherits an ignored SIGINT, so the program restores Python's usual handler first.
    program = "import signal, opforge.cli; signal.signal(signal.SIGINT, signal.default_int_handler); opforge.cli.run()"
    command = [sys.executable, "-c", program, "watch", *LIBRARY, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as watch:
        try:
            ready, _, _ = select.select([watch.stdout], [], [], 60)
            assert ready, "watch printed nothing"
            assert_shape(json.loads(watch.stdout.readline()), SUCCESS | SUMMARY)
            watch.send_signal(signal.SIGINT)
            assert watch.wait(60) == 0
        finally:
            watch.kill()


@pytest.mark.compiles
@pytest.mark.skipif(not shutil.which("c++"), reason="not installed: c++")
def test_what_compile_reports_and_leaves():
    write("tiny.yaml", "- func: lab::tick() -> ()\n  dispatch: {CPU: lab::tick}\n")
    write("tick.cpp", "namespace lab::native { void tick() {} }\n")
    command = ["compile", "--ops", "tiny.yaml", "--sources", "tick.cpp", "--out", "out"]
    answer = json_of(*command)
    assert_shape(answer, SUCCESS | COMPILATION)
    library = Path(answer["library"])
    assert library.samefile("out/.opforge/liblab.so")
    assert f"library: {library}" in succeed(*command).splitlines()
    compiled = [Path(entry["file"]).name for entry in json.loads(read("out/.opforge/compile_commands.json"))]
    assert "tick.cpp" in compiled
