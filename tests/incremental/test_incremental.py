"""Only what changed is rewritten, and the result is always a cold run's."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support.commands import generate, opforge, spawn
from support.files import edit, snapshot, write
from support.installed_torch import make_aten, torch_entries
from support.paths import ROOT

from opforge.build.stages import Stages

ZAP = """
- func: zap(Tensor self) -> Tensor
  dispatch:
    CPU: zap_cpu
"""
SAMPLE = torch_entries("add", "abs", "view", "sum", "empty", "bernoulli", "split", "upsample_nearest1d", "_foreach_neg")


class Project:
    def __init__(self, operators):
        self.yaml = make_aten(Path("aten"), operators)
        self.first = self.run()

    def run(self):
        return generate("--aten", "aten", "--out", "out")

    def assert_equals_cold(self, seed="1"):
        """Against a run from another folder, with no cache, under another hash seed."""
        shutil.rmtree("elsewhere", ignore_errors=True)
        shutil.copytree("aten", "elsewhere/input")
        arguments = ("generate", "--aten", "input", "--out", "cold", "--cache", "empty")
        result = spawn("opforge", *arguments, cwd="elsewhere", PYTHONHASHSEED=seed)
        assert result.status == 0, result.err
        assert snapshot("out") == snapshot("elsewhere/cold")


def registers(paths, key=r"\w+?"):
    return [path for path in paths if re.fullmatch(rf"ATen/Register{key}(_\d+)?\.cpp", path)]


def test_edits_to_torchs_own_yaml_rewrite_little():
    yaml = make_aten(Path("aten"))
    arguments = ("--aten", "aten", "--out", "out")
    assert generate(*arguments)["rendered"] == 1301

    edit(yaml, "- func: abs(Tensor self)", "# A comment between entries.\n\n- func: abs(Tensor self)")
    assert [generate(*arguments)[fact] for fact in ("rendered", "written", "removed")] == [0, [], []]
    edit(yaml, "- func: abs(Tensor self) -> Tensor", "- func: abs(Tensor self) -> Tensor  # and one inside")
    assert generate(*arguments)["written"] == []

    edit(yaml, "CUDA: nonzero_cuda", "CUDA: nonzero_renamed")
    summary = generate(*arguments)
    assert (summary["rendered"], summary["keys"]) == (1, ["CUDA"])
    assert sorted(summary["written"]) == [*registers(summary["written"], "CUDA"), "ATen/ops/nonzero_native.h"]
    assert len(summary["written"]) == 2

    yaml.write_text(yaml.read_text() + ZAP)
    written = generate(*arguments)["written"]
    assert len(registers(written, "CPU")) == 1
    assert set(registers(written)) == {*registers(written, "CPU"), "ATen/RegisterSchema.cpp"}

    generate("--aten", "aten", "--out", "cold", "--cache", "empty", "--jobs", "1")
    assert snapshot("out") == snapshot("cold")


def test_a_rename_removes_our_files_and_no_others():
    project = Project(ZAP)
    mine = write(Path("out/ATen/ops/zap_notes.h"), "mine")
    edit(project.yaml, "zap(", "zip(")
    assert "ATen/ops/zap.h" in project.run()["removed"]
    assert mine.read_text() == "mine"
    mine.unlink()
    project.assert_equals_cold()


def test_a_ufunc_has_the_same_bytes_under_any_hash_seed():
    project = Project(torch_entries("add"))
    for seed in range(6):
        project.assert_equals_cold(str(seed))


def test_structured_meta_kernels_need_no_other_meta_kernel():
    Project(
        """
        - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch: {CPU: zap_out_cpu}
        - func: zap(Tensor self) -> Tensor
          structured_delegate: zap.out
        """
    )
    text = "".join(path.read_text() for path in Path("out/ATen").glob("RegisterMeta*.cpp"))
    assert 'm.impl("zap",' in text and 'm.impl("zap.out",' in text


def test_a_frame_edit_rewrites_exactly_the_files_made_from_it():
    project = Project(SAMPLE)
    for frame in sorted(Path("aten/templates").iterdir()):
        before, mark = snapshot("out"), f"// edited {frame.name}\n"
        frame.write_text(mark + frame.read_text())
        summary, after = project.run(), snapshot("out")
        assert summary["rendered"] == 0
        assert sorted(summary["written"]) == sorted(path for path in after if after[path] != before[path])
        assert all(mark.encode() in after[path] for path in summary["written"])
        if frame.suffix == ".ini":
            assert "CPU" in summary["keys"]
    project.assert_equals_cold()


def copy_the_generator():
    """Copies opforge to where `python -m` finds it first, and generates. Returns a function that generates again."""
    shutil.copytree(ROOT / "pipeline", "opforge")
    shutil.copytree(ROOT / "templates", "opforge/templates")
    make_aten(Path("aten"), ZAP)

    def generate_with_copy():
        result = spawn("opforge", "generate", "--aten", "aten", "--out", "out", "--json")
        assert result.status == 0, result.err
        return result.json

    generate_with_copy()
    return generate_with_copy


def test_an_edit_to_what_shapes_no_text_renders_nothing():
    generate_with_copy = copy_the_generator()
    for file in ("templates/init/ops/README.md", "templates/compile/lean.h", "cli/report.py", "compile/__init__.py"):
        path = Path("opforge", file)
        path.write_bytes(path.read_bytes() + b"# edited\n")
        summary = generate_with_copy()
        assert (summary["rendered"], summary["written"]) == (0, []), file


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("templates/register/wrapper.cpp.j2", "{{ head }} {", "{{ head }} { // edited"),
        ("products/api/operators.py", "using ptr_schema = schema*;", "using ptr_schema = schema*; // edited"),
    ],
)
def test_an_edit_to_the_generator_rewrites_exactly_what_it_changes(file, old, new):
    generate_with_copy = copy_the_generator()
    edit(Path("opforge", file), old, new)
    summary = generate_with_copy()
    assert summary["rendered"] == 1
    written = summary["written"]
    assert written
    assert sorted(written) == sorted(path for path, data in snapshot("out").items() if data and b"// edited" in data)


def test_an_edit_that_keeps_the_size_and_mtime_is_seen():
    project = Project(ZAP)
    status = project.yaml.stat()
    edit(project.yaml, "zap_cpu", "zap_new")
    os.utime(project.yaml, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert project.run()["rendered"] == 1
    project.assert_equals_cold()


def test_an_input_saved_during_a_run_is_seen_by_the_next(monkeypatch):
    project = Project(ZAP)
    edit(project.yaml, "zap_cpu", "zap_second")
    units = Stages.units

    def save_and_go_on(stages):
        write(project.yaml, ZAP.replace("_cpu", "_third"))
        return units(stages)

    with monkeypatch.context() as patch:
        patch.setattr(Stages, "units", save_and_go_on)
        project.run()
    assert "zap_second" in Path("out/ATen/ops/zap_native.h").read_text()
    project.run()
    assert "zap_third" in Path("out/ATen/ops/zap_native.h").read_text()


def test_damaged_outputs_and_no_others_are_restored():
    project = Project(SAMPLE)
    Path("out/ATen/ops/add.h").unlink()
    with open("out/ATen/RegisterSchema.cpp", "a") as file:
        file.write("// appended")
    disguised = Path("out/ATen/ops/abs.h")
    status = disguised.stat()
    edit(disguised, "inline", "INLINE")
    os.utime(disguised, ns=(status.st_atime_ns, status.st_mtime_ns))
    Path("out/ATen/ops/sum.h").touch()
    assert sorted(project.run()["written"]) == ["ATen/RegisterSchema.cpp", "ATen/ops/abs.h", "ATen/ops/add.h"]
    project.assert_equals_cold()


def test_a_changed_option_is_a_change():
    project = Project(SAMPLE)
    assert "MPS" in generate("--aten", "aten", "--out", "out", "--mps")["keys"]
    assert "ATen/MPSFunctions.h" in project.run()["removed"]
    project.assert_equals_cold()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("native/native_functions.yaml", "CPU", "CUP", "native_functions.yaml:4:5: error: unknown dispatch key 'CUP'"),
        ("templates/Function.h", "#pragma once", "// $nope", "Function.h:1:4: error: unknown placeholder 'nope'"),
    ],
)
def test_bad_input_leaves_the_output_untouched(file, old, new, message):
    project = Project(ZAP)
    before = snapshot("out")
    project.yaml.write_text(ZAP + ZAP.replace("zap", "zip"))
    edit(Path("aten", file), old, new)
    for out in ("out", "new"):
        result = opforge("generate", "--aten", "aten", "--out", out)
        assert result.status == 1
        assert message in result.err
    assert snapshot("out") == before
    assert not Path("new").exists()


@pytest.mark.parametrize(
    "names",
    [("a.b_c", "a_b.c", "a_b_c"), ("a.native", "a_native"), ("a", "a.x", "a_x", "a_ops", "a_x_native")],
    ids=["one C++ name for three", "a C++ name and a file", "several clashes"],
)
def test_clashes_are_reported_as_in_a_cold_run_whichever_operator_came_first(names):
    entries = [f"- func: lib::{name}(Tensor self, int n{number}) -> Tensor\n" for number, name in enumerate(names)]
    write(Path("all.yaml"), "".join(entries))
    cold = opforge("generate", "--ops", "all.yaml", "--out", "cold")
    assert cold.status == 1
    for entry in entries:
        generate("--ops", write(Path("first.yaml"), entry), "--out", "out")
        assert opforge("generate", "--ops", "all.yaml", "--out", "out") == cold


def test_of_two_equally_likely_misspellings_every_run_reports_the_first():
    entry = "- func: {}(Tensor self{}) -> Tensor\n"
    make_aten(Path("tie"), entry.format("zap.one", "") + entry.format("zip", ", int n") + entry.format("zap.two", ""))
    for seed in range(8):
        result = spawn("opforge", "check", "--aten", "tie", PYTHONHASHSEED=str(seed))
        assert "native_functions.yaml:1:9: error: the name 'zap.one' seems misspelt" in result.err


def modules_imported_by_a_run():
    result = spawn("opforge", "generate", "--aten", "aten", "--out", "out", PYTHONPROFILEIMPORTTIME="1")
    assert result.out.startswith("0 families rendered, 0 files written")
    return {line.rpartition("|")[2].strip() for line in result.err.splitlines()}


def test_a_repeated_command_with_nothing_to_do_does_not_even_parse_its_arguments():
    Project(ZAP)
    modules_imported_by_a_run()
    imported = modules_imported_by_a_run()
    assert "opforge.cli.receipt" in imported
    assert not imported & {"argparse", "json", "opforge.build", "opforge.store.state", "opforge.products"}


def test_a_run_with_nothing_to_do_imports_no_parser_or_emitter():
    Project(ZAP)
    imported = modules_imported_by_a_run()
    assert "opforge.build" in imported
    assert not imported & {"yaml", "jinja2", "doit", "sqlite3", "dataclasses"}
    assert not imported & {"opforge.products.api", "opforge.model", "opforge.read", "opforge.targets", "opforge.link"}
