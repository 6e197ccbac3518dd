"""show, explain, graph and coverage."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.backends import backend
from support.commands import generate, opforge
from support.files import edit, snapshot, write
from support.installed_torch import make_aten, torch_entries
from support.samples import BACKEND

from opforge.build.run import Run
from opforge.cli.options import INPUT_OPTIONS, RUN_OPTIONS
from opforge.cli.parser import Parser
from opforge.inspect.changes import input_changes, reasons_by_path

OPTIONS = ("--aten", "aten", "--out", "out")


@pytest.fixture
def operators(tmp_path):
    path = make_aten(tmp_path / "aten", torch_entries("abs", "add", "gelu", "relu", "view", "cummax"))
    generate(*OPTIONS)
    return path


def line_at(place):
    return Path(place["path"]).read_text("utf-8").split("\n")[place["line"] - 1]


def shown(*arguments):
    """Returns what `opforge show` says of one operator, and its kernels by dispatch key."""
    (facts,) = opforge("show", *arguments, "--json").json["operators"]
    return facts, {kernel["key"]: kernel for kernel in facts["kernels"]}


def test_show_gives_the_entry_the_variants_and_the_kernels_to_write(operators):
    facts, kernels = shown("aten::gelu", *OPTIONS)
    assert line_at(facts["place"]) == f"- func: {facts['schema'].removeprefix('aten::')}"
    assert {v["kind"]: v["name"] for v in facts["variants"]} == {
        "out": "gelu.out",
        "inplace": "gelu_",
        "functional": "gelu",
    }
    assert kernels["CPU"]["signatures"] == [
        "void at::native::structured_gelu_out_cpu::impl"
        "(const at::Tensor & self, c10::string_view approximate, const at::Tensor & out)"
    ]
    assert "at::meta::structured_gelu::meta(" in kernels["Meta"]["signatures"][0]
    assert "--mps" in kernels["MPS"]["kernel"] and kernels["MPS"]["registered"] is None
    for key in ("CPU", "CUDA", "Meta", "QuantizedCPU"):
        assert f"Register{key}" in kernels[key]["registered"]["path"]
        assert 'm.impl("gelu"' in line_at(kernels[key]["registered"])
    assert len(facts["code"]) >= 3 and all("gelu" in line_at(place) for place in facts["code"])
    text = opforge("show", "gelu", *OPTIONS).out
    assert kernels["CPU"]["signatures"][0] in text and f"native_functions.yaml:{facts['place']['line']}\n" in text


def test_show_finds_overloads_generated_operators_and_near_names(operators):
    names = [facts["name"] for facts in opforge("show", "add", *OPTIONS, "--json").json["operators"]]
    assert {"aten::add.Tensor", "aten::add.out", "aten::add.Scalar_out"} <= set(names)
    facts, _ = shown("torch.ops.aten.relu.out", *OPTIONS)
    assert facts["generated"] and "autogen" in line_at(facts["place"])
    result = opforge("show", "add.Tesnor", *OPTIONS)
    assert result.status == 1 and "did you mean 'add.Tensor'?" in result.err


def test_show_for_a_backend_and_a_library(tmp_path):
    options = ("--backend", write(tmp_path / "backend.yaml", BACKEND), "--out", "out")
    generate(*options)
    head = "at::Tensor toy::ops::PrivateUse1NativeFunctions::"
    for name in ("neg", "twice"):
        kernel = shown(name, *options)[1]["PrivateUse1"]
        assert kernel["signatures"][0].startswith(f"{head}{name}(") and name in line_at(kernel["registered"])
    assert "derived" in shown("abs", *options)[1]["PrivateUse1"]["kernel"]
    assert shown("sin", *options)[1]["PrivateUse1"]["signatures"] == [f"{head}sin(const at::Tensor & self)"]
    path = write(tmp_path / "ops.yaml", "- func: toy::f(Tensor x) -> int\n  dispatch: {CPU: mine::f}\n")
    assert shown("toy::f", "--ops", path)[1]["CPU"]["signatures"] == ["int64_t mine::native::f(const at::Tensor & x)"]


def test_show_gives_the_key_that_a_library_registers_a_mutation_for(tmp_path):
    path = write(tmp_path / "ops.yaml", "- func: toy::bump(Tensor(a!) x) -> ()\n  dispatch: {CPU: bump}\n")
    generate("--ops", path, "--out", "out")
    facts, _ = shown("toy::bump", "--ops", path, "--out", "out")
    code = {location["what"]: location for location in facts["code"]}
    assert "Functionalize" not in code
    assert 'm.impl("bump", under_transforms' in line_at(code["FuncTorchDynamicLayerFrontMode"])


def explained(*options):
    """Checks that explaining changes nothing, and that the next run does just what it said."""
    before = snapshot("out")
    explanation = opforge("explain", *options, "--json").json
    assert snapshot("out") == before
    run = generate(*options)
    assert (sorted(explanation["write"]), explanation["remove"]) == (sorted(run["written"]), sorted(run["removed"]))
    return explanation


def test_explain_names_the_cause_of_each_file(operators):
    assert "Nothing to regenerate" in opforge("explain", *OPTIONS).out
    edit(operators, "CPU: gelu_out_cpu", "CPU: gelu_other")
    edit(operators, "SparseCPU, SparseCUDA, SparseMPS: relu_sparse\n", "SparseCPU, SparseCUDA, SparseMPS: relu_other\n")
    edit(Path("aten/templates/RegisterSchema.cpp"), "#include", "// edited\n#include")
    Path("out/ATen/ops/abs_native.h").unlink()
    explanation = explained(*OPTIONS)
    assert explanation["families"] == ["gelu", "relu"] and not explanation["recompile_everything"]
    assert explanation["write"]["ATen/ops/gelu_native.h"] == "gelu.out was edited"
    assert explanation["write"]["ATen/ops/relu_native.h"] == "relu was edited"
    assert explanation["write"]["ATen/RegisterSchema.cpp"] == "the frame RegisterSchema.cpp was edited"
    assert explanation["write"]["ATen/ops/abs_native.h"] == "it was deleted"
    assert any("RegisterCPU" in path for path in explanation["recompile"])
    assert not any("RegisterCUDA" in path for path in explanation["recompile"])


def test_explain_warns_when_everything_recompiles(operators):
    operators.write_text(operators.read_text("utf-8").replace("Scalar alpha=1", "Scalar alpha=2"), encoding="utf-8")
    text = opforge("explain", *OPTIONS).out
    assert "Would recompile everything" in text and "TensorBody.h" in text
    assert set(explained(*OPTIONS)["recompile"]) == {path for path in snapshot("out") if path.endswith(".cpp")}


def test_explain_follows_the_include_folders_and_recompiles_no_object(operators):
    write(Path("include/mine.h"), "#include <ATen/ops/gelu_native.h>\n")
    sources = (write(Path("a.cpp"), "#include <mine.h>\n"), write(Path("b.o"), "#include <ATen/ops/gelu_native.h>\n"))
    edit(operators, "gelu_out_cpu", "renamed")
    recompiled = opforge("explain", *OPTIONS, "--sources", *sources, "--include-dirs", "include", "--json").json[
        "recompile"
    ]
    assert ("a.cpp" in recompiled, "b.o" in recompiled) == (True, False)


def test_explain_sees_removals_options_and_a_first_run(operators):
    edit(operators, torch_entries("cummax"), "")
    explanation = explained(*OPTIONS)
    assert (
        "ATen/ops/cummax.h" in explanation["remove"]
        and "cummax was removed" in explanation["write"]["ATen/Functions.h"]
    )
    assert [change["what"] for change in explained(*OPTIONS, "--mps")["changes"]] == ["the options changed"]
    first = opforge("explain", "--aten", "aten", "--out", "new")
    assert "no record of an earlier run" in first.out and not Path("new").exists()


def test_explain_compares_bytes_in_a_folder_without_a_plan(operators):
    for plan in Path("out/.opforge").glob("plan-*"):
        plan.unlink()
    edit(operators, "CPU: gelu_out_cpu", "CPU: gelu_other")
    reasons = explained(*OPTIONS)["write"]
    assert reasons["ATen/ops/gelu_native.h"] == "there is no record of an earlier run in out"
    assert "ATen/ops/relu_native.h" not in reasons


def test_explain_still_gives_reasons_without_the_last_runs_file(operators):
    Path("out/.opforge/last-run").unlink()
    edit(operators, "CPU: gelu_out_cpu", "CPU: gelu_other")
    edit(Path("aten/templates/RegisterSchema.cpp"), "#include", "// edited\n#include")
    reasons = explained(*OPTIONS)["write"]
    assert reasons["ATen/ops/gelu_native.h"] == "gelu.out was edited"
    assert reasons["ATen/RegisterSchema.cpp"] == "its frame changed"
    Path("out/.opforge/last-run").unlink()
    (change,) = explained(*OPTIONS, "--mps")["changes"]
    assert change["what"] == "the generator, the options or a template changed"


def test_explain_names_a_read_that_is_not_an_entry(tmp_path):
    make_aten(tmp_path / "aten/src/ATen", torch_entries("abs", "add"))
    lists = "inductor_fallback_ops = {%s}\naten_shimified_ops = {}\n"
    options = ("--aten", "aten/src/ATen", "--aoti", "--out", "out")
    write(tmp_path / "torchgen/aoti/fallback_ops.py", lists % '"aten.abs.default": {}')
    generate(*options)
    write(tmp_path / "torchgen/aoti/fallback_ops.py", lists % '"aten.abs.default": {}, "aten.add.Tensor": {}')
    explanation = explained(*options)
    assert explanation["families"] == ["add"]
    assert set(explanation["write"].values()) == {"the shim lists changed for add"}


def test_explain_sees_libraries_come_and_go_and_items_move():
    write(Path("ops.yaml"), "- func: first::f(Tensor x) -> int\n")
    generate("--ops", "ops.yaml", "--out", "out")
    write(Path("ops.yaml"), "- func: second::f(Tensor x) -> int\n")
    changes = explained("--ops", "ops.yaml", "--out", "out")["changes"]
    assert [change["what"] for change in changes] == ["second is a new input", "first is no longer an input"]

    backend("supported: [neg, einsum]")
    generate("--backend", "backend.yaml", "--out", "out")
    backend("supported: [neg]\nautograd: [einsum]")
    (change,) = explained("--backend", "backend.yaml", "--out", "out")["changes"]
    assert change["what"] == "einsum was edited" and "autograd" in line_at(change["place"])


def test_the_reasons_for_touched_outputs_need_no_stage(operators, monkeypatch):
    Path("out/ATen/ops/abs.h").unlink()
    edit(Path("out/ATen/ops/add.h"), "#pragma once", "// edited")
    parser = Parser("explain", INPUT_OPTIONS, RUN_OPTIONS)
    run = parser.start_run(parser.read(OPTIONS))
    monkeypatch.setattr(Run, "stages", property(lambda run: pytest.fail("a stage ran")))
    state = run.planned_state()
    assert input_changes(run) == []
    assert reasons_by_path(run, state.touched(state.keys())) == {
        "ATen/ops/abs.h": "it was deleted",
        "ATen/ops/add.h": "it was edited after it was generated",
    }


def test_graph_shows_what_the_last_run_rebuilt(operators):
    edit(operators, "CPU: gelu_out_cpu", "CPU: gelu_other")
    generate(*OPTIONS)
    assert opforge("graph", *OPTIONS, "--output", "graph.svg").out == "wrote graph.svg\n"
    assert opforge("graph", *OPTIONS).out == Path("graph.svg").read_text("utf-8")
    titles = {title.text for title in ElementTree.parse("graph.svg").iter("{http://www.w3.org/2000/svg}title")}
    assert {"index: rebuilt", "emit:CPU: rebuilt", "emit:CUDA: unchanged", "compile: not run"} <= titles
    assert "Nothing has run yet" in opforge("graph", "--aten", "aten", "--out", "new").out


def test_coverage_gives_each_operator_one_state():
    backend("supported: [neg, sin.out]\nautograd: [einsum]\ncustom:\n- func: f(Tensor a) -> Tensor")
    coverage = opforge("coverage", "--backend", "backend.yaml", "--json").json["backends"]["PrivateUse1"]
    expected = {
        "own": ["neg", "sin.out", "einsum", "privateuse1::f"],
        "derived": ["neg_", "neg.out", "sin"],
        "composite": ["linear", "clone", "relu.out"],
        "fallback": ["relu", "cos", "cos.out"],
    }
    for state, names in expected.items():
        for name in names:
            assert coverage[name]["state"] == state, name
    lines = opforge("coverage", "--backend", "backend.yaml").out.splitlines()
    assert len(lines) == len(coverage) + 1 > 3000
    assert lines[-1].startswith("PrivateUse1: 4 own, 4 derived, ")
