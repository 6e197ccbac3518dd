"""Only what changed is rewritten, and the result is always a cold run's."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
from support.commands import generate, opforge, spawn
from support.files import edit, snapshot, write
from support.installed_torch import make_aten, torch_entries
from support.paths import ROOT

from opforge.build import run as build_module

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


def random_edit(rng, entries, frames, history):
    """Every edit leaves the input valid."""
    own = [n for n, entry in enumerate(entries) if entry.startswith("- func: op")]
    kind = rng.choice(["add", "add", "remove", "rename", "kernel", "reorder", "default", "frame", "revert"])
    name = f"op{rng.randrange(10**6)}"
    if kind == "add" or not own:
        extra = rng.choice(["", "  variants: function, method\n", f"  autogen: {name}.out\n", "  tags: core\n"])
        key = rng.choice(["CPU", "CUDA", "CPU, Meta", "PrivateUse1", "CompositeExplicitAutograd"])
        entry = f"- func: {name}(Tensor self, int n=1) -> Tensor\n{extra}  dispatch:\n    {key}: {name}_k\n"
        entries.insert(rng.randrange(len(entries)), entry)
    elif kind == "remove":
        del entries[rng.choice(own)]
    elif kind in ("rename", "kernel", "default"):
        pattern, new = {
            "rename": (r"op\d+", name),
            "kernel": (r"_k\b", "_other_k"),
            "default": (r"n=\d+", f"n={name[2:]}"),
        }[kind]
        at = rng.choice(own)
        entries[at] = re.sub(pattern, new, entries[at])
    elif kind == "reorder":
        for _ in range(10):
            entries.insert(rng.randrange(len(entries)), entries.pop(rng.randrange(len(entries))))
    elif kind == "frame":
        frames[rng.choice(sorted(frames))] += f"// {name}\n"
    else:
        entries[:], earlier = rng.choice(history)
        frames.update(earlier)
    history.append((list(entries), dict(frames)))


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_equal_a_cold_run_made_elsewhere(seed):
    rng, project = random.Random(seed), Project(SAMPLE)
    entries = re.findall(r"^- func.*?(?=^- func|\Z)", SAMPLE, re.M | re.S)
    names = ("Function.h", "RegisterDispatchDefinitions.ini", "TensorBody.h", "Operators.cpp")
    frames = {name: Path("aten/templates", name).read_text() for name in names}
    history = [(list(entries), dict(frames))]
    for step in range(1, 25):
        random_edit(rng, entries, frames, history)
        project.yaml.write_text("".join(entries))
        for name, text in frames.items():
            Path("aten/templates", name).write_text(text)
        project.run()
        if step % 6 == 0:
            project.assert_equals_cold(str(rng.randrange(1, 2**31)))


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


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("templates/register/wrapper.cpp.j2", "{{ head }} {", "{{ head }} { // edited"),
        ("products/api/operators.py", "using ptr_schema = schema*;", "using ptr_schema = schema*; // edited"),
    ],
)
def test_an_edit_to_the_generator_rewrites_exactly_what_it_changes(file, old, new):
    shutil.copytree(ROOT / "pipeline", "opforge")
    shutil.copytree(ROOT / "templates", "opforge/templates")
    make_aten(Path("aten"), ZAP)
    # `python -m` finds the copy in the working folder first.
    arguments = ("opforge", "generate", "--aten", "aten", "--out", "out", "--json")
    assert spawn(*arguments).status == 0
    edit(Path("opforge", file), old, new)
    written = spawn(*arguments).json["written"]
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
    parse = build_module.Build.parse
    with monkeypatch.context() as patch:
        patch.setattr(
            build_module.Build,
            "parse",
            lambda self: (write(project.yaml, ZAP.replace("_cpu", "_third")), parse(self))[1],
        )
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


def test_a_run_with_nothing_to_do_imports_no_parser_or_emitter():
    Project(ZAP)
    result = spawn("opforge", "generate", "--aten", "aten", "--out", "out", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "opforge.build" in imported
    assert not imported & {"yaml", "jinja2", "doit", "sqlite3", "opforge.products.api", "opforge.model", "dataclasses"}
