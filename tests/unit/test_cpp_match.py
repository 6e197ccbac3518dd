"""Finding the definitions of kernels in a user's C++, without a compiler."""

import pytest

from opforge.syntax.cpp_match import missing

NEG = ("Ops::neg", "const at::Tensor & self")
ADD_TENSOR = ("Ops::add", "const at::Tensor & self, const at::Tensor & other, const at::Scalar & alpha")
ADD_SCALAR = ("Ops::add", "const at::Tensor & self, const at::Scalar & other, const at::Scalar & alpha")
DEFINITION = "at::Tensor Ops::neg(const at::Tensor& self) { return self; }"


def absent(text, *wanted):
    return [wanted[kernel.position] for kernel in missing(wanted, [("kernels.cpp", text)])]


@pytest.mark.parametrize(
    "text",
    [
        DEFINITION,
        "Tensor\n::toy::Ops::\n  neg (\n  Tensor const& /* unused, ) */) noexcept\n{}",
        "auto Ops::neg(const ::at::Tensor& x) -> at::Tensor {}",
        "namespace toy::Ops { Tensor neg(const Tensor& self) {} }",
        "namespace toy { namespace Ops { namespace { int f() {} } Tensor neg(const Tensor& self) {} } }",
        "Tensor Ops::neg(ConstRef self) {}",
        "using K = ::toy::Ops; using L = K; Tensor L::neg(const Tensor& self) {}",
        "typedef struct toy::Ops K; Tensor K::neg(const Tensor& self) {}",
        "namespace k = toy::Ops; Tensor k::neg(const Tensor& self) {}",
        "#define K toy::Ops // short\nTensor K::neg(const Tensor& self) {}",
        f"auto url = \"http://a/*\"; char quote = '\"'; int n = 1'000; {DEFINITION} // */",
        f"#if 0\n#else\n{DEFINITION}\n#endif",
        f"#if 0 || defined(A)\n{DEFINITION}\n#endif",
        f"#include <a//b.h> // it's\n{DEFINITION}",
        f"MACRO(a < b)\nbool less = f(a < b);\n{DEFINITION}",
    ],
)
def test_a_definition_is_found_however_it_is_written(text):
    assert absent(text, NEG) == []


@pytest.mark.parametrize(
    "text",
    [
        f"// {DEFINITION}",
        f"// continued \\\n{DEFINITION}",
        f"/*\n{DEFINITION}\n*/",
        f"/* never closed\n{DEFINITION}",
        f'auto text = "\\"{DEFINITION}";',
        f'auto text = R"x()"\n{DEFINITION}\n)x";',
        f"#if 0\n#ifdef A\n#endif\n{DEFINITION}\n#endif",
        f"#define KERNEL \\\n  {DEFINITION}",
        "at::Tensor Ops::neg(const at::Tensor& self);",
        "void f() { if (Ops::neg(x)) {} return Ops::neg(x); }",
        DEFINITION.replace("Ops", "OtherOps"),
        DEFINITION.replace("Ops::", ""),
        "Tensor Ops::neg(const Tensor& self, bool more) {}",
        "Tensor Ops::neg(const Scalar& self) {}",
        "}}} ((( ::",
    ],
)
def test_nothing_else_counts_as_one(text):
    assert absent(text, NEG) == [NEG]


def test_overloads_are_told_apart():
    text = "Tensor Ops::add(const Tensor& a, const Scalar& b, const Scalar& c) {}"
    assert absent(text, ADD_TENSOR, ADD_SCALAR) == [ADD_TENSOR]
    assert absent(text * 2, ADD_TENSOR, ADD_SCALAR) == [ADD_TENSOR]
    assert absent("Tensor Ops::add(T a, T b, S c) {}" + text, ADD_SCALAR, ADD_TENSOR) == []


def test_a_definition_with_other_parameters_is_pointed_at():
    [kernel] = missing([NEG], [("a.cpp", "int f() {}\n\nTensor Ops::neg(std::array<bool, 3> mask, int) {}")])
    assert kernel.near == ("a.cpp", 3, 13, 3)


def test_an_alias_may_come_from_another_file_and_may_name_another_class():
    kernel = ("kernels.cpp", "Tensor K::neg(const Tensor& self) {}")
    assert missing([NEG], [kernel, ("alias.h", "using K = Ops;")]) == []
    assert missing([NEG], [kernel, ("alias.h", "using K = Other;")]) != []
