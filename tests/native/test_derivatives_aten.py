"""ATen's formulas in the stock wheel: as an overlay, and as the code that `--autograd` writes."""

import dataclasses
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from support import hidden_symbols
from support.commands import opforge, output_of, run, spawn
from support.files import edit, write
from support.installed_torch import AUTOGRAD, NATIVE_FUNCTIONS, make_aten
from support.marks import needs
from support.paths import SLOW
from support.samples import AUTOGRAD_KEYS

from opforge.compile import sources

pytestmark = [pytest.mark.compiles, needs("clang++", "nm")]
needs_stubs = pytest.mark.skipif(not hidden_symbols.IS_SUPPORTED, reason="the stubs are written for x86-64")

FORMULAS_FILE = "tools/autograd/derivatives.yaml"
OPERATORS = """
- func: blend(Tensor self, Tensor other, float weight=0.5) -> Tensor
  variants: function, method
  dispatch:
    CompositeExplicitAutograd: blend
  autogen: blend.out

- func: murk(Tensor self) -> Tensor
  dispatch:
    CPU, CUDA: murk
"""
FORMULAS = """
- name: blend(Tensor self, Tensor other, float weight=0.5) -> Tensor
  self: grad * other * weight
  other: grad * self * weight
  result: (self_t * other_p + self_p * other_t) * weight
"""
KERNELS = """
    #include <ATen/core/Tensor.h>

    namespace at::native {
    Tensor blend(const Tensor& self, const Tensor& other, double weight) { return self.mul(other).mul(weight); }
    Tensor murk(const Tensor& self) { return self.clone(); }
    } // namespace at::native
"""
SINE = "- name: sin(Tensor self) -> Tensor\n  self: grad * self.cos().conj()\n"


def build_overlay(folder, *more_sources):
    options = ("--aten", "aten/src/ATen", "--overlay", "--sources", "kernels.cpp", *more_sources)
    places = ("--out", "out", "--cache", "cache", "--library", "libblend.so")
    tools = {"CXX": "clang++", "CXXFLAGS": "-O0", "CUDA_HOME": "no-toolkit"}
    return spawn("opforge", "compile", *options, *places, "--json", cwd=folder, **tools)


def with_overlay(folder, code):
    """Returns the lines that `code` prints after it has imported the overlay's module."""
    program = f"import blend_overlay, torch\n{textwrap.dedent(code)}"
    return output_of(sys.executable, "-c", program, PYTHONPATH=str(folder)).splitlines()


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """It has two new operators, and its formula for `sin` gives the result times ten."""
    folder = tmp_path_factory.mktemp("checkout")
    make_aten(folder / "aten/src/ATen", NATIVE_FUNCTIONS + OPERATORS)
    shutil.copytree(AUTOGRAD, folder / "tools/autograd", copy_function=shutil.copyfile)
    edit(folder / FORMULAS_FILE, SINE, f"{FORMULAS}\n- name: sin(Tensor self) -> Tensor\n  self: grad * result * 10\n")
    write(folder / "kernels.cpp", KERNELS)
    result = build_overlay(folder)
    assert result.status == 0 and "warning" not in result.err, result.err
    assert Path(result.json["python_module"]).name == "blend_overlay.py"
    return folder


def test_an_overlay_mentions_only_the_edited_ones_of_the_keys_that_it_leaves_out(checkout):
    assert "cannot build CUDA, which the library leaves out" in build_overlay(checkout).err


def test_an_overlay_gives_a_new_operator_its_gradient_and_its_python_names(checkout):
    code = """
        a, b = (torch.full((1,), value, dtype=torch.double, requires_grad=True) for value in (2.0, 3.0))
        print(torch.blend(a, b).item(), a.blend(b, weight=2).item(), torch.blend(input=a, other=b).grad_fn.name())
        print(torch.blend(a.detach(), b.detach(), out=torch.empty(0, dtype=torch.double)).item())
        print(torch.autograd.gradcheck(torch.blend, (a, b), check_forward_ad=True))
        print(torch.autograd.gradgradcheck(torch.blend, (a, b)))
        compiled = torch.compile(lambda a, b: torch.blend(a, b) + a.blend(b), backend="aot_eager", fullgraph=True)
        print([each.item() for each in torch.autograd.grad(compiled(a, b), (a, b))])
        try:
            torch.murk(a).backward()
        except RuntimeError as error:
            print(error)
    """
    expected = ["3.0 12.0 BlendBackward0", "3.0", "True", "True", "[3.0, 2.0]"]
    assert with_overlay(checkout, code) == [*expected, "derivative for aten::murk is not implemented"]


def test_an_overlay_changes_a_formula_for_every_variant_and_leaves_the_others(checkout):
    code = """
        from torch._dynamo import compiled_autograd

        x = torch.ones(1, requires_grad=True)
        for function in (torch.sin, lambda x: x.clone().sin_(), lambda x: torch._foreach_sin([x])[0]):
            print(round(torch.autograd.grad(function(x), x)[0].item(), 3))
        print(round(torch.func.jvp(torch.sin, (x,), (x,))[1].item(), 3))
        loss = x.sin()
        with compiled_autograd._enable(lambda graph: graph):
            loss.backward()
        print(round(x.grad.item(), 3), "overlay" in torch._C._dispatch_dump("aten::cos"))
    """
    assert with_overlay(checkout, code) == ["8.415"] * 4 + ["8.415 False"]


@needs_stubs
@pytest.mark.long
def test_a_helper_that_the_wheel_hides_is_an_error_that_names_its_file(checkout):
    edit(checkout / FORMULAS_FILE, "self: grad * other * weight", "self: maybe_multiply(grad * other, weight)")
    result = build_overlay(checkout)
    assert result.status == 1
    assert re.search(r"derivatives.yaml:\d+:9: error: the wheel does not export 'maybe_multiply'", result.err)
    assert "add your checkout's torch/csrc/autograd/FunctionsManual.cpp to --sources" in result.err

    assert build_overlay(checkout, hidden_symbols.write_stubs(checkout / "stubs.cpp")).status == 0
    code = "print(torch.func.grad(torch.blend)(torch.tensor(2.0), torch.tensor(3.0)).item())"
    assert with_overlay(checkout, code) == ["1.5"]


@needs_stubs
def test_opinfo_samples_give_the_stock_gradients_from_our_code(tmp_path, monkeypatch):
    """On a tenth of the code. tests/slow/opinfo_gradients.py has the whole."""

    def prepare_sample(*arguments):
        whole = sources.prepare_sources(*arguments)
        units = [each for each in whole.job.translation_units if not re.search(r"_[1-9]$", each.source.stem)]
        return whole._replace(job=dataclasses.replace(whole.job, translation_units=tuple(units)))

    monkeypatch.setattr("opforge.compile.run.prepare_sources", prepare_sample)
    monkeypatch.setenv("CXX", "clang++")
    monkeypatch.setenv("CXXFLAGS", "-O0")
    options = ("--aten", "torch", "--autograd", "--keys", AUTOGRAD_KEYS, "--shards", 10)
    places = ("--out", tmp_path / "out", "--library", tmp_path / "libautograd.so")
    result = opforge("compile", *options, *places, "--sources", hidden_symbols.write_stubs(tmp_path / "stubs.cpp"))
    assert result.status == 0, result.err

    result = run(sys.executable, SLOW / "opinfo_gradients.py", *places, "--only-ours")
    assert result.out, result.err
    report = result.json
    assert (report["differences"], report["left to stock"]) == ([], [])
    assert min(report["active kernels"][key] for key in AUTOGRAD_KEYS.split(",")) > 80
    assert report["our nodes"] > 25
    assert min(report["cases"][kind] for kind in ("reverse", "forward", "in place, reverse", "traced")) > 50
