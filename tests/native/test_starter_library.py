"""The project of `opforge init ops` is built as its README says, and so is examples/signal."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from support.commands import opforge, output_of, spawn
from support.files import edit
from support.installed_torch import in_torch
from support.marks import needs
from support.paths import ROOT

pytestmark = [pytest.mark.compiles, needs("cmake", "clang++")]
QUICKLY = {"CXX": "clang++", "CXXFLAGS": "-O0", "SKBUILD_CMAKE_BUILD_TYPE": "None"}
PIP = (sys.executable, "-m", "pip")
#: Checks each of `calls`, which are an overload and a function that calls it with one tensor.
WORKS_WITH_EVERY_SIZE = """
    from torch._dynamo.testing import CompileCounterWithBackend

    for operator, make in calls:
        def function(x):
            arguments, keywords = make(x.clone())
            return operator(*arguments, **keywords) + 1

        is_differentiable = not operator._schema.is_mutable
        torch.library.opcheck(operator, *make(torch.randn(3, 4, requires_grad=is_differentiable)))
        torch.compiler.reset()
        counter = CompileCounterWithBackend("aot_eager")
        compiled = torch.compile(function, backend=counter, dynamic=True, fullgraph=True)
        module = type("Module", (torch.nn.Module,), {"forward": lambda self, x: function(x)})()
        exported = torch.export.export(module, (torch.randn(3, 4),), dynamic_shapes=({0: torch.export.Dim("rows")},))
        for rows in (3, 7, 20):
            x = torch.randn(rows, 4)
            torch.testing.assert_close((compiled(x), exported.module()(x)), (function(x), function(x)))
        print(counter.frame_count)
"""


@pytest.mark.parametrize("options", [(), ("--stable-abi",)], ids=["plain", "stable"])
@pytest.mark.long
def test_the_wheel_runs_without_its_sources_and_without_opforge(options):
    assert opforge("init", "ops", "project", "--name", "lab", *options).status == 0
    output_of(*PIP, "wheel", "--no-build-isolation", "--no-deps", "./project", **QUICKLY)
    [wheel] = Path().glob("lab-*.whl")
    output_of(*PIP, "install", "--no-deps", "--target", "site", wheel)
    shutil.move("project/tests", "tests")
    shutil.rmtree("project")
    assert Path("site/lab/py.typed").is_file()
    symbols = output_of("nm", "--undefined-only", "--demangle", "--dynamic", "site/lab/liblab.so")
    assert bool(re.search(r"\b(at|c10|caffe2|torch)::", symbols)) == (not options)

    program = f"""if True:
    import sys
    sys.modules["opforge"] = None
    import lab, pytest, torch
    assert pytest.main(["-q", "tests"]) == 0
    assert lab.scale_add.__annotations__["factor"] is float and "factor * self" in lab.scale_add.__doc__
    ops = torch.ops.lab
    calls = [(ops.scale_add.default, lambda x: ((x, x), {{}})), (ops.root_mean_square.default, lambda x: ((x,), {{}}))]
    if hasattr(ops.scale_add, "out"):
        calls.append((ops.scale_add.out, lambda x: ((x, x), {{"out": torch.empty_like(x)}})))
    print("compiles:")
    {WORKS_WITH_EVERY_SIZE}
    """
    printed = output_of(sys.executable, "-c", program, PYTHONPATH="site")
    assert printed.partition("compiles:")[2].split() == ["1"] * (2 if options else 3)


def test_an_editable_install_compiles_only_what_has_changed():
    assert opforge("init", "ops", "project", "--stable-abi").status == 0
    options = ("--no-build-isolation", "--no-deps", "--config-settings", "editable.rebuild=true", "--target", "site")
    output_of(*PIP, "install", *options, "--editable", "project", **QUICKLY)
    objects = {path: path.stat().st_mtime_ns for path in Path("project/build").rglob("*.o")}
    edit(Path("project/kernels.cpp"), "+ b[index]", "- b[index]")
    edit(Path("project/ops.yaml"), "Returns factor", "Gives factor")
    program = "import site; site.addsitedir('site'); import toy, torch; x = torch.ones(1); f = toy.scale_add"
    printed = output_of(sys.executable, "-c", f"{program}; print(f(x, x).item(), f.__doc__.split()[0])")
    assert printed.splitlines()[-1] == "1.0 Gives"
    assert [path.name for path, time in objects.items() if path.stat().st_mtime_ns != time] == ["kernels.cpp.o"]
    assert len(objects) > 1


def test_every_operator_of_the_example_compiles_once_and_exports():
    places = ("--out", Path("out").resolve(), "--library", Path("libdsp.so").resolve())
    result = spawn("opforge", "compile", *places, cwd=ROOT, **QUICKLY)
    assert result.status == 0, result.err
    calls = """
    ops = torch.ops.dsp
    alone, with_out = lambda x: ((x, 0.5), {}), lambda x: ((x, 0.5), {"out": torch.empty_like(x)})
    calls = [(ops.soft_threshold.default, alone), (ops.soft_threshold_.default, alone), (ops.ema.default, alone)]
    calls += [(ops.soft_threshold.out, with_out), (ops.ema.out, with_out), (ops.rms.default, lambda x: ((x,), {}))]
    """
    assert in_torch(Path("libdsp.so").resolve(), calls + WORKS_WITH_EVERY_SIZE) == ["1"] * 6
