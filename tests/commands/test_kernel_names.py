"""Where a `dispatch:` table's kernels are declared, and under which keys they are registered."""

import re
from pathlib import Path

import pytest
from support.commands import errors, generate
from support.files import write
from support.installed_torch import make_aten

TABLE = """
- func: {}zap(Tensor self) -> Tensor
  dispatch:
    CPU: first::zap
    CUDA: second::deep::zap
    Meta: zap_meta
    PrivateUse1: vendor::zap
"""
KERNELS = {
    "CPU": "first::native::zap",
    "CUDA": "second::deep::native::zap",
    "Meta": "at::native::zap_meta",
    "PrivateUse1": "vendor::native::zap",
}


def register_files(folder, key):
    """Returns the text of all the shards of a dispatch key's Register file."""
    shards = [path for path in folder.glob("*.cpp") if re.fullmatch(rf"Register{key}(_\d+)?", path.stem)]
    return "".join(path.read_text() for path in shards)


@pytest.mark.parametrize("namespace", ["aten", "toy"])
def test_each_key_may_have_its_own_namespace(namespace):
    if namespace == "aten":
        make_aten(Path("aten"), TABLE.format(""))
        generate("--aten", "aten", "--out", "out")
    else:
        generate("--ops", write(Path("ops.yaml"), TABLE.format("toy::")), "--out", "out")
    folder = Path("out", "ATen" if namespace == "aten" else "toy")
    header = (folder / "ops/zap_native.h").read_text()
    for key, kernel in KERNELS.items():
        space, _, name = kernel.rpartition("::")
        assert re.search(rf"namespace {space} \{{\n.*at::Tensor {name}\(", header)
        assert f"return {kernel}(self);" in register_files(folder, key)
        assert f"TORCH_LIBRARY_IMPL({namespace}, {key}, m)" in register_files(folder, key)


def test_an_operator_need_not_return_a_tensor():
    ops = write(Path("ops.yaml"), "- func: toy::is_sorted(Tensor self) -> bool\n  dispatch: {CPU: is_sorted_cpu}\n")
    generate("--ops", ops, "--out", "out")
    assert 'm.impl("is_sorted"' in register_files(Path("out/toy"), "CPU")
    assert "bool is_sorted_cpu(const at::Tensor & self);" in Path("out/toy/ops/is_sorted_native.h").read_text()


def test_a_librarys_kernel_with_the_name_of_one_of_torchs_gets_a_warning():
    relu = "- func: p::relu(Tensor self) -> Tensor\n"
    [warning] = generate("--ops", write(Path("ops.yaml"), relu))["diagnostics"]
    assert warning["message"] == "torch has a kernel at::native::relu too, which may run in place of yours"
    mended = relu + "  dispatch: {CompositeImplicitAutograd: p::relu}\n"
    assert generate("--ops", write(Path("ops.yaml"), mended))["diagnostics"] == []


def test_a_name_that_differs_only_in_case_is_refused_also_when_it_comes_later():
    zap = "- func: p::zap(Tensor self) -> Tensor\n"
    generate("--ops", write(Path("ops.yaml"), zap))
    [error] = errors("--ops", write(Path("ops.yaml"), zap + zap.replace("zap", "Zap")))
    assert "macOS and Windows" in error["message"]
    assert "p/ops/zap.h" in generate("--ops", write(Path("ops.yaml"), zap.replace("zap", "Zap")))["removed"]


def test_operators_share_a_kernel_only_while_they_return_one_type():
    def library(**results):
        entries = [
            f"- {{func: 'toy::{name}(Tensor x) -> {result}', dispatch: {{CPU: k}}}}\n"
            for name, result in results.items()
        ]
        return "--ops", write(Path("ops.yaml"), "".join(entries)), "--out", "out"

    generate(*library(one="Tensor", two="Tensor"))
    generate(*library(two="Tensor"))
    [error] = errors(*library(two="Tensor", three="int"))
    kernel = "at::native::k(const at::Tensor &)"
    assert error["message"] == f"'three' and 'two' would share the kernel {kernel}, but return different types"
    generate(*library(two="int", three="int"))
