"""A library of the schemas that only custom operators have is compiled, and called through its Python functions."""

import json
import sys
from pathlib import Path

import pytest
from support.commands import opforge, output_of, spawn
from support.files import write
from support.installed_torch import in_torch
from support.marks import needs, needs_data
from support.paths import DATA

INPUTS = Path(__file__).with_name("any_schema")
OPTIONS = ("--ops", INPUTS / "ops.yaml", "--headers", INPUTS / "box.h")
#: Each expression, with what it must equal. `x` and `y` are new tensors that hold 1 and 5.
CALLS = {
    "f.boxed(Box(3), [1.5], 'a')": "(3, [1.5], 'a', None)",
    "f.refill(x, Box(1), [Box(10)]).value, f.refill(x, Box(1), [Box(10)], Box(100)).value": "(11, 111)",
    "f.pairs(x, (y, 2)), f.pairs(x, (y, 2), ('a', 0.5))[1]": "(((2, y), 0.0), 0.5)",
    "f.one_pair(x, [(1, 2), (3, 4)])": "(3, 4)",
    "f.table(x, {'a': torch.ones(3)}, {1: [7]})": "{'a': 3, 'nested': 7}",
    "f.lists(x, [None, y], [2.5, None], [[3, 4]])": "([True, False], [2.5, None], [2], 2.5, [3, 4])",
    "f.lists(x, None, [None], [[3, 4]], [])": "([], [None], None, None, [3, 4])",
    "f.scalars([1, 2.5]), f.scalars([])": "(([2.5, 1], [1]), ([], None))",
    "f.turned(x, torch.manual_seed(3)), f.turned(x, torch.manual_seed(1), 1 + 1j)": "(6j, 1 + 1j)",
    "f.later(torch.futures.Future()), f.later(torch.jit.fork(torch.neg, y))": "(False, True)",
    "f.split(torch.tensor([1.0, 5.0]))": "(x[0], y[0])",
    "f.kinds(x), ops.kinds(x)": '((15, 2, [3, 3], \'a"""\\\\\'),) * 2',
    "f.kinds.__doc__.splitlines()[0]": repr('Ends in a quote, and has \\n, """ and ${names} "'),
    "f.add_out(x, y, 2) is y, y.item(), y._version": "(True, 7, 1)",
    "f.add(x, out=y, by=3), y.item(), y._version": "(None, 8, 1)",
    "f.attend(x)[0].item(), f.attend(x, y, 2)[0] is y, y._version": "(2, True, 1)",
    "[each.shape for each in f.attend(x.to('meta'))]": "[(1,), ()]",
    "f.keep(None), f.keep(y) is y": "(None, True)",
    "f.bump(x, [x], [None, y]), x.item(), y.item(), x._version, y._version": "(None, 2, 15, 1, 1)",
    "f.bump_([y])[0] is y, y.item(), y._version": "(True, 6, 1)",
    "functionalize(lambda a, b: (f.bump(a, [a], [None, b]), a + b)[1])(x, y).item()": "17",
    "functionalize(lambda a, b: f.add_out(a, b, 2) + b)(x, y).item()": "14",
    "functionalize(lambda a, b: (f.add(a, out=b), b + 0)[1])(x, y).item()": "6",
    "f.unchecked(y.requires_grad_()), y.item(), y._version": "(None, 6, 1)",
    "'leaf Variable' in raised(lambda: f.add_out(x, y.requires_grad_(), 1))": "True",
    "f.delete(x, 1, 2, 3, 4, 5), f.delete(x, 1, 2, 3, 4, 5, arg_from=0, arg_torch=0)[5:]": "([*range(1, 8)], [0, 0])",
    "f.twin(x, 0), ops.twin.b(x, 0)": "(1, 2)",
    "ops.from_cpp(x)": "'8 3 7 2 12'",
}
PROGRAM = """
    import runpy, types
    from torch.func import functionalize

    f, ops = types.SimpleNamespace(**runpy.run_path({module!r})), torch.ops.export
    Box = torch.classes.held.Box

    def raised(call):
        try:
            call()
        except RuntimeError as error:
            return str(error)

    for call, wanted in {calls!r}.items():
        x, y = torch.tensor([1.0]), torch.tensor([5.0])
        try:
            got = eval(call)
        except Exception as error:
            got = error
        print("ok" if got == eval(wanted) else f"{{call}} gives {{got!r}}")
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("any_schema")
    result = spawn("opforge", "generate", *OPTIONS, "--out", folder / "out", "--cache", folder / "cache")
    assert result.status == 0 and result.err.count("warning:") == 1, result.err
    assert "'twin.b' and 'twin.a' would be one C++ function" in result.err
    return folder / "out"


@pytest.mark.compiles
@needs("clang++")
def test_each_call_arrives_and_returns(out):
    sources = ("--sources", INPUTS / "kernels.cpp", "--library", "libany.so", "--out", out)
    result = spawn("opforge", "compile", *OPTIONS, *sources, CXX="clang++", CXXFLAGS="-O0 -Wall -Werror")
    assert result.status == 0, result.err
    program = PROGRAM.format(module=str(out / "export/functions.py"), calls=CALLS)
    assert in_torch(Path("libany.so").resolve(), program) == ["ok"] * len(CALLS)


@pytest.mark.long
def test_mypy_checks_the_functions_and_their_callers(out):
    caller = write(Path("caller.py"), "import torch\nimport functions as f\n\nf.add_out(torch.ones(1), 'a', 1).dim()\n")
    printed = spawn("mypy", "--strict", "--no-error-summary", out / "export/functions.py", caller).out
    [error] = printed.splitlines()
    assert 'caller.py:4: error: Argument 2 to "add_out" has incompatible type "str"' in error


def refused(schemas):
    entries = [{"func": schema, "dispatch": {"CPU": f"kernel{number}"}} for number, schema in enumerate(schemas)]
    assert len(entries) > 400
    result = opforge("check", "--ops", write(Path("ops.yaml"), json.dumps(entries, indent=1)), "--json")
    return [each["message"] for each in result.json["diagnostics"] if each["severity"] == "error"]


def test_the_wheels_own_schemas_outside_aten_are_taken():
    program = """
import torch
for name in torch._C._dispatch_get_all_op_names():
    if not name.startswith("aten::"):
        print(torch._C._dispatch_find_schema_or_throw(*name.partition(".")[::2]).schema())
"""
    assert refused(output_of(sys.executable, "-c", program).splitlines()) == []


@needs_data
def test_real_extensions_schemas_are_taken():
    paths = sorted(DATA.glob("extensions/*.txt"))
    assert refused([line for path in paths for line in path.read_text("utf-8").splitlines()]) == []
