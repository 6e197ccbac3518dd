"""A library of unusual schemas is compiled and loaded, and each way to mutate is functionalized."""

import json
import sys
from pathlib import Path

import pytest
from support.commands import output_of, spawn
from support.cpp import LINK_TO_TORCH, WARNINGS_AS_ERRORS, compile_cpp
from support.marks import needs

UNUSUAL = Path(__file__).with_name("unusual")
pytestmark = [pytest.mark.compiles, needs("c++")]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unusual")
    made = spawn("opforge", "generate", "--ops", UNUSUAL / "ops.yaml", "--out", folder / "out", "--cache", folder / "c")
    assert (made.status, made.err) == (0, "")
    # As one file it takes a third of the time. The Register files share one private name, and declare the kernels.
    (folder / "out/odd/NativeFunctions.h").write_text("")
    sources = [*sorted(folder.glob("out/odd/*.cpp")), UNUSUAL / "kernels.cpp", "odd/Functions.h"]
    with open(folder / "all.cpp", "w") as file:
        for number, source in enumerate(sources):
            file.write(f'#define OutputDevice Device{number}\n#include "{source}"\n#undef OutputDevice\n')
    library = folder / "libodd.so"
    flags = (*WARNINGS_AS_ERRORS, "-shared", "-fPIC", "-Iout")
    compile_cpp("c++", *flags, "all.cpp", "-o", library, *LINK_TO_TORCH, cwd=folder)
    return json.loads(output_of(sys.executable, UNUSUAL / "calls.py", library, cwd=folder))


def test_functionalized_and_compiled_calls_equal_eager_ones(report):
    assert len(report["compiled to"]) > 20
    assert report["wrong"] == []


def test_a_functional_variant_takes_the_mutations_place(report):
    assert report["traced"] == ["odd.bump.default"]
    assert report["compiled to"]["structured in place"] == ["odd.halve.default"]
    assert report["compiled to"]["list, autogen"] == ["odd.store_all_functional.default"]


@pytest.mark.parametrize("case", ["in place, alone", "out, alone", "optional", "self, without an underscore"])
def test_torch_keeps_functionalizing_what_has_no_variant(report, case):
    assert report["compiled to"][case] == ["auto_functionalized_v2"]


def test_a_vmap_rule_still_applies(report):
    assert report["vmap"] == [300, 300]


def test_a_plain_tensor_cannot_take_a_functional_value(report):
    assert "mutating a non-functional tensor with a functional tensor is not allowed" in report["mixed"]


def test_defaults_results_and_factories(report):
    assert report["described"] == [['a "b", \\c?', 4, True], ["xy", 17, False], None]
    assert report["filled"] == [[3, 3], "meta", [2, 5]]


def test_a_device_argument_leads_to_the_kernel_and_lists_of_strings_arrive_whole(report):
    assert report["joined"] == "a" * 40 + " " + "b" * 40
    assert report["spelt"] == [40, 40]


def test_derivatives_and_fake_kernels_may_be_registered_from_python(report):
    assert report["python kernels"] == [[18, 7], [18, 7]]
