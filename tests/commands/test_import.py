"""`opforge import`. tests/native/test_existing_kernels.py compiles and runs what it prints."""

import re
import textwrap
from pathlib import Path

import pytest
import yaml
from support.commands import opforge
from support.files import write

DEFINITION = 'TORCH_LIBRARY(lab, m) { m.def("f(Tensor x) -> Tensor"); }\n'


def imported(*texts):
    """Returns the entries, and the file, the line and the message of each warning."""
    paths = [write(Path(f"source{number}.cpp"), text) for number, text in enumerate(texts)]
    result = opforge("import", *paths)
    assert result.status == 0, result.err
    write(Path("ops.yaml"), result.out)
    checked = opforge("check", "--ops", "ops.yaml", "--headers", write(Path("kernels.h"), ""))
    assert checked.status == 0, checked.err
    return yaml.safe_load(result.out), re.findall(r"source(\d).cpp:(\d+):\d+: warning: (.*)", result.err)


def test_every_kind_of_block_and_of_call():
    schemas = r"""
        // TORCH_LIBRARY(commented, m) {}
        namespace a::b {
        TORCH_LIBRARY(lab, ops) {
          ops.def(TORCH_SELECTIVE_SCHEMA("lab::f(Tensor x,\n"
                                         "       str how=\"a  #b: c\") -> Tensor"),
                  {at::Tag::pointwise, c10::Tag::pt2_compliant_tag});
          ops.impl("f", torch::kCPU, &f_cpu);
          ops.def(R"(g.x(Tensor x) -> Tensor)", TORCH_FN(g)).def("h(Tensor x) -> Tensor");
          ops.def("k(Tensor x) -> Tensor", torch::dispatch(c10::DispatchKey::Meta, &::k));
        #if 0
          ops.def("gone(Tensor x) -> Tensor");
        #endif
        }
        }
        STABLE_TORCH_LIBRARY_FRAGMENT(other, m) { m.def("s(Tensor x) -> Tensor"); }
    """
    kernels = """
        namespace a {
        int g(int x) { return x; }
        namespace b {
        TORCH_LIBRARY_IMPL(lab, CUDA, m) { m.impl(TORCH_SELECTIVE_NAME("lab::f"), a::cuda::f); }
        }
        }
        STABLE_TORCH_LIBRARY_IMPL(other, CPU, m) { m.impl("s", TORCH_BOX(&s)); }
    """
    expected = """
        - func: 'lab::f(Tensor x, str how="a  #b: c") -> Tensor'
          tags: [pointwise, pt2_compliant_tag]
          device_check: NoCheck
          dispatch: {CPU: "::a::b::f_cpu", CUDA: "::a::cuda::f"}
        - {func: lab::g.x(Tensor x) -> Tensor, dispatch: {CompositeImplicitAutograd: "::a::g"}}
        - {func: lab::h(Tensor x) -> Tensor, dispatch: {}}
        - {func: lab::k(Tensor x) -> Tensor, dispatch: {Meta: "::k"}}
        - {func: other::s(Tensor x) -> Tensor, dispatch: {CPU: "::s"}}
    """
    assert imported(kernels, schemas) == (yaml.safe_load(textwrap.dedent(expected)), [])


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ('m.impl("f", [](at::Tensor x) { return x; });', "this kernel of 'lab::f' is not imported"),
        ('m.impl("f", &f<float>);', "this kernel of 'lab::f' is not imported"),
        ('m.impl("f", torch::CppFunction::makeFallthrough());', "this kernel of 'lab::f' is not imported"),
        ('m.impl("elsewhere", &f);', "no schema of 'lab::elsewhere'"),
        ('m.impl(NAME "f", &f);', "no plain string"),
        ('m.def("inferred", &f);', "torch infers this schema"),
        ('m.def("f(Tensor x) -> Tensor");', "'lab::f' is defined already"),
        ('m.def("g() -> ()", {MY_TAG});', "more than the names of tags"),
        ('m.set_python_module("lab.ops");', "nothing like this 'set_python_module'"),
        ('m.class_<Thing>("Thing").def("size", &Thing::size);', "no call of 'm.def' or 'm.impl'"),
        ("DISPATCH_TO_CPU(f);", "no call of 'm.def' or 'm.impl'"),
        ("DISPATCH_TO_CPU(f)", "no call of 'm.def' or 'm.impl'"),
        ('if (is_wanted) m.impl("f", &f);', "no call of 'm.def' or 'm.impl'"),
        ("for (auto name : names) { m.impl(name, &f); }", "no call of 'm.def' or 'm.impl'"),
    ],
)
def test_what_it_cannot_read_gets_a_warning_at_its_line_and_costs_nothing_else(statement, said):
    source = f'TORCH_LIBRARY_FRAGMENT(lab, m) {{\n  {statement}\n  m.def("last(Tensor x) -> Tensor");\n}}\n'
    entries, [(file, line, message)] = imported(DEFINITION, source)
    assert (file, line) == ("1", "2") and said in message
    assert (entries[0]["dispatch"], entries[-1]["func"]) == ({}, "lab::last(Tensor x) -> Tensor")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("\nTORCH_LIBRARY_EXPAND(NAME, ops) {}", "what this 'TORCH_LIBRARY_EXPAND' registers"),
        ('\nauto registry = torch::RegisterOperators().op("lab::g", &g);', "what this 'RegisterOperators' registers"),
        ("#define REGISTER(key) \\\n  TORCH_LIBRARY_IMPL(lab, key, m) {}", "what this macro registers"),
        ('#ifdef WITH_CUDA\nTORCH_LIBRARY_IMPL(lab, CUDA, m) { m.impl("f", &f); }\n#endif', "under a condition"),
        ('namespace { int f() {} }\nTORCH_LIBRARY_IMPL(lab, CPU, m) { m.impl("f", &f); }', "private to this file"),
        ('static int f() {}\nTORCH_LIBRARY_IMPL(lab, CPU, m) { m.impl("f", &f); }', "private to this file"),
        ('TORCH_LIBRARY_IMPL(lab, CPU, m) { m.impl("f", &f);\n m.impl("f", &g); }', "has a CPU kernel already"),
        ('\nTORCH_LIBRARY_IMPL(lab, CPU, m) { m.impl("f", &f);', "what this 'TORCH_LIBRARY_IMPL' registers"),
    ],
)
def test_what_stands_around_a_block_gets_a_warning_too(source, said):
    _, [(file, line, message)] = imported(DEFINITION, source)
    assert (file, line) == ("1", "2") and said in message


def test_a_file_that_is_missing_or_defines_nothing_is_an_error():
    for path, said in (("absent.cpp", "cannot read"), (write(Path("empty.cpp"), "int x;"), "define no operator")):
        result = opforge("import", path)
        assert (result.status, result.out, said in result.err) == (1, "", True)
