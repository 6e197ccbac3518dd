"""The doit tasks are the build graph: each does the work of its name, and has a status of its own."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from doit_project import (
    MAKE,
    OPERATORS,
    OUR_TASKS,
    assert_equals_a_cold_run,
    doit,
    failing_doit,
    results,
    start_project,
    statuses,
    write_dodo,
)
from support.commands import generate, opforge, output_of, spawn
from support.files import edit, snapshot, write
from support.installed_torch import make_aten, torch_entries
from support.paths import ROOT

STAGES = ["parse", "group", "index"]


@pytest.fixture(autouse=True)
def operators(isolated):
    return start_project()


def files_in(out):
    return {path for path, data in snapshot(out).items() if data is not None}


def emit_keys():
    return {name.removeprefix("emit:") for name in statuses() if name.startswith("emit:")}


def test_generate_prints_one_summary_and_follows_an_edit(operators):
    assert doit("generate").startswith("2 families rendered")
    [line] = doit().splitlines()
    assert line.startswith("0 families rendered, 0 files written, 0 removed")
    edit(operators, "zap_cuda", "renamed")
    assert "1 family rendered, 2 files written, 0 removed, keys affected: CUDA" in doit()
    operators.write_text(OPERATORS.replace("    CUDA: lab::zap_cuda\n", ""))
    assert "lab/RegisterCUDA.cpp" in json.loads(doit("json=true"))["removed"]
    assert_equals_a_cold_run()


def test_aten_through_the_repositorys_dodo():
    shutil.copy(ROOT / "dodo.py", "dodo.py")
    make_aten(Path("aten"), torch_entries("add", "nonzero"))
    assert doit("generate", "aten=aten", "out=out").startswith("2 families rendered")
    generate("--aten", "aten", "--out", "command")
    assert snapshot("out") == snapshot("command")
    assert "emit:Functionalize" in statuses("aten=aten", "out=out")


def test_the_keys_are_those_of_the_input():
    keys = emit_keys()
    assert {"CPU", "CUDA", "shared"} <= keys and "XLA" not in keys
    assert not Path("out").exists()
    assert keys == {*generate("--ops", "ops.yaml", "--out", "command")["keys"], "shared"}


@pytest.mark.parametrize(
    ("task", "line"),
    [
        ("parse", "3 entries of 2 families parsed"),
        ("group", "the variants of 2 families grouped"),
        ("index", "the kernels of 2 families indexed"),
        ("emit:CUDA", "1 file written"),
    ],
)
def test_a_task_says_what_it_did(task, line):
    assert doit(task) == f"{task}: {line}\n"
    assert files_in("out") == ({"lab/RegisterCUDA.cpp"} if task == "emit:CUDA" else set())


@pytest.mark.parametrize(
    ("text", "stage", "place"),
    [
        ("- func: [\n", "parse", "ops.yaml:"),
        ("- func: lab::zap(Tensor x) -> Tenser\n", "parse", "ops.yaml:1:31: error: unknown type 'Tenser'"),
        ("- func: lab::zap(Tensor self) -> Tensor\n  structured_delegate: zap.out\n", "group", "ops.yaml:2:"),
    ],
    ids=["yaml", "schema", "delegate"],
)
def test_a_stage_fails_on_its_own_errors(operators, text, stage, place):
    operators.write_text(text)
    earlier = STAGES[: STAGES.index(stage)]
    assert results("generate") == {**dict.fromkeys(earlier, "success"), stage: "fail"}
    assert failing_doit(stage).err.count(place) == 1
    assert not Path("out").exists()


def test_index_fails_on_a_kernel_that_is_not_defined():
    write(Path("kernels.cpp"), "")
    assert results("generate", "impl=kernels.cpp") == {"parse": "success", "group": "success", "index": "fail"}


@pytest.mark.parametrize("arguments", [["--continue"], ["-n", "2"]])
def test_an_error_of_linking_is_printed_once(operators, arguments):
    doit()
    write(Path("other.yaml"), "- func: lab::zap(Tensor x) -> Tensor\n")
    result = failing_doit(*arguments, "ops=ops.yaml,other.yaml", "json=true")
    assert not result.json["ok"]


@pytest.mark.parametrize("task", ["generate", "emit:CPU"])
def test_a_missing_input_has_our_error(operators, task):
    operators.unlink()
    assert "ops.yaml:1:1: error: cannot read this file" in failing_doit(task).err


def test_each_task_runs_those_before_it():
    emit_tasks = [f"emit:{key}" for key in emit_keys()]
    assert set(results("group")) == {"parse", "group"}
    assert set(results("index")) == set(STAGES)
    for task in emit_tasks:
        assert set(results(task)) == {*STAGES, task}
    assert set(results("generate")) == {*STAGES, *emit_tasks, "emit", "generate"}


def test_each_compile_task_follows_generate_and_precedes_the_link():
    compile_tasks = {f"compile:{key}" for key in emit_keys()}
    doit("ignore", "generate")
    ignored = {task for task, result in results("compile", CXX="false").items() if result == "ignore"}
    assert ignored == {"generate", "compile", *compile_tasks}


def test_each_stage_works_once_on_what_the_one_before_gave():
    tracing = """
        import sys
        from opforge.build import stages

        def traced(stage):
            def call(*arguments):
                draft = stage(*arguments)
                if draft.unit.name == "mix":
                    print(stage.__name__, file=sys.stderr)
                return draft
            return call

        stages.parse, stages.group, stages.index = map(traced, [stages.parse, stages.group, stages.index])
    """
    # The YAML appears only after the tasks are loaded, so the work is the tasks' own.
    Path("ops.yaml").rename("source.yaml")
    write_dodo(tracing, OUR_TASKS, MAKE)
    assert spawn("doit", "group").err.split() == ["parse", "group"]
    Path("ops.yaml").unlink()
    assert spawn("doit", "generate").err.split() == STAGES


def test_each_key_has_its_own_status_and_reason(operators):
    doit()
    assert {status for task, status in statuses().items() if not task.startswith("compile")} == {"U"}
    edit(operators, "zap_cuda", "renamed")
    after = statuses()
    assert [after[task] for task in ("parse", "emit:CUDA", "emit:CPU", "generate")] == ["R", "R", "U", "R"]
    info = spawn("doit", "info", "emit:CUDA").out
    assert "lab/RegisterCUDA.cpp: " in info and "zap was edited" in info
    assert "lambda" not in info and " at 0x" not in info
    assert "zap was edited" in spawn("doit", "info", "parse").out
    assert doit("emit:CUDA") == "emit:CUDA: 1 file written\n"
    assert doit("emit:CUDA") == "-- emit:CUDA\n"
    assert statuses()["emit:shared"] == "R"
    doit()
    assert_equals_a_cold_run()


def test_a_touched_output_makes_its_task_run():
    doit()
    write(Path("out/lab/RegisterCPU.cpp"), "scribble")
    after = statuses()
    assert (after["emit:CPU"], after["emit:CUDA"]) == ("R", "U")
    assert "1 file written" in doit()
    assert_equals_a_cold_run()


def test_an_output_that_a_task_removes_midway_is_written_again():
    wipe = """
        def task_wipe():
            return {"task_dep": ["emit"], "actions": ["rm out/lab/RegisterCPU.cpp"]}
    """
    write_dodo(OUR_TASKS, wipe)
    doit("generate")
    assert "1 file written" in doit("wipe", "generate")
    assert_equals_a_cold_run()


def test_a_task_that_writes_the_yaml_runs_first(operators):
    source = operators.rename("source.yaml")
    write_dodo(OUR_TASKS, MAKE)
    doit("generate")
    assert_equals_a_cold_run()
    source.write_text(OPERATORS.replace("zap", "zip").replace("CUDA", "XPU"))
    doit("make", "generate")
    assert_equals_a_cold_run()


def test_emit_shared_writes_the_keys_that_appear_after_loading(operators):
    operators.rename("source.yaml")
    write_dodo(OUR_TASKS, MAKE)
    doit("emit")
    assert_equals_a_cold_run()


def test_a_second_command_in_one_process_reads_the_inputs_again():
    program = """
        from pathlib import Path

        import opforge
        from doit.cmd_base import ModuleTaskLoader
        from doit.doit_cmd import DoitMain

        tasks, source = opforge.doit_tasks(ops=["ops.yaml"], out="out"), Path("ops.yaml")
        assert DoitMain(ModuleTaskLoader(tasks)).run(["generate"]) == 0
        source.write_text(source.read_text().replace("zap", "zup").replace("CUDA", "XPU"))
        assert DoitMain(ModuleTaskLoader(tasks)).run(["emit:XPU", "generate"]) == 0
    """
    output_of(sys.executable, write(Path("twice.py"), program))
    assert_equals_a_cold_run()


@pytest.mark.parametrize("workers", ["thread", "fork", "spawn", "forkserver"])
def test_parallel_doit_gives_a_true_summary(operators, workers):
    if workers != "thread":
        write_dodo(f"import multiprocessing\nmultiprocessing.set_start_method({workers!r})\n", OUR_TASKS)
    arguments = ["-n", "2", "-P", "thread" if workers == "thread" else "process", "json=true"]
    cold = json.loads(doit(*arguments))
    assert (cold["rendered"], set(cold["written"])) == (2, files_in("out"))
    edit(operators, "zap_cuda", "renamed")
    edited = json.loads(doit(*arguments))
    assert (edited["rendered"], len(edited["written"]), edited["keys"]) == (1, 2, ["CUDA"])
    graph = opforge("graph", "--ops", "ops.yaml", "--out", "out", "--json").json
    states = {task["name"]: task["state"] for task in graph["tasks"]}
    assert [states[f"emit:{key}"] for key in ("CUDA", "shared", "CPU")] == ["rebuilt", "rebuilt", "unchanged"]
    assert json.loads(doit(*arguments))["written"] == []
    assert_equals_a_cold_run()


def test_clean():
    doit()
    everything = files_in("out")
    assert f"{len(everything)} files would be removed" in doit("clean", "--dry-run")
    assert files_in("out") == everything
    doit("clean", "emit:CPU")
    assert everything - files_in("out") == {"lab/RegisterCPU.cpp"}
    assert "1 file written" in doit()
    write(Path("out/mine.txt"), "mine")
    doit("clean")
    assert [path.name for path in Path("out").iterdir()] == ["mine.txt"]


def test_forget():
    doit()
    doit("forget", "emit:CPU")
    after = statuses()
    assert (after["emit:CPU"], after["emit:CUDA"]) == ("R", "U")
    assert doit("emit:CPU") == "emit:CPU: 0 files written\n"
    assert doit("forget") == "forgetting generate\n"


def test_ignore():
    doit("ignore", "emit:CPU")
    assert "!! emit:CPU" in doit()
    assert "lab/RegisterCUDA.cpp" in files_in("out") and "lab/RegisterCPU.cpp" not in files_in("out")
    doit("forget", "emit:CPU")
    doit()
    assert_equals_a_cold_run()


def test_nothing_to_do_imports_no_stage():
    doit()
    result = spawn("doit", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "opforge.tasks.graph" in imported
    assert not imported & {"yaml", "jinja2", "opforge.build.stages", "opforge.inspect", "opforge.compile"}
