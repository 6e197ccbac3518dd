"""An extension that moves over through `opforge import`, beside the same kernels under `m.impl`."""

import shutil
from pathlib import Path

import pytest
from support.commands import opforge, spawn
from support.files import edit, write
from support.installed_torch import in_torch
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("clang++")]

CALLS = """
    ops.plain(x), ops.plain(x, 3.0)
    ops.by_value(x), ops.by_value(x, y)
    ops.by_reference(x.clone())
    ops.add_out(x, y, x), x
    ops.twice_(x) is x, x
    ops.split(x, low=y, high=x.clone()), y
    ops.words("a", ["b" * 40, "c"]), ops.words("a", [], "z")
    ops.sizes(1, [2, 3]), ops.sizes(1, [], [4, 5], 6)
    ops.lists([x, y], [x], [None, y])
    ops.numbers(None, [1, 2], 0.5), ops.numbers([0.25], [1, 2], 1)
    ops.version()
    ops.with_keys(x)
    ops.calls_by_value(x)
    ops.plain.default.tags
""".strip().split("\n    ")
#: Our own C++ API calls with the signatures that opforge declares.
CALLER = """
    #include <moved/Functions.h>
    #include <torch/library.h>

    TORCH_LIBRARY_FRAGMENT(moved, m) {
      m.def("from_cpp", [](at::Tensor x) {
        moved::twice_(x);
        return moved::by_value(x, moved::by_reference(x)).add(x);
      });
    }
"""


def build(folder):
    inputs = ("--ops", "ops.yaml", "--headers", "kernels.h", "--sources", "kernels.cpp", "by_hand.cpp", "caller.cpp")
    places = ("--out", "out", "--cache", "cache", "--library", "libmoved.so")
    return spawn("opforge", "compile", *inputs, *places, cwd=folder, CXX="clang++", CXXFLAGS="-O0")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(Path(__file__).with_name("existing"), tmp_path_factory.mktemp("existing") / "moved")
    imported = opforge("import", folder / "by_hand.cpp", folder / "kernels.cpp")
    assert (imported.status, imported.err) == (0, "")
    write(folder / "ops.yaml", imported.out.replace("by_hand::", "moved::"))
    write(folder / "caller.cpp", CALLER)
    result = build(folder)
    assert result.status == 0 and "warning" not in result.err, result.err
    return folder


def test_each_kernel_gives_what_it_does_under_m_impl(folder):
    code = f"""
        for ops in (torch.ops.by_hand, torch.ops.moved):
            for call in {CALLS!r}:
                x, y = torch.tensor([1.0]), torch.tensor([5.0])
                print(call, eval(call))
    """
    lines = in_torch(folder / "libmoved.so", code)
    assert len(lines) == 2 * len(CALLS) and lines[len(CALLS) :] == lines[: len(CALLS)]


def test_the_generated_api_reaches_them_too(folder):
    assert in_torch(folder / "libmoved.so", "print(torch.ops.moved.from_cpp(torch.ones(1)).item())") == ["7.0"]


def test_a_type_that_is_not_the_schemas_is_an_error_and_never_converted(folder):
    edit(folder / "ops.yaml", "float by=2.0", "int by=2")
    result = build(folder)
    assert result.status == 1 and "a type in the kernel's signature is not that of its schema" in result.err
    assert "ops.yaml:1:" in result.err
