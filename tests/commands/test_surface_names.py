"""The released names that users' YAML, templates, C++ and builds spell out."""

import pytest
from surface_project import ATEN, BACKEND, enter_project, files_in, opforge, read, succeed, write

OPERATORS = "aten/native/native_functions.yaml"
STRUCTURED = """\
- func: {0}blend.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch: {{CPU: {0}blend_out}}
- func: {0}blend(Tensor self) -> Tensor
  structured_delegate: blend.out
"""

LIBRARY_YAML = (
    STRUCTURED.format("lab::")
    + """\
- func: lab::blend_(Tensor(a!) self) -> Tensor(a!)
  structured_delegate: blend.out
- func: lab::title(Tensor self) -> str
  dispatch: {CPU: title_cpu}
- func: lab::blank(SymInt size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
    bool? pin_memory=None) -> Tensor
  dispatch: {CPU: other::blank_symint}
  autogen: blank.out
"""
)
#: Files under <out>/lab/, and text that each must hold.
LIBRARY_FILES = {
    "Functions.h": ["#include <lab/ops/blend.h>"],
    "NativeFunctions.h": ["#include <lab/ops/blend_native.h>"],
    "Operators.h": ["#include <lab/ops/blend_ops.h>"],
    "ops/blend.h": ["namespace lab", " blend(", " blend_out(", "lab::_ops::blend::call("],
    "ops/blend_ops.h": ["struct blend ", " call(", " redispatch("],
    # TORCH_META_FUNC and TORCH_IMPL_FUNC define the members of these two structs.
    "ops/blend_meta.h": ["struct structured_blend ", " meta("],
    "ops/blend_native.h": ["namespace lab::native", "struct structured_blend_out ", " impl("],
    "ops/blank.h": [" blank_symint("],
    "ops/title.h": ["std::string title("],
    "Operators.cpp": ["blend::call("],
    "RegisterSchema.cpp": ['m.def("blend('],
    "RegisterCPU.cpp": ["at::native::title_cpu(", "other::native::blank_symint("],
    "RegisterFunctionalization.cpp": ['m.impl("blend_"'],
    "RegisterBackendSelect.cpp": ['m.impl("blank"'],
    "GeneratedKernels.cpp": ["blank_out"],
}

MORE_ATEN = (
    STRUCTURED.format("")
    + """\
- func: stretch.out(Tensor self, SymInt size, *, Tensor(a!) out) -> Tensor(a!)
  dispatch: {CPU: stretch_out}
- func: stretch(Tensor self, SymInt size) -> Tensor
  dispatch: {CPU: stretch}
- func: abs(Tensor self, bool quickly) -> Tensor
  dispatch: {CPU: magnitude}
- func: abs_(Tensor(a!) self, bool quickly) -> Tensor(a!)
  dispatch: {CPU: magnitude_}
  autogen: abs.out
"""
)
#: It has every key of a backend's file, and every option of an item.
BACKEND_YAML = """\
backend: NPU
cpp_namespace: toy
class_name: Kernels
custom_namespace: toys
device_guard: true
use_out_as_primary: true
extra_headers: [toy/runtime.h]
extra_keys: [fast]
fast: everywhere
ir_gen: [glow]
non_native: []
supported:
  - func: abs.out
    fast: item
    device_guard: false
    device_check: NoCheck
  - blend.out: {structured: true, define_meta: true, fast: item}
  - stretch.out:
    {torch_npu}
autograd: [fade]
full_codegen: [shine.Tensor]
symint: [stretch.out]
custom:
  - func: swirl(Tensor self) -> Tensor
    tags: pointwise
    use_const_ref_for_mutable_tensors: false
    variants: function
    python_module: nn
    dispatch: {CompositeExplicitAutograd: swirl}
custom_autograd:
  - func: twice(Tensor self) -> Tensor
"""
TORCH_NPU_KEYS = "acl_op bscpp_op exposed impl_ns internal_format_opapi op_api tocpu unsupported wrap_impl"
BACKEND_FILES = {
    "NPUNativeFunctions.h": ["struct Kernels", " fade(", " abs_out(", " stretch_out_symint(", "structured_blend_out"],
    "PrivateUse1NativeFunctions.h": ['#include "NPUNativeFunctions.h"'],
    "NPURegistrationSupport.h": [],
    "RegisterPrivateUse1.cpp": ["toy::Kernels::abs_out(", "toy/runtime.h", "void impl(", "void meta("],
    "RegisterAutogradPrivateUse1.cpp": ["toy::Kernels::fade(", "toy::Kernels::twice("],
    "RegisterSchema_NPU.cpp": ["(toys, m)", 'm.def("swirl('],
    "RegisterCompositeExplicitAutograd_NPU.cpp": ["toy::Kernels::swirl("],
}

ITEM_VALUES = (
    "{{ backend.extra.fast }} {{ extra.fast }} {{ dispatch_key }} {{ operator.label }} {{ operator.name.base }}"
)
#: A template, a block, the values that it reads, and what they give for one of the backend's operators.
OVERRIDES = [
    ("register/wrapper.cpp.j2", "prologue", ITEM_VALUES, "everywhere item PrivateUse1 abs.out abs"),
    ("register/wrapper.cpp.j2", "call", "{{ callee }}({{ arguments }})", "toy::Kernels::abs_out(self, quickly, out)"),
    ("register/structured.cpp.j2", "prologue", ITEM_VALUES, "everywhere item PrivateUse1 blend.out blend"),
    ("backend/from_functional.cpp.j2", "prologue", ITEM_VALUES, "everywhere item PrivateUse1 abs_ abs_"),
    ("backend/from_out.cpp.j2", "prologue", ITEM_VALUES, "everywhere item PrivateUse1 abs abs"),
    ("backend/register.cpp.j2", "includes", "{{ backend.extra.fast }}", "everywhere"),
    ("backend/class.h.j2", "includes", "{{ backend.extra.fast }}", "everywhere"),
    ("backend/class.h.j2", "members", "{{ backend.extra.fast }}", "everywhere"),
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    enter_project(tmp_path, monkeypatch)


def write_full_backend():
    write(OPERATORS, read(OPERATORS) + MORE_ATEN)
    options = "\n    ".join(f"{key}: true" for key in TORCH_NPU_KEYS.split())
    write("backend.yaml", BACKEND_YAML.replace("{torch_npu}", options))


def assert_files_hold(folder, table):
    for path, texts in table.items():
        content = read(f"{folder}/{path}")
        assert [text for text in texts if text not in content] == [], f"missing from {path}"


def numbered(stem, count):
    return {f"{stem}_{number}.cpp" for number in range(count)}


def test_the_names_of_a_library():
    write("ops.yaml", LIBRARY_YAML)
    succeed("generate", "--ops", "ops.yaml", "--out", "out")
    assert_files_hold("out/lab", LIBRARY_FILES)
    # Users compile every source in the folder, with torch's C++ headers alone.
    assert not [path for path in files_in("out") if "Python.h" in read(f"out/{path}")]


def test_the_names_of_a_backend():
    write_full_backend()
    succeed("generate", *BACKEND, "--out", "out")
    assert_files_hold("out", BACKEND_FILES)


def test_full_codegen_kernels_are_not_looked_for():
    write("backend.yaml", "backend: PrivateUse1\ncpp_namespace: toy\nsupported: [fade]\nfull_codegen: [glow]\n")
    errors = opforge("check", *BACKEND, "--impl", "nothing.cpp").err
    assert "::fade" in errors
    assert "::glow" not in errors


@pytest.mark.parametrize(("families", "shards"), [(50, 1), (51, 12), (150, 12), (151, 64)])
def test_a_backend_gets_more_register_files_as_it_grows(families, shards):
    names = [f"op{number}x" for number in range(families)]
    write(OPERATORS, "".join(f"- func: {name}(Tensor self) -> int\n" for name in names))
    write("backend.yaml", f"backend: PrivateUse1\ncpp_namespace: toy\nsupported: [{', '.join(names)}]\n")
    succeed("generate", *BACKEND, "--out", "out")
    sources = {path for path in files_in("out") if path.endswith(".cpp")}
    if shards == 1:
        assert sources == {"RegisterPrivateUse1.cpp"}
    else:
        # A shard that no family falls into is not written.
        assert sources <= numbered("RegisterPrivateUse1", shards) | {"RegisterPrivateUse1_support.cpp"}
        assert "RegisterPrivateUse1_support.cpp" in sources
        assert len(sources) > shards / 2


def test_the_names_of_aten():
    succeed("generate", *ATEN, "--aoti", "--out", "out")
    files = files_in("out")
    headers = ["Functions.h", "NativeFunctions.h", "core/TensorBody.h", "ops/glow.h", "ops/glow_cpu_dispatch.h"]
    assert {f"ATen/{header}" for header in headers} <= files
    assert {"ATen/RegisterZeroTensor.cpp", "ATen/RegisterCPU_0.cpp"} <= files
    assert "torch/csrc/inductor/aoti_torch/generated/c_shim_cpu.cpp" in files


@pytest.mark.parametrize(("stem", "count"), [("RegisterCPU", 4), ("Operators", 5), ("RegisterFunctionalization", 4)])
def test_the_drop_in_has_torchgens_shards(stem, count):
    succeed("torchgen", "-s", "aten", "-d", "out")
    assert {path for path in files_in("out") if path.startswith(f"{stem}_")} == numbered(stem, count)


@pytest.mark.parametrize(("template", "block", "values", "text"), OVERRIDES, ids=[f"{t}-{b}" for t, b, *_ in OVERRIDES])
def test_a_block_of_a_template_can_be_overridden(template, block, values, text):
    write_full_backend()
    lines = [f'{{% extends "opforge/{template}" %}}', f"{{% block {block} %}}", f"// <{values}>", "{% endblock %}"]
    write(f"overrides/{template}", "\n".join(lines))
    succeed("generate", *BACKEND, "--templates", "overrides", "--out", "out")
    assert f"// <{text}>" in "".join(read(f"out/{path}") for path in files_in("out"))


def test_an_override_of_no_template_is_refused():
    write("overrides/register/conjure.cpp.j2", "")
    assert opforge("generate", *BACKEND, "--templates", "overrides").status == 1
