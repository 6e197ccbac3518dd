"""`opforge compile` from YAML to a library that runs in the stock wheel."""

import contextlib
import dataclasses
import re
import shutil
import sys

import pytest
from support.commands import opforge, run, spawn
from support.files import edit, write
from support.installed_torch import NATIVE_FUNCTIONS, in_torch, make_aten
from support.marks import needs
from support.paths import ROOT, SLOW
from support.samples import OPINFO_KEYS

from opforge.compile import sources

pytestmark = [pytest.mark.compiles, needs("g++", "ccache")]

#: The tests of ATen's keys use g++. The others use clang++, which is quicker, so that the suite covers both.
QUICK_COMPILER = shutil.which("clang++") or "g++"
OPERATORS = NATIVE_FUNCTIONS.replace(
    "    CPU, QuantizedCPU, CUDA, QuantizedCUDA: flip\n",
    "    CPU: flip\n    CUDA: flip\n    QuantizedCPU, QuantizedCUDA: flip\n",
)
KERNELS = """
    #include <ATen/core/Tensor.h>

    namespace at::native {
    Tensor my_flip(const Tensor& self, IntArrayRef dims) { return self.add(1000); }
    Tensor blend_cpu(const Tensor& self, const Tensor& other, double weight, ArrayRef<double> shifts) {
      return self.lerp(other, weight).add(shifts[0]);
    }
    Tensor& wipe_cpu(Tensor& self) { *self.data_ptr<float>() = 0; return self; }
    } // namespace at::native
"""
BLEND = """
- func: blend(Tensor self, Tensor other, float weight=0.5, float[] shifts=[]) -> Tensor
  variants: function, method
  dispatch:
    CPU: blend_cpu
  autogen: blend.out

- func: wipe_(Tensor(a!) self) -> Tensor(a!)
  dispatch:
    CPU: wipe_cpu
  autogen: wipe, wipe.out
"""


class Checkout:
    """A copy of ATen with kernels of its own, and the folders that `opforge compile` uses for it."""

    def __init__(self, root):
        self.root, self.yaml = root, make_aten(root / "aten", OPERATORS)
        self.kernels = write(root / "kernels.cpp", KERNELS)
        self.library = root / "libaten.so"

    def run(self, *options):
        places = ("--aten", self.root / "aten", "--out", self.root / "out", "--cache", self.root / "cache")
        with contextlib.chdir(self.root):
            return opforge("compile", *places, "--sources", self.kernels, "--library", self.library, *options)

    def build(self, *options):
        """Compiles, by default the CPU key, which must succeed. Returns the JSON report."""
        if not options:
            options = ("--keys", "CPU")
        result = self.run(*options, "--json")
        assert result.status == 0, result.err
        return result.json

    def name_kernel(self, name):
        """Gives `flip` another CPU kernel."""
        edit(self.yaml, "    CPU: flip\n", f"    CPU: {name}\n")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("checkout"))
    assert len(checkout.build()["compiled"]) > 10
    return checkout


@pytest.fixture
def checkout(built):
    yield built
    built.yaml.write_text(OPERATORS, encoding="utf-8")


def test_a_rename_compiles_one_file_of_its_own_key_and_undoing_it_none(checkout):
    checkout.build()
    stock = checkout.library.read_bytes()
    edit(checkout.yaml, "    CPU: flip\n    CUDA: flip\n", "    CPU: flip\n    CUDA: other_flip\n")
    report = checkout.build()
    assert report["written"] and (report["compiled"], report["cached"]) == ([], [])

    checkout.name_kernel("my_flip")
    (compiled,) = checkout.build()["compiled"]
    assert re.fullmatch(r"ATen/RegisterCPU_\d+\.cpp", compiled)
    assert in_torch(checkout.library, "print(torch.arange(2).flip(0).tolist())") == ["[1000, 1001]"]

    checkout.yaml.write_text(OPERATORS, encoding="utf-8")
    report = checkout.build()
    assert (report["compiled"], report["cached"], checkout.library.read_bytes()) == ([], [compiled], stock)


def test_a_copied_cache_leaves_a_fresh_checkout_only_its_own_edit(checkout, tmp_path):
    fresh = Checkout(tmp_path / "another" / "place")
    shutil.copytree(checkout.root / "cache", fresh.root / "cache", copy_function=shutil.copyfile)
    report = fresh.build()
    assert (report["rendered"], report["compiled"], report["precompiled_header"]) == (0, [], "")
    fresh.name_kernel("blend_cpu")
    write(fresh.kernels, KERNELS.replace("my_flip", "blend_cpu"))
    assert [name.partition("_")[0] for name in fresh.build()["compiled"] if "ATen" in name] == ["ATen/RegisterCPU"]


@pytest.mark.long
def test_a_new_method_compiles_only_its_own_files_and_no_precompiled_header(checkout, monkeypatch):
    checkout.build()
    checkout.yaml.write_text(OPERATORS + BLEND, encoding="utf-8")
    report = checkout.build()
    assert (len(report["compiled"]) <= 4, report["kept"], report["precompiled_header"]) == (True, ["kernels.cpp"], "")
    code = "print(torch.ops.aten.blend(torch.zeros(1), torch.ones(1), 0.25, [10.0]).item())"
    assert in_torch(checkout.library, code) == ["10.25"]

    checkout.yaml.write_text(OPERATORS, encoding="utf-8")
    monkeypatch.setenv("OPFORGE_VERIFY", "1")
    monkeypatch.setenv("CCACHE_RECACHE", "1")
    report = checkout.build()
    assert "kernels.cpp" in report["kept"] and "kernels.cpp" in report["compiled"]
    assert not [each for each in report["diagnostics"] if "differs" in each["message"]]


def test_an_undefined_kernel_is_an_error_at_its_line_with_its_signature(checkout):
    checkout.build()
    before = checkout.library.read_bytes()
    checkout.name_kernel("unwritten")
    result = checkout.run("--keys", "CPU")
    line = OPERATORS[: OPERATORS.index("    CPU: flip\n")].count("\n") + 1
    assert result.status == 1 and f"native_functions.yaml:{line}:10: error: the CPU kernel 'unwritten'" in result.err
    assert "at::Tensor at::native::unwritten(const at::Tensor & self, at::IntArrayRef dims)" in result.err
    assert checkout.library.read_bytes() == before


def test_an_entry_point_calls_the_users_definition_of_a_stock_kernel(checkout):
    source = """
        #include <ATen/core/Tensor.h>
        #include <ATen/ops/flip_cpu_dispatch.h>

        namespace at::native {
        Tensor flip(const Tensor& self, IntArrayRef) { return self.add(1000); }
        Tensor nonzero_cpu(const Tensor& self) { return at::cpu::flip(self, {0}); }
        } // namespace at::native
    """
    checkout.build("--keys", "CPU", "--sources", write(checkout.root / "flip.cpp", source))
    assert in_torch(checkout.library, "print(torch.arange(2).nonzero().tolist())") == ["[1000, 1001]"]


def test_a_compiler_error_comes_whole_with_its_entry(checkout):
    """torch declares a function of this name with the same parameters, and another result."""
    checkout.name_kernel("resize_output")
    result = checkout.run("--keys", "CPU")
    line = OPERATORS[: OPERATORS.index("- func: flip(")].count("\n") + 1
    assert result.status == 1 and re.search(rf"{checkout.root}/out/ATen/RegisterCPU_\d+.cpp:\d+:\d+: ", result.err)
    assert re.search(rf"native_functions.yaml:{line}:\d+: note: \S+ was generated from 'flip'", result.err)


def test_opinfo_samples_give_the_stock_results_from_our_kernels(checkout, monkeypatch):
    """On all of CPU and some files of the other keys. tests/slow/opinfo.py has the whole."""
    wanted = re.compile(r"shared|kernels|RegisterCPU.*|RegisterBackendSelect|Register\w+_[01]?0")

    def is_sampled(translation_unit):
        source = translation_unit.source
        return wanted.fullmatch(source.stem) or 'impl("rms_norm"' in source.read_text()

    def prepare_sample(*arguments):
        whole = sources.prepare_sources(*arguments)
        sample = tuple(filter(is_sampled, whole.job.translation_units))
        return whole._replace(job=dataclasses.replace(whole.job, translation_units=sample))

    monkeypatch.setattr("opforge.compile.run.prepare_sources", prepare_sample)
    notes = [note["message"] for note in checkout.build("--keys", OPINFO_KEYS)["diagnostics"]]
    assert any("does not export at::native::" in note and "rms_norm (CompositeImplicit" in note for note in notes)

    script = SLOW / "opinfo.py"
    options = ("--out", checkout.root / "out", "--library", checkout.library, "--every", "12")
    result = run(sys.executable, script, *options)
    assert result.out, result.err
    report = result.json
    assert report["differences"] == []
    assert set(report["active kernels"]) == set(OPINFO_KEYS.split(",")) and report["active kernels"]["CPU"] > 1000
    assert all(any(name.split(":")[1] in note for note in notes) for name in report["left to stock"])
    assert min(report["cases"][kind] for kind in ("functional", "in-place", "out=", "meta", "boxed")) > 100


@pytest.mark.long
def test_an_overlay_adds_an_operator_and_changes_a_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", QUICK_COMPILER)
    checkout = Checkout(tmp_path)
    checkout.yaml.write_text(OPERATORS + BLEND, encoding="utf-8")
    checkout.name_kernel("my_flip")
    result = checkout.run("--overlay", "--json")
    assert (result.status, "warning" in result.err, len(result.json["compiled"]) <= 8) == (0, False, True)
    code = """
        a, b, out = torch.zeros(2), torch.ones(2), torch.empty(0)
        print(torch.ops.aten.blend(a, b, 0.25, [10.0]).tolist())
        print(torch.ops.aten.blend(a, b, shifts=[1.0], out=out) is out, out.tolist())
        print(a.flip(0).tolist())
        print([name for name in ("flip", "flip.out", "roll") if "overlay" in torch._C._dispatch_dump("aten::" + name)])
        torch.ops.aten.wipe_(b)
        print(b.tolist(), b._version, out._version > 0)
    """
    expected = ["[10.25, 10.25]", "True [1.5, 1.5]", "[1000.0, 1000.0]", "['flip']", "[0.0, 1.0] 1 True"]
    assert in_torch(checkout.library, code) == expected


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("- func: fliplr(Tensor self)", "- func: fliplr(Tensor self, int n)", "'fliplr' has other arguments"),
        ("- func: fliplr(Tensor self)", "- func: flipped(Tensor self)", "'fliplr' is removed"),
        ("    CPU: flip\n", "", "'flip' has lost its CPU kernel"),
        ("- func: fliplr(Tensor self) -> Tensor\n", "- func: fliplr(Tensor self) -> Tensor\n  tags: core\n", "tags"),
    ],
)
def test_what_cannot_be_overlaid_is_refused_by_name(checkout, old, new, said):
    edit(checkout.yaml, old, new)
    result = checkout.run("--overlay")
    assert result.status == 1 and re.search(
        rf"native_functions.yaml:\d+:\d+: error: cannot overlay.*{said}", result.err
    )


@pytest.mark.long
def test_the_example_compiles_with_doit_and_runs(tmp_path):
    shutil.copytree(ROOT / "examples/signal", tmp_path, dirs_exist_ok=True)
    shutil.copy(ROOT / "dodo.py", tmp_path)
    variables = ("ops=ops.yaml", "sources=kernels.cpp", "out=build", "library=libdsp.so")
    variables += ("derivatives=derivatives.yaml", "headers=gradients.h")
    result = spawn("doit", "compile", *variables, CXX=QUICK_COMPILER, CXXFLAGS="-O0")
    assert result.status == 0 and f"library: {tmp_path / 'libdsp.so'}" in result.out, result.err
    code = """
        x = torch.tensor([-2.0, 0.25, 4.0])
        print(torch.ops.dsp.soft_threshold(x).tolist(), torch.ops.dsp.soft_threshold_(x.clone(), 1.0).tolist())
        print(torch.ops.dsp.ema(x, 0.5, out=torch.empty(0)).tolist(), torch.ops.dsp.ema(x.to("meta"), 0.5).shape)
        inputs = (torch.linspace(-2, 3, 8, dtype=torch.double).view(2, 4).requires_grad_(), 0.4)
        for function in (torch.ops.dsp.soft_threshold, torch.ops.dsp.ema):
            first = torch.autograd.gradcheck(function, inputs, check_forward_ad=True)
            print(first, torch.autograd.gradgradcheck(function, inputs))
    """
    expected = ["[-1.5, 0.0, 3.5] [-1.0, 0.0, 3.0]", "[-2.0, -0.875, 1.5625] torch.Size([3])"] + ["True True"] * 2
    assert in_torch(tmp_path / "libdsp.so", code) == expected
