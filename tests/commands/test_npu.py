"""The dialect of torch_npu and op-plugin."""

import re
from pathlib import Path

import pytest
from support.backends import wrapper
from support.commands import generate, opforge
from support.files import snapshot, write
from support.marks import needs_data
from support.paths import DATA, ROOT

OWN = """\
backend: NPU
cpp_namespace: at_npu::native
supported:
  - func: copy_
    op_api: True
  - contiguous
"""
PLUGIN = """\
all_version: [v2.12, v2.13, v2.14]
official:
  - func: abs(Tensor self) -> Tensor
    acl_op: all_version
    gen_opapi: {exec: aclnnAbs}
  - func: neg(Tensor self) -> Tensor
    op_api: [v2.14, newest]
  - func: cos(Tensor self) -> Tensor
    op_api: v2.12, v2.13
  - func: max(Tensor self) -> Tensor
    sparse: [v2.12, v2.13]
  - func: isfinite(Tensor self) -> Tensor
    op_api: all_version
  - func: sub.out(Tensor self, Tensor other, *, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)
    op_api: all_version
    structured: True
custom:
  - func: npu_glow(Tensor self, SymInt times=2) -> Tensor
    op_api: all_version
    exposed: [v2.13, newest]
symint:
  - func: npu_glow(Tensor self, SymInt times=2) -> Tensor
    op_api: all_version
"""
FORMULAS = """\
all_version: [v2.12, v2.13, v2.14]
backward:
- name: npu_glow(Tensor self, SymInt times=2) -> Tensor
  self: grad * 2
  version: [v2.12, v2.13]
"""
THEIR_FILES = [
    *("--backend", DATA / "ascend-pytorch/npu_native_functions.yaml"),
    *("--backend", DATA / "ascend-op-plugin/op_plugin_functions.yaml"),
    *("--derivatives", DATA / "ascend-op-plugin/derivatives.yaml"),
]


def inputs(plugin=PLUGIN, formulas=FORMULAS):
    files = [write(Path(name), text) for name, text in [("a.yaml", OWN), ("b.yaml", plugin), ("d.yaml", formulas)]]
    return ["--backend", files[0], "--backend", files[1], "--derivatives", files[2]]


def registered():
    """Returns each `m.impl` under out/ as its namespace, its key and its operator."""
    rows = set()
    for path in Path("out").glob("*.cpp"):
        for namespace, key, body in re.findall(
            r"^TORCH_LIBRARY_IMPL\((\w+), (\w+), m\) {(.*?)^}", path.read_text(), re.M | re.S
        ):
            rows.update((namespace, key, label) for label in re.findall(r'm\.impl\("(.*?)"', body))
    return rows


def on_key(namespace, key):
    return {label for *place, label in registered() if place == [namespace, key]}


def test_each_release_gets_the_items_whose_versions_include_it():
    generate(*inputs(), "--out", "out")
    for_all = {"abs", "contiguous", "copy_", "isfinite", "npu_glow", "sub.out", "sub.Tensor", "sub_.Tensor"}
    assert on_key("aten", "PrivateUse1") == for_all | {"cos"}
    assert "op_plugin::max_sparse(self)" in wrapper("SparsePrivateUse1_max")
    assert on_key("npu", "AutogradPrivateUse1") == {"npu_glow"}
    generate(*inputs(), "--out", "out", "--torch-version", "2.14")
    assert on_key("aten", "PrivateUse1") == for_all | {"neg"}
    assert "max" not in on_key("aten", "SparsePrivateUse1")
    assert on_key("npu", "AutogradPrivateUse1") == set()


def test_the_wrappers_have_their_callees_and_guards():
    generate(*inputs(), "--out", "out")
    assert "return op_plugin::abs(self);" in wrapper("PrivateUse1_abs")
    assert "return op_plugin::npu_glow_symint(self, times);" in wrapper("PrivateUse1_npu_npu_glow")
    assert "opforge_kernel.meta(" in wrapper("PrivateUse1_sub_Tensor")
    assert "op_plugin::sub_out(" in wrapper("PrivateUse1_sub_Tensor")
    assert re.findall(r"NPUNative\w*Functions", wrapper("PrivateUse1_copy_")) == [
        "NPUNativeOpApiFunctions",
        "NPUNativeFunctions",
    ]
    assert "OptionalDeviceGuard" in wrapper("PrivateUse1_copy_")
    assert on_key("aten", "AutogradPrivateUse1") == {"contiguous"}


def test_the_files_that_their_tree_includes_and_imports():
    generate(*inputs(), "--out", "out")
    assert "npu_glow(const at::Tensor & self, c10::SymInt times=2);" in Path("out/CustomFunctions.h").read_text()
    assert "bool non_blocking=false);" in Path("out/NPUNativeFunctions.h").read_text()
    assert 'm.def("npu_glow(Tensor input, SymInt times=2)' in Path("out/RegisterSchema_NPU.cpp").read_text()
    names = {}
    exec(Path("out/exposed_api.py").read_text(), names)
    assert names["public_npu_functions"] == ["npu_glow"]


def test_the_hooks_of_the_example_surround_the_call():
    generate(*inputs(), "--templates", ROOT / "examples/npu_hooks", "--out", "out")
    steps = re.findall(r"check_is_safe|NPURecordFunction|op_plugin::abs|with_hooks", wrapper("PrivateUse1_abs"))
    assert steps == ["check_is_safe", "NPURecordFunction", "op_plugin::abs", "with_hooks"]
    assert "check_is_safe" not in wrapper("SparsePrivateUse1_abs")


@pytest.mark.parametrize(
    ("old", "new", "reported"),
    [
        (
            "v2.12, v2.13, v2.14]\nofficial",
            "v2.12, v2.14]\nofficial",
            "b.yaml:1:1: error: this file is not for torch 2.13",
        ),
        ("[v2.14, newest]", "[v2.41, newest]", "b.yaml:7:14: error: unknown version 'v2.41'"),
        ("[v2.14, newest]", "[v2.14, v2.12]", "b.yaml:7:13: error: this range of versions ends before it starts"),
        ("[v2.14, newest]", "[v2.14]", "b.yaml:7:13: error: versions must be all_version, a range or a string"),
        ("    acl_op: all", "    acl_opp: all", "b.yaml:4:5: error: unknown field 'acl_opp'"),
        ("gen_opapi:", "gen_api:", "b.yaml:5:5: error: unknown field 'gen_api'"),
        ("func: cos(", "func: cosine(", "b.yaml:8:11: error: unknown operator 'cosine'"),
        ("custom:", "tocpu: [no_such_op]\ncustom:", "b.yaml:17:9: error: unknown operator 'no_such_op'"),
        ("symint:", "symints:", "b.yaml:21:1: error: unknown field 'symints'"),
        ("  version: [v2.12, v2.13]\n", "", "d.yaml:3:3: error: this entry has no 'version'"),
        ("self: grad", "selff: grad", "d.yaml:4:3: error: 'npu_glow' has no argument or result 'selff'"),
    ],
)
def test_a_mistake_is_reported_in_its_own_file(old, new, reported):
    result = opforge("check", *inputs(PLUGIN.replace(old, new), FORMULAS.replace(old, new)))
    assert result.status == 1
    assert reported in result.err


def test_a_plugin_that_is_not_yaml_is_not_taken_for_a_second_backend():
    result = opforge("check", *inputs(PLUGIN.replace("  - func: abs", "\t- func: abs")))
    assert "b.yaml:3:1: error: invalid YAML: a tab cannot indent" in result.err
    assert "only one backend" not in result.err


def test_an_edit_to_the_plugin_gives_the_output_of_a_cold_run():
    generate(*inputs(), "--out", "out")
    edited = PLUGIN.replace("custom:", "custom:\n  - func: npu_dim(Tensor self) -> Tensor\n    acl_op: all_version")
    edited = edited.replace("v2.12, v2.13\n", "v2.12\n")
    generate(*inputs(edited), "--out", "out")
    generate(*inputs(edited), "--out", "cold", "--cache", "another")
    assert "npu_dim" in on_key("npu", "PrivateUse1")
    assert snapshot("out") == snapshot("cold")


@needs_data
def test_their_files_register_what_their_generator_does():
    generate(*THEIR_FILES, "--out", "out")
    _, *lines = (DATA / "ascend-pytorch/registrations.tsv").read_text().splitlines()
    theirs, ours = {tuple(line.split("\t")) for line in lines}, registered()
    assert theirs - ours == set()
    assert {row for row in ours - theirs if row[0] == "aten"} == set()
