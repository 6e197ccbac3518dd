"""Generated Functionalize kernels and ufuncs compile, and the kernels give the stock wheel's results."""

import sys

import pytest
from support.commands import run
from support.cpp import LINK_TO_TORCH, WARNINGS_AS_ERRORS, compile_cpp
from support.files import edit, write
from support.installed_torch import generate_aten, torch_entries
from support.marks import needs
from support.paths import SLOW
from support.samples import ufunc

from opforge.products import context

pytestmark = [pytest.mark.compiles, needs("c++")]

FLAGS = (*WARNINGS_AS_ERRORS, "-DAT_PER_OPERATOR_HEADERS")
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


def test_a_ufunc_with_a_plain_argument_compiles(tmp_path):
    out = generate_aten(tmp_path, ufunc("{Generic: zap (Float), CPUScalar: slow (Int)}", ", Scalar by, bool flip"))
    (out / "native/ufunc").mkdir(parents=True)
    (out / "native/ufunc/zap.h").write_text(
        "namespace at::native::ufunc {\n"
        "template <typename T> T zap(T self, T by, bool flip) { return flip ? by - self : self - by; }\n"
        "inline int slow(int self, int by, bool) { return self % by; }\n"
        "}\n"
    )
    sources = [out / "UfuncCPUKernel_zap.cpp", out / "UfuncCPU_zap.cpp"]
    compile_cpp("c++", *FLAGS, "-fsyntax-only", "-DCPU_CAPABILITY=DEFAULT", f"-I{out.parent}", *sources)


def test_our_kernels_give_the_stock_results(tmp_path, monkeypatch):
    """In-place, out, list, factory and mutable operators, and views: in place, with many outputs, decomposed."""
    names = ["add", "cumsum", "_foreach_neg", "full", "_batch_norm_with_update", "sort", "split", "t", "narrow"]
    # One file, since most of the compiler's time goes to torch's headers.
    monkeypatch.setattr(context, "shard_of", lambda family, count: 0)
    out = generate_aten(tmp_path, torch_entries(*names))
    edit(out / "ViewMetaClasses.h", "#include", "#pragma once\n#include")
    parts = [out / "RegisterFunctionalization_0.cpp", out / "ViewMetaClasses.cpp", SLOW / "view_support.cpp"]
    source = write(tmp_path / "all.cpp", "".join(f'#include "{part}"\n' for part in parts) + INVERSES)
    library = tmp_path / "libfunctionalize.so"
    link = [*LINK_TO_TORCH, "-Wl,-Bsymbolic"]
    # Only the headers that the wheel lacks come from this small ATen.
    compile_cpp("c++", *FLAGS, "-shared", "-fPIC", "-idirafter", out.parent, source, "-o", library, *link)
    script = [SLOW / "functionalize.py", "--library", library, "--out", out.parent, "--operators", *names]
    result = run(sys.executable, *script)
    assert result.out, result.err
    report = result.json
    assert report["differences"] == report["left to stock"] == []
    assert report["operators"] >= len(names)
    assert report["errors compared"] < sum(report["cases"].values()) / 2
