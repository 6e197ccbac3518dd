"""`outputs` and `autocast`, in a plain library and in one for the stable ABI. Python's own reading is the oracle."""

import json
import sys
from pathlib import Path

import pytest
from support.commands import generate, output_of
from support.cpp import LINK_TO_TORCH, WARNINGS_AS_ERRORS, compile_cpp
from support.files import write
from support.installed_torch import in_torch
from support.marks import needs
from support.paths import ROOT

pytestmark = [pytest.mark.compiles, needs("clang++")]

ARGUMENTS = (
    "Tensor x, Tensor y, Tensor[] parts, int n, int[] sizes, bool flag, Tensor? bias, int? limit, ScalarType? dtype"
)
LINES = {
    "like": "empty_like(x), torch.empty_like(y, dtype=torch.float64)",
    "sliced": "x.new_empty([*x.shape[:-1], 2]), x.new_empty(x.shape[1:] + x.shape[5:] + (y.numel(), x.dim(), x.ndim))",
    "arithmetic": "x.new_empty([(x.size(0) + 1) // 2, x.shape[-1] % 4, -n * x.size(1) - 1, -(n // 2), n % 5, 9 - 8 // n])",
    "extremes": "x.new_empty((min(x.size(0), sizes[1]), max(x.size(1), 2), len(parts), len(sizes), *sizes))",
    "broadcast": "y.new_empty(broadcast_shapes(parts[0].shape, parts[-1].shape), dtype=result_type(x, y))",
    "dtypes": "empty_like(y, dtype=dtype), empty_like(y, dtype=promote_types(dtype or int64, y.dtype))",
    "choices": "x.new_empty([x.size(0) if limit is None else x.size(2) + limit, 1 if not flag else 2, 3 if n < 0 else 4])",
    "optional": "x.new_empty(x.shape + (bias.shape if bias is not None else x.shape[:0])), empty_like(x if flag else y)",
    "fixed": "x.new_empty(sizes), x.new_empty([])",
}
VARIANTS = """
- func: shapes::twice(Tensor x) -> Tensor
  outputs: x.new_empty([2 * x.size(0)])
  dispatch: {CPU: shapes::twice}
- func: shapes::twice.out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)
  dispatch: {CPU: shapes::twice_out}
"""
PLAIN = """
- func: shapes::minus(Tensor self) -> Tensor
  structured_delegate: minus.out
- func: shapes::minus_(Tensor(a!) self) -> Tensor(a!)
  structured_delegate: minus.out
- func: shapes::minus.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  outputs: self.new_empty(self.shape)
  dispatch: {CPU: shapes::minus}
- func: shapes::plus(Tensor self) -> Tensor
  structured_delegate: plus.out
- func: shapes::plus.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch: {CPU: shapes::plus}
- func: shapes::filled(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  outputs: empty(size, dtype=dtype, device=device)
  dispatch: {CPU: shapes::filled}
""" + "".join(
    f"- {{func: 'shapes::{policy}(Tensor x, Tensor[] more) -> Tensor[]', autocast: {policy}, dispatch: {{CPU: shapes::all}}}}\n"
    for policy in ("lower_precision", "float32", "promote")
)
PLAIN_KERNELS = """
#include <shapes/Unity.cc>
#include <ATen/ops/ones.h>

namespace at::meta {
TORCH_META_FUNC(minus)(const Tensor& self) { set_output_contiguous(0, self.sizes(), self.options()); }
TORCH_META_FUNC(plus)(const Tensor& self) { set_output_contiguous(0, self.sizes(), self.options()); }
}

namespace shapes::native {
TORCH_IMPL_FUNC(minus)(const at::Tensor& self, const at::Tensor& out) { out.copy_(self.neg()); }
TORCH_IMPL_FUNC(plus)(const at::Tensor& self, const at::Tensor& out) { out.copy_(self); }
at::Tensor twice(const at::Tensor& x) { return x.repeat(2); }
at::Tensor& twice_out(const at::Tensor& x, at::Tensor& out) { return out.copy_(twice(x)); }
at::Tensor filled(at::IntArrayRef size, std::optional<at::ScalarType>, std::optional<at::Layout>,
                  std::optional<at::Device>, std::optional<bool>) { return at::ones(size); }
std::vector<at::Tensor> all(const at::Tensor& x, at::TensorList more) { return {x.clone(), more[0].clone()}; }
}
"""
#: Its kernel gives back what it was given, but for the first tensor, which it writes to.
STABLE = """
- func: >-
    shapes::echo(Tensor(a!) x, Tensor? a, Tensor[] b, Tensor?[] c, SymInt d, float[]? e, bool[] f, str[] g, ScalarType? h,
    Layout i, MemoryFormat j, Device k, Generator? l, SymInt[] m)
    -> (Tensor(a!), Tensor?, Tensor[], Tensor?[], SymInt, float[]?, bool, str[], ScalarType?, Layout, MemoryFormat, Device, int[])
  tags: [pt2_compliant_tag]
  dispatch: {CPU: shapes::echo}
- func: shapes::existing(Tensor x, int[] sizes, str text) -> (Tensor, int)
  dispatch: {CPU: "::existing"}
"""
STABLE_HEADER = """
#pragma once
#include <torch/csrc/stable/tensor.h>
inline std::tuple<torch::stable::Tensor, int64_t> existing(
    torch::stable::Tensor& x, torch::headeronly::IntHeaderOnlyArrayRef sizes, std::string_view text) {
  return {x, sizes[1] + int64_t(text.size())};
}
"""
STABLE_KERNELS = """
#include <shapes/Unity.cc>

using namespace std;
using namespace torch::headeronly;
using torch::stable::Tensor;

namespace shapes::native {
Tensor twice(const Tensor& x) {
  return torch::stable::fill_(torch::stable::new_empty(x, {2 * x.size(0)}), 1);
}
Tensor twice_out(const Tensor& x, Tensor& out) { return torch::stable::copy_(out, twice(x)); }
tuple<Tensor, optional<Tensor>, vector<Tensor>, vector<optional<Tensor>>, int64_t, optional<vector<double>>, bool,
      vector<string>, optional<ScalarType>, Layout, MemoryFormat, torch::stable::Device, vector<int64_t>>
echo(Tensor& x, const optional<Tensor>& a, const vector<Tensor>& b, const vector<optional<Tensor>>& c, int64_t d,
     const optional<vector<double>>& e, const vector<bool>& f, const vector<string>& g, optional<ScalarType> h, Layout i,
     MemoryFormat j, torch::stable::Device k, const optional<torch::stable::Generator>& l, const vector<int64_t>& m) {
  *x.mutable_data_ptr<float>() += 1;
  return {x, a, b, c, d, e, f.at(1) && l, g, h, i, j, k, m};
}
}
"""


def build(folder, entries, kernels, *options):
    """The operators of `LINES` have no kernel but the generated one."""
    for name, line in LINES.items():
        returns = ", ".join(["Tensor"] * line.count("empty"))
        entries += f"- {json.dumps({'func': f'shapes::{name}({ARGUMENTS}) -> ({returns})', 'outputs': line, 'dispatch': {}})}\n"
    generate(
        "--ops", write(folder / "ops.yaml", VARIANTS + entries), "--out", folder, "--cache", folder / "c", *options
    )
    flags = (*WARNINGS_AS_ERRORS, "-shared", "-fPIC", f"-I{folder}")
    compile_cpp("clang++", *flags, write(folder / "kernels.cpp", kernels), "-o", folder / "lib.so", *LINK_TO_TORCH)
    return folder / "lib.so"


def report(library, module=""):
    request = json.dumps({"library": str(library), "module": str(module), "lines": LINES})
    return json.loads(output_of(sys.executable, "-m", "support.described_outputs", request, cwd=ROOT / "tests"))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return build(tmp_path_factory.mktemp("plain"), PLAIN, PLAIN_KERNELS)


@pytest.fixture(scope="module")
def stable(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stable")
    return build(folder, STABLE, STABLE_KERNELS, "--stable-abi", "--headers", write(folder / "mine.h", STABLE_HEADER))


def test_each_line_means_what_it_does_in_python_and_each_variant_compiles_once(plain):
    found = report(plain)
    assert found["wrong"] == []
    assert found["variants"].pop("out on meta") == [6]
    assert list(found["variants"].values()) == [1] * 7


def test_the_stable_abi_has_the_same_kernels_in_python(stable):
    found = report(stable, stable.parent / "shapes/fake_kernels.py")
    assert found == {"wrong": [], "variants": {"out on meta": [6], "functional": 1}}


def test_autocast_policies_cast_as_those_of_aten_do(plain):
    code = """
        oracles = {"lower_precision": torch.mm, "float32": torch.nn.functional.mse_loss, "promote": lambda *a: torch.stack(a)}
        pairs = [(torch.float, torch.bfloat16), (torch.bfloat16, torch.bfloat16), (torch.double, torch.double)]
        for policy, oracle in oracles.items():
            for dtypes in pairs:
                x, y = (torch.ones(1, 1, dtype=dtype) for dtype in dtypes)
                operator = getattr(torch.ops.shapes, policy)
                with torch.autocast("cpu"):
                    inside, wanted = operator(x, [y]), oracle(x, y).dtype
                print([each.dtype for each in inside + operator(x, [y])] == [wanted, wanted, *dtypes])
    """
    assert in_torch(plain, code) == ["True"] * 9


def test_values_cross_the_stable_abi_and_autograd_hears_of_writes(stable):
    code = """
        x, y = torch.zeros(1), torch.ones(1)
        words, device = ["a" * 40, "b"], torch.device("cuda:1")
        rest = (y, [y], [None, y], 2**40, [0.5], [False, True], words, torch.half, torch.sparse_coo, torch.channels_last, device)
        got = torch.ops.shapes.echo(x, *rest, torch.Generator(), [3, 4])
        print(got == (x, y, [y], [None, y], 2**40, [0.5], True, words, 5, 1, 2, device, [3, 4]) or got, x.item(), x._version)
        print(torch.ops.shapes.existing(y, [1, 2], "abc")[1], torch.ops.shapes.echo.default.tags)
        try:
            torch.ops.shapes.echo(x.requires_grad_(), *rest, None, [])
        except RuntimeError:
            print(x.item())
    """
    assert in_torch(stable, code) == ["True 1.0 1", "5 [<Tag.pt2_compliant_tag: 17>]", "1.0"]
    assert "c10::" not in output_of("nm", "--undefined-only", "--demangle", "--dynamic", stable)
    assert not Path(stable.parent, "shapes/Functions.h").exists()
