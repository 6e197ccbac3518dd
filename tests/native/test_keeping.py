"""When an object is kept, and when it is not. Each kept one is compared with the plain compiler's.

The headers here are written by hand into a real output folder, in the shapes that opforge generates. They include
nothing of torch's, so a compile takes no time. test_launcher_builds.py has the real ones.
"""

import os
from pathlib import Path

import pytest
from support.commands import generate, run
from support.files import edit, write
from support.launching import LAUNCHER, launch
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("g++")]

OPS_HEADER = """\
#pragma once
#include <climits>
namespace at {{
namespace _ops {{
struct {0} {{
  static int call(int self);
}};
}}}}
"""
BODY = """\
#pragma once
#include <lib/ops/cos_ops.h>
#include <lib/ops/sin_ops.h>
#define CHECK() __LINE__
namespace at {
class Tensor {
 public:
  int sin(int by=1) const;
  int cos() const;
  // MORE METHODS
  int value;
};
inline int Tensor::sin(int by) const {
  return at::_ops::sin::call(value + by);
}
inline int Tensor::cos() const {
  return at::_ops::cos::call(value);
}
inline int wave(const Tensor & self) {
  return self.cos();
}
// MORE FUNCTIONS
#ifdef CHECKED
inline int where() { return CHECK(); }
#endif
} // namespace at
"""
START = "#include <lib/Body.h>\n"
CALLS_SIN = START + "int f(at::Tensor x) { return x.sin(); }\n"
HEADER = Path("out/lib/Body.h")


@pytest.fixture(params=["g++", pytest.param("clang++", marks=needs("clang++"))])
def compiler(request):
    generate("--ops", write(Path("ops.yaml"), "- func: lib::f(Tensor self) -> Tensor\n"), "--out", "out")
    for name in ("sin", "cos"):
        write(Path(f"out/lib/ops/{name}_ops.h"), OPS_HEADER.format(name))
    write(HEADER, BODY)
    return (request.param, "-std=c++20", "-O2", "-Iout")


def add_method(name="novel", parameters="", after="cos"):
    write(Path(f"out/lib/ops/{name}_ops.h"), OPS_HEADER.format(name))
    include = f"#include <lib/ops/{name}_ops.h>\n"
    anchor = f"#include <lib/ops/{after}_ops.h>\n" if after else "#pragma once\n"
    edit(HEADER, anchor, anchor + include)
    edit(HEADER, "  // MORE METHODS", f"  int {name}({parameters}) const;\n  // MORE METHODS")
    definition = f"inline int Tensor::{name}({parameters}) const {{\n  return at::_ops::{name}::call(value);\n}}\n"
    edit(HEADER, "// MORE FUNCTIONS", f"{definition}// MORE FUNCTIONS")


def after(change, source, compiler):
    """Compiles the source, makes the change, and returns the second launch."""
    assert launch(write(Path("a.cpp"), source), *compiler).content
    change()
    return launch("a.cpp", *compiler)


def editing(path, old, new):
    return lambda: edit(Path(path), old, new)


def remove_cos():
    text = BODY.replace("#include <lib/ops/cos_ops.h>\n", "").replace("  int cos() const;\n", "")
    write(HEADER, text[: text.index("inline int Tensor::cos")] + text[text.index("// MORE FUNCTIONS") :])
    os.unlink("out/lib/ops/cos_ops.h")


HARMLESS = {
    "a new method": add_method,
    "a new method whose header comes first": lambda: add_method("abs2", after=None),
    "another method's struct": editing("out/lib/ops/cos_ops.h", "int self", "long self"),
    "another method removed": remove_cos,
    "a comment": editing(HEADER, "// MORE METHODS", "// Others.\n\n"),
    "a touch": lambda: os.utime(HEADER),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_an_object_is_kept_after(case, compiler):
    assert after(HARMLESS[case], CALLS_SIN, compiler).is_kept


PROBE = "template <class T> int f(T x) { if constexpr (requires { CALL; }) return 1; else return 0; }\n"
PROBE += "int g(at::Tensor x) { return f(x); }\n"
#: The source, the change, and the words that the reason must have.
HOLES = {
    "a default": (CALLS_SIN, editing(HEADER, "by=1", "by=2"), "'sin'"),
    "SFINAE": (START + PROBE.replace("CALL", "x.novel()"), add_method, "'novel'"),
    "token pasting": (
        START + "#define P(a, b) a##b\n" + PROBE.replace("CALL", "x.P(no, vel)()"),
        add_method,
        "'novel'",
    ),
    "a member pointer": (START + PROBE.replace("CALL", "&T::novel"), add_method, "'novel'"),
    "ADL": (
        START + PROBE.replace("CALL", "novel(x)"),
        editing(HEADER, "// MORE FUNCTIONS", "int novel(const Tensor & self);"),
        "'novel'",
    ),
    "a bare call in a derived class": (
        START + "int novel();\nusing T = at::Tensor;\nstruct D : T { int f(); };\nint D::f() { return novel(); }\n",
        add_method,
        "'novel'",
    ),
    "a range-based for": (
        START + "int* (*const unused)(at::Tensor) = nullptr;\n",
        editing(HEADER, "// MORE METHODS", "int * begin() const;"),
        "'begin'",
    ),
    "a parameter that is a macro": (
        "#define count 1\n" + CALLS_SIN,
        lambda: add_method(parameters="int count"),
        "macro",
    ),
    "a struct behind two inline functions": (
        START + "int f(at::Tensor x) { return at::wave(x); }\n",
        editing("out/lib/ops/cos_ops.h", "int self", "long self"),
        "'cos'",
    ),
    "a line number below a slot": (
        f"#define CHECKED\n{START}int f() {{ return at::where(); }}\n",
        add_method,
        "number of a line",
    ),
    "a field": (CALLS_SIN, editing(HEADER, "// MORE METHODS", "int first;"), "more than its declarations"),
    "a virtual method": (CALLS_SIN, editing(HEADER, "// MORE METHODS", "virtual int v() const;"), "more than"),
    "an operator": (CALLS_SIN, editing(HEADER, "// MORE METHODS", "int operator-(int by) const;"), "more than"),
    "a constructor": (
        CALLS_SIN,
        editing(HEADER, "// MORE METHODS", "inline Tensor(const Tensor & other);"),
        "more than",
    ),
    "a function that is not inline": (
        CALLS_SIN,
        editing(HEADER, "// MORE FUNCTIONS", "int g() { return 1; }"),
        "more than",
    ),
    "a variable": (CALLS_SIN, editing(HEADER, "// MORE FUNCTIONS", "inline int g(INT_MAX);"), "more than"),
    "an enumerator": (CALLS_SIN, editing(HEADER, "// MORE FUNCTIONS", "enum E { a, b };"), "more than"),
    "a new header that includes more": (
        CALLS_SIN,
        lambda: (add_method(), edit(Path("out/lib/ops/novel_ops.h"), "<climits>", "<iostream>")),
        "brings more with it",
    ),
    "the order of includes": (
        CALLS_SIN,
        editing(HEADER, "cos_ops.h>\n#include <lib/ops/sin", "sin_ops.h>\n#include <lib/ops/cos"),
        "more than",
    ),
    "a header that is removed by hand": (CALLS_SIN, lambda: os.unlink("out/lib/ops/cos_ops.h"), "has gone"),
    "a removed header that the source includes": (
        CALLS_SIN + "#include <lib/ops/cos_ops.h>\n",
        remove_cos,
        "'cos_ops'",
    ),
    "__has_include": (
        CALLS_SIN + "#if __has_include(<lib/ops/novel.h>)\nint g;\n#endif\n",
        add_method,
        "__has_include",
    ),
    "the source": (CALLS_SIN, editing("a.cpp", "sin()", "sin(2)"), "a.cpp has changed"),
    "the object": (CALLS_SIN, lambda: write(Path("a.cpp.o"), "damaged"), "not last compiled"),
}


@pytest.mark.parametrize("case", HOLES)
def test_a_source_is_compiled_because_of(case, compiler):
    source, change, reason = HOLES[case]
    launched = after(change, source, compiler)
    assert not launched.is_kept and reason in launched.said.partition("\n")[0]


@pytest.mark.parametrize(
    "flag", ["-g", "-fsanitize=undefined", "-fkeep-inline-functions", "--coverage", "-xc++-header"]
)
def test_nothing_is_kept_with(flag, compiler):
    assert f"compiling, because the command has {flag}" in after(add_method, CALLS_SIN, (*compiler, flag)).said


def test_debug_information_may_go_stale_if_the_user_says_so(compiler):
    launch(write(Path("a.cpp"), CALLS_SIN), *compiler, "-g", OPFORGE_KEEP_DEBUG="1")
    add_method()
    assert launch("a.cpp", *compiler, "-g", OPFORGE_KEEP_DEBUG="1").is_kept


def test_another_flag_compiles(compiler):
    launch(write(Path("a.cpp"), CALLS_SIN), *compiler)
    assert not launch("a.cpp", *compiler, "-O0").is_kept


def test_a_kept_object_follows_the_headers_that_it_has_gained(compiler):
    assert after(lambda: (add_method("one"), add_method("two")), CALLS_SIN, compiler).is_kept
    assert "out/lib/ops/two_ops.h" in Path("a.cpp.o.d").read_text()
    add_method("three")
    assert launch("a.cpp", *compiler).is_kept
    edit(Path("out/lib/ops/two_ops.h"), "namespace at {", "int global;\nnamespace at {")
    assert not launch("a.cpp", *compiler).is_kept


@pytest.mark.parametrize(("parameter", "is_kept"), [("int by", True), ("int by=1", False)])
def test_two_headers_may_share_a_kernel_unless_it_has_a_default(compiler, parameter, is_kept):
    headers = [write(Path(f"out/lib/ops/{name}.h"), f"// {name}\nnamespace at::native {{\n}}\n") for name in "ab"]
    kernel = f"{{\nint shared({parameter});\n"
    source = "#include <lib/ops/a.h>\n#include <lib/ops/b.h>\n"
    assert after(editing(headers[0], "{\n", kernel), source, compiler).is_kept
    edit(headers[1], "{\n", kernel)
    assert launch("a.cpp", *compiler).is_kept == is_kept


CLASS = "#ifndef K_H\n#define K_H\nstruct Kernels {\n  static int add(int self);\n};\n#endif\n"


@pytest.mark.parametrize(
    ("code", "is_kept"),
    [
        ("int Kernels::add(int self) { return self; }", True),
        ("int Kernels::add(int self) { return neg(self); }", False),
        ("int g() { return has<Kernels>(); }", False),
    ],
)
def test_a_member_of_a_backends_class_is_named_only_through_the_class(compiler, code, is_kept):
    header = write(Path("out/lib/Kernels.h"), CLASS)
    start = (
        "int neg(int);\ntemplate <class T> int has() { return requires { T::neg(1); }; }\n#include <lib/Kernels.h>\n"
    )
    assert after(editing(header, "};", "  static int neg(int self);\n};"), start + code, compiler).is_kept == is_kept


def test_a_header_that_is_saved_during_the_compile_leaves_no_note(compiler):
    script = f'#!/bin/sh\n{compiler[0]} "$@" || exit\ncase "$*" in *" -c "*) sed -i s/by=1/by=2/ {HEADER};; esac\n'
    write(Path("saving/g++"), script).chmod(0o755)
    launch(write(Path("a.cpp"), CALLS_SIN), "saving/g++", *compiler[1:])
    assert not launch("a.cpp", "saving/g++", *compiler[1:]).is_kept


def test_verifying_compiles_anyway_and_reports_a_difference(compiler):
    # No header records the value of this macro.
    script = f'#!/bin/sh\nexec {compiler[0]} -DVALUE="$VALUE" "$@"\n'
    write(Path("hiding/g++"), script).chmod(0o755)
    command = ("hiding/g++", *compiler[1:])
    launch(write(Path("a.cpp"), CALLS_SIN + "int value = VALUE;\n"), *command, VALUE="1")
    add_method()
    same = launch("a.cpp", *command, VALUE="1", OPFORGE_VERIFY="1")
    other = launch("a.cpp", *command, VALUE="2", OPFORGE_VERIFY="1")
    assert ("differs" in same.said, "differs" in other.said, same.content == other.content) == (False, True, False)


@pytest.mark.parametrize("cache", [pytest.param(name, marks=needs(name)) for name in ("ccache", "sccache")])
def test_it_stands_in_front_of(cache, compiler, monkeypatch, tmp_path):
    for name in ("CCACHE_DIR", "SCCACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path / cache))
    monkeypatch.setenv("SCCACHE_SERVER_UDS", f"\\x00opforge-test-{os.getpid()}")
    try:
        assert after(add_method, CALLS_SIN, (cache, *compiler)).is_kept
    finally:
        if cache == "sccache":
            run("sccache", "--stop-server")


def test_any_other_command_runs_as_it_is():
    assert run(LAUNCHER, "sh", "-c", "echo hello; exit 3")[:2] == (3, "hello\n")
    assert "no-such-program: No such file" in run(LAUNCHER, "no-such-program").err
