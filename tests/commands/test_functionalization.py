"""Functionalize kernels, view replay, the vmap plumbing and ufuncs: ATen's outputs beyond the dispatch keys."""

import json
import re
import subprocess
import sys

import pytest
from support.commands import generate, opforge
from support.files import edit, write
from support.installed_torch import TORCH, make_aten, torch_entries
from support.marks import needs
from support.paths import ROOT

from opforge.products.functionalize import aten

EXHAUSTIVE = ROOT / "tests/slow"
UFUNC = """\
- func: zap{overload}(Tensor self{arguments}) -> Tensor
  structured_delegate: zap{overload}{joint}out
- func: zap{overload}{joint}out(Tensor self{arguments}, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  ufunc_inner_loop: {loops}
"""
#: The wheel does not export the inverses that our ViewMeta classes call.
INVERSES = """
namespace at::functionalization {
Tensor FunctionalInverses::t_inverse(const Tensor&, const Tensor& view, InverseReturnMode mode) {
  return mode == InverseReturnMode::NeverView ? _ops::t_copy::call(view) : view.t();
}
Tensor FunctionalInverses::split_Tensor_inverse(
    const Tensor& base, const Tensor& view, InverseReturnMode, int64_t index, c10::SymInt size, int64_t dim) {
  return base.slice_scatter_symint(view, dim, size * index, (size * (index + 1)).min(base.sym_size(dim)));
}
}
"""


def ufunc(loops, arguments="", overload=""):
    return UFUNC.format(loops=loops, arguments=arguments, overload=overload, joint="_" if overload else ".")


def generated(tmp_path, operators, *options):
    make_aten(tmp_path / "aten", operators)
    for frame in ("NativeAotStubs.h", "NativeAotStubs.cpp"):  # Later releases have them.
        write(tmp_path / "aten/templates" / frame, "")
    generate("--aten", tmp_path / "aten", "--out", tmp_path / "out", *options)
    return tmp_path / "out/ATen"


def kernels(out):
    return "".join(path.read_text() for path in sorted(out.glob("RegisterFunctionalization*.cpp")))


def compile_cpp(*arguments):
    command = ["c++", "-std=c++20", "-Wall", "-Werror", "-DAT_PER_OPERATOR_HEADERS", "-isystem", TORCH / "include"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:4000]


def test_kernels_that_aten_writes_by_hand_are_left_alone(tmp_path):
    text = kernels(generated(tmp_path, torch_entries("lift", "lift_fresh", "resize", "set", "narrow")))
    registered = set(re.findall(r'm\.impl\("([^"]+)"', text))
    assert {"set_.source_Storage", "narrow", "narrow_copy.out"} <= registered
    assert registered.isdisjoint(["lift.out", "lift_fresh", "resize_", "resize.out", "set_.source_Tensor"])


@pytest.mark.parametrize(
    ("version", "owns", "replays_one"), [("2.13", False, False), ("2.14", True, False), ("2.15", True, True)]
)
def test_view_metas_follow_the_release(tmp_path, version, owns, replays_one):
    out = generated(tmp_path, torch_entries("unbind", "slice_inverse"), "--torch-version", version)
    assert ("  at::Tensor src;" if owns else "  const at::Tensor & src;") in (out / "ViewMetaClasses.h").read_text()
    source = (out / "ViewMetaClasses.cpp").read_text()
    assert ("select_int::call" in source) == replays_one
    assert ("[out_index]" in source) != replays_one


@pytest.mark.parametrize("version", ["2.15", "2.16"])
def test_an_out_keeps_its_strides_from_2_16(tmp_path, version):
    entry = "- func: _grouped_mm(Tensor self) -> Tensor\n  dispatch: {CPU: grouped}\n  autogen: _grouped_mm.out\n"
    text = kernels(generated(tmp_path, entry, "--torch-version", version))
    assert ("out_inner_.sym_strides()" in text) == (version == "2.16")


VIEW = """\
- func: zap(Tensor(a) self, Tensor base) -> Tensor(a)
  dispatch: {CPU: zap}
- func: zap_copy(Tensor self, Tensor base) -> Tensor
  dispatch: {CompositeExplicitAutogradNonFunctional: zap_copy}
  tags: view_copy
"""


@pytest.mark.parametrize(
    ("operators", "line", "message"),
    [
        (VIEW, 1, "has its own 'base'"),
        (ufunc("zap (Float)") + ufunc("zap (Float)", ", int n", ".n"), 12, "both ufuncs"),
        (ufunc("{CPUScalar: zap (Float)}"), 6, "no loop for CUDA"),
        (ufunc("{Generic: zap (Float), CUDAFunctorOnSelf: On (Half)}", ", Tensor other"), 6, "Half has a CUDA loop"),
        (ufunc("zap (Float)", ", int n") + "  precomputed: ['n -> int m']\n", 6, "'precomputed' cannot replace"),
        (ufunc("zap (Float)").replace("func: ", "func: lib::"), 6, "only ATen's own operators"),
    ],
)
def test_what_cannot_be_generated_is_refused(tmp_path, operators, line, message):
    path = make_aten(tmp_path / "aten", operators)
    result = opforge("check", *(("--ops", path) if "lib::" in operators else ("--aten", tmp_path / "aten")))
    assert result.status == 1
    assert re.search(rf"native_functions.yaml:{line}:\d+: error: .*{message}", result.err), result.err


def test_rocm_ufuncs_include_the_hip_loops(tmp_path):
    source = (generated(tmp_path, ufunc("zap (Float)"), "--rocm") / "UfuncCUDA_zap.cu").read_text()
    assert "#include <ATen/native/hip/Loops.cuh>" in source


@pytest.mark.compiles
@needs("c++")
def test_a_ufunc_with_a_plain_argument_compiles(tmp_path):
    out = generated(tmp_path, ufunc("{Generic: zap (Float), CPUScalar: slow (Int)}", ", Scalar by, bool flip"))
    (out / "native/ufunc").mkdir(parents=True)
    (out / "native/ufunc/zap.h").write_text(
        "namespace at::native::ufunc {\n"
        "template <typename T> T zap(T self, T by, bool flip) { return flip ? by - self : self - by; }\n"
        "inline int slow(int self, int by, bool) { return self % by; }\n"
        "}\n"
    )
    sources = [out / "UfuncCPUKernel_zap.cpp", out / "UfuncCPU_zap.cpp"]
    compile_cpp("-fsyntax-only", "-DCPU_CAPABILITY=DEFAULT", f"-I{out.parent}", *sources)


@pytest.mark.compiles
@needs("c++")
def test_our_kernels_give_the_stock_results(tmp_path, monkeypatch):
    """In-place, out, list, factory and mutable operators, and views: in place, with many outputs, decomposed."""
    names = ["add", "cumsum", "_foreach_neg", "full", "_batch_norm_with_update", "sort", "split", "t", "narrow"]
    # One file, since most of the compiler's time goes to torch's headers.
    monkeypatch.setattr(aten, "shard_of", lambda family, count: 0)
    out = generated(tmp_path, torch_entries(*names))
    edit(out / "ViewMetaClasses.h", "#include", "#pragma once\n#include")
    parts = [out / "RegisterFunctionalization_0.cpp", out / "ViewMetaClasses.cpp", EXHAUSTIVE / "view_support.cpp"]
    source = write(tmp_path / "all.cpp", "".join(f'#include "{part}"\n' for part in parts) + INVERSES)
    library = tmp_path / "libfunctionalize.so"
    link = [f"-L{TORCH / 'lib'}", "-ltorch_cpu", "-lc10", "-Wl,--no-undefined,-Bsymbolic"]
    # Only the headers that the wheel lacks come from this small ATen.
    compile_cpp("-shared", "-fPIC", "-idirafter", out.parent, source, "-o", library, *link)
    script = [EXHAUSTIVE / "functionalize.py", "--library", library, "--out", out.parent, "--operators", *names]
    done = subprocess.run([sys.executable, *script], capture_output=True, text=True)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert report["differences"] == report["left to stock"] == []
    assert report["operators"] >= len(names)
    assert report["errors compared"] < sum(report["cases"].values()) / 2
