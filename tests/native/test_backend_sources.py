"""The C++ that is generated for large backends compiles."""

import re
from pathlib import Path

import pytest
from support.backends import backend, registrations
from support.commands import generate, opforge
from support.cpp import WARNINGS_AS_ERRORS, compile_cpp, include_all
from support.marks import needs, needs_data
from support.paths import DATA
from support.torchgen_groups import groups

pytestmark = [pytest.mark.compiles, needs("g++")]


def assert_compiles(*paths):
    source = include_all(Path("all.cpp"), paths)
    compile_cpp("g++", "-fsyntax-only", *WARNINGS_AS_ERRORS, "-Wno-unused-function", source)


@needs_data
def test_the_file_of_torch_npu_generates_and_compiles():
    generate("--backend", DATA / "ascend-pytorch/npu_native_functions.yaml", "--out", "out")
    assert {"aten PrivateUse1 copy_", "npu PrivateUse1 npu_format_cast_.acl_format"} <= set(registrations())
    assert_compiles("out/PrivateUse1NativeFunctions.h", *sorted(Path("out").glob("*.cpp")))


def test_the_functional_operator_of_every_group_generates_and_compiles():
    items, variants = "", set()
    for group in groups():
        items += f"- {group.functional.func.name}\n"
        variants |= {str(variant.func.name) for variant in group.functions()}
    path = backend("device_guard: true\nsupported:\n" + items)
    assert opforge("backend-stubs", "-s", path, "-o", "out").status == 0
    source = Path("out/RegisterPrivateUse1.cpp")
    assert set(re.findall(r'm\.impl\("(.*?)"', source.read_text())) == variants
    # The registrations are all alike, and take minutes. tests/slow/every_group.py compiles them too.
    source.write_text(re.sub(r"m\.impl\(.*", "", source.read_text()))
    assert_compiles(source)
