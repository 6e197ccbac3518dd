"""Adding opforge to a dodo.py leaves the user's tasks, configuration, state and variables as they were."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from doit_project import (
    MAKE,
    OPERATORS,
    OUR_TASKS,
    assert_equals_a_cold_run,
    doit,
    failing_doit,
    start_project,
    statuses,
    write_dodo,
)
from support.commands import spawn
from support.files import edit, write

NOTES = """
def task_notes():
    return {"file_dep": ["ops.yaml"], "targets": ["notes.out"], "actions": ["cp ops.yaml notes.out"]}
"""
COUNT = """
def task_count():
    return {"file_dep": ["out/lab/RegisterCPU.cpp"], "actions": ["wc -l %(dependencies)s"]}
"""
TWO_BUILDS = """
globals().update(opforge.doit_tasks(prefix="a_", ops=["ops.yaml"], out="a"))
globals().update(opforge.doit_tasks(prefix="b_", ops=["other.yaml"], out="b"))
"""


@pytest.fixture(autouse=True)
def operators(isolated):
    write(Path("other.yaml"), OPERATORS.replace("lab::", "annex::"))
    return start_project()


def test_a_users_task_keeps_its_state():
    write_dodo(NOTES)
    assert doit("notes") == ".  notes\n"
    write_dodo(OUR_TASKS, NOTES)
    assert doit("notes") == "-- notes\n"


@pytest.mark.parametrize(
    "parts",
    [
        ['DOIT_CONFIG = {"default_tasks": ["notes"]}\n', OUR_TASKS],
        [OUR_TASKS, 'DOIT_CONFIG = {"default_tasks": ["notes"]}\n'],
        [OUR_TASKS, 'DOIT_CONFIG["default_tasks"] = ["notes"]\n'],
    ],
    ids=["before", "after", "edited"],
)
def test_the_users_default_tasks_win(parts):
    write_dodo(*parts, NOTES)
    assert doit() == ".  notes\n"
    assert not Path("out").exists()


def test_a_user_may_keep_generate_as_the_only_default():
    write_dodo(OUR_TASKS, 'DOIT_CONFIG["default_tasks"] = ["generate"]\n', NOTES)
    assert "notes" not in doit()


def test_doits_configuration_file_wins():
    write(Path("pyproject.toml"), '[tool.doit]\nbackend = "json"\ndep_file = "mine.json"\nreporter = "console"\n')
    assert ".  parse\n" in doit()
    assert "parse" in json.loads(Path("mine.json").read_text())


@pytest.mark.parametrize("config", ["", 'DOIT_CONFIG = {"verbosity": 2}\n'], ids=["ours", "replaced"])
@pytest.mark.parametrize("arguments", [[], ["-n", "2"]], ids=["serial", "parallel"])
def test_a_bare_doit_runs_the_users_tasks_and_generate_but_compiles_nothing(config, arguments):
    write_dodo(OUR_TASKS, config, NOTES)
    out = doit(*arguments, "library=libops.so", CXX="false")
    assert ".  notes\n" in out and "2 families rendered" in out
    assert_equals_a_cold_run()


def test_a_bare_doit_compiles_for_a_task_that_needs_it():
    write_dodo(OUR_TASKS, 'def task_test():\n    return {"task_dep": ["compile"], "actions": ["true"]}\n')
    assert "error" in failing_doit(CXX="no-such-compiler").err


def test_a_file_dep_on_a_generated_file_generates_it(operators):
    write_dodo(OUR_TASKS, COUNT, "DOIT_CONFIG = {}\n")
    assert ".  count\n" in doit("count")
    edit(operators, "zap_cuda", "renamed")
    assert "-- count\n" in doit("count")
    edit(operators, "mix_cpu", "blend")
    assert ".  count\n" in doit("count")


def test_a_file_dep_on_a_file_from_yaml_that_is_not_written_yet(operators):
    operators.rename("source.yaml")
    write_dodo(OUR_TASKS, MAKE, COUNT)
    assert doit("count").endswith(".  count\n")


def test_a_variable_of_the_users_is_no_error_and_a_near_miss_gets_a_warning():
    write_dodo('from doit import get_var\nprint(get_var("flavour", "plain"))\n', OUR_TASKS)
    result = spawn("doit", "generate", "flavour=mint", "mode=debug", "otu=elsewhere")
    assert result.status == 0 and result.out.startswith("mint\n")
    assert result.err.count("warning") == 1
    assert "'otu'" in result.err and "did you mean 'out'?" in result.err


def test_a_misspelt_argument_fails_only_our_tasks():
    write_dodo(OUR_TASKS.replace("out=", "otu="), NOTES)
    doit("notes")
    assert "unknown option 'otu'" in failing_doit("generate").err


def test_a_task_that_ours_replaces_gets_a_warning():
    write_dodo('def task_compile():\n    return {"actions": ["true"]}\n', OUR_TASKS)
    assert "'compile' replaces yours" in spawn("doit", "list").err


def test_a_state_file_of_the_sqlite_backend_still_opens():
    write_dodo('DOIT_CONFIG = {"backend": "sqlite3", "dep_file": "state.db"}\n', NOTES)
    doit("notes")
    write_dodo(OUR_TASKS, 'DOIT_CONFIG["dep_file"] = "state.db"\n', NOTES)
    assert doit("notes") == "-- notes\n"


def test_a_kill_while_doit_saves_its_state_does_not_break_the_next_run(operators):
    doit()
    killing = """
        import json, os

        class Codec:
            decode = staticmethod(json.loads)
            saved = []

            def encode(self, data):
                self.saved.append(data)
                if len(self.saved) == 3:
                    os.kill(os.getpid(), 9)
                return json.dumps(data)

        DOIT_CONFIG["codec_cls"] = Codec
    """
    write_dodo(OUR_TASKS, killing)
    edit(operators, "zap_cuda", "renamed")
    assert spawn("doit").status == -9
    write_dodo(OUR_TASKS)
    doit()
    assert_equals_a_cold_run()
    with closing(sqlite3.connect(".doit.db.sqlite3")) as state:
        assert state.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert ("emit:CUDA",) in state.execute("SELECT task_id FROM doit").fetchall()


def test_several_builds():
    write_dodo(TWO_BUILDS)
    assert {"a_generate", "a_emit:CPU", "b_parse", "b_compile:CUDA"} <= statuses().keys()
    assert doit().count("2 families rendered") == 2
    assert_equals_a_cold_run("a")
    assert_equals_a_cold_run("b", "other.yaml")
    doit("clean", "a_generate")
    assert not Path("a").exists() and Path("b").exists()


def test_a_variable_with_a_prefix_is_for_that_build_and_a_plain_one_for_all():
    write_dodo(TWO_BUILDS)
    result = spawn("doit", "b_out=c", "json=true")
    assert [json.loads(line)["ok"] for line in result.out.splitlines()] == [True, True]
    assert result.err == ""
    assert [Path(out).exists() for out in "abc"] == [True, False, True]


def test_two_builds_may_not_share_a_folder():
    write_dodo(TWO_BUILDS)
    assert "'b_generate' and 'a_generate' would both write same" in failing_doit("out=same").err
