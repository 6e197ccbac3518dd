"""Boxed calls into a library built from ATen, whose files convert arguments by their own means."""

import pytest
from support.commands import opforge
from support.files import write
from support.installed_torch import NATIVE_FUNCTIONS, in_torch, make_aten
from support.marks import needs

pytestmark = [pytest.mark.compiles, needs("clang++")]

OPERATORS = """
- func: numbers(Tensor self, int a, float b, bool c, Scalar d, SymInt e, ScalarType f)
    -> (int, float, bool, Scalar, SymInt)
  dispatch: {CompositeExplicitAutograd: numbers_symint}
- func: optionals(Tensor self, Tensor? a, int? b, float? c, bool? d, Scalar? e, str? f, Device? g, SymInt? h) -> str
  dispatch: {CompositeExplicitAutograd: optionals_symint}
- func: lists(Tensor[] a, Tensor?[] b, int[] c, SymInt[] d, float[] e, Scalar[] f,
    int[]? g, bool[2] h, str[] i) -> (Tensor[], str)
  dispatch: {CompositeExplicitAutograd: lists_symint}
- func: swapped_(Tensor(a!) self, Tensor other) -> Tensor(a!)
  dispatch: {CompositeExplicitAutograd: swapped_}
  autogen: swapped, swapped.out
- func: from_nothing() -> Tensor
  dispatch: {CompositeExplicitAutograd: from_nothing}
- func: to_nothing(Tensor self, Tensor[] others, bool fail) -> ()
  dispatch: {CompositeExplicitAutograd: to_nothing}
"""
KERNELS = """
    #include <ATen/core/List.h>
    #include <ATen/core/Tensor.h>
    #include <ATen/ops/ones.h>

    namespace at::native {
    using std::optional;
    std::string said;

    template <typename T>
    std::string text(const optional<T>& value) { return value ? c10::str(*value, " ") : "- "; }

    std::tuple<int64_t, double, bool, Scalar, c10::SymInt> numbers_symint(
        const Tensor&, int64_t a, double b, bool c, const Scalar& d, c10::SymInt e, ScalarType f) {
      return {a + 1, b * 2, !c, d, e * int64_t(c10::elementSize(f))};
    }
    std::string_view optionals_symint(
        const Tensor&, const optional<Tensor>& a, optional<int64_t> b, optional<double> c, optional<bool> d,
        const optional<Scalar>& e, optional<std::string_view> f, optional<Device> g, optional<c10::SymInt> h) {
      const auto size = a ? optional(a->numel()) : std::nullopt;
      return said = text(size) + text(b) + text(c) + text(d) + text(e) + text(f) + text(g) + text(h);
    }
    std::tuple<std::vector<Tensor>, std::string_view> lists_symint(
        TensorList a, const c10::List<optional<Tensor>>& b, IntArrayRef c, SymIntArrayRef d, ArrayRef<double> e,
        ArrayRef<Scalar> f, OptionalIntArrayRef g, std::array<bool, 2> h, ArrayRef<std::string_view> i) {
      TORCH_CHECK(c.empty() == !c.data() && d.empty() == !d.data(), "an empty list is not null");
      const bool first = b.get(0).has_value(), second = b.get(1).has_value();
      said = c10::str(first, second, c, d, e, f, g.value_or(IntArrayRef()), h[0], h[1], i);
      return {a.vec(), said};
    }
    Tensor& swapped_(Tensor& self, const Tensor& other) { return self.copy_(other); }
    Tensor from_nothing() { return at::ones({2}); }
    void to_nothing(const Tensor&, TensorList, bool fail) { TORCH_CHECK(!fail, "asked to fail"); }
    } // namespace at::native
"""
#: Nothing stands between the dispatcher and these kernels in inference mode, so the calls reach them boxed.
PROLOGUE = "torch.inference_mode().__enter__(); aten = torch.ops.aten; x = torch.zeros(3)\n"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Builds the library, and returns a function that runs lines of Python with it and gives what they print."""
    root = tmp_path_factory.mktemp("boxing")
    make_aten(root / "aten", NATIVE_FUNCTIONS + OPERATORS)
    places = ("--aten", root / "aten", "--out", root / "out", "--cache", root / "cache", "--library", root / "lib.so")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CXX", "clang++")
        result = opforge("compile", *places, "--overlay", "--sources", write(root / "kernels.cpp", KERNELS))
    assert result.status == 0, result.err
    return lambda *lines: in_torch(root / "lib.so", PROLOGUE + "\n".join(lines))


def test_every_kind_of_value_arrives_and_returns(run):
    assert run(
        "print(aten.numbers(x, -2**63, 0.25, False, 1 + 2j, 3, torch.float64))",
        "print(aten.optionals(x, *[None] * 8))",
        "print(aten.optionals(x, x, 0, 0.5, False, 7, 'text', 'meta', -3))",
        "nine = list(range(9))",
        "found, text = aten.lists([x] * 9, [None, x], nine, [], [0.5], [1, 2.5], None, [True, False], ['a', 'b'])",
        "print([tensor is x for tensor in found].count(True), text)",
        "print(aten.lists([], [x, None], [], nine, [], [], [4], [False, True], []))",
        "print(aten.swapped_(x, x + 1) is x, x.tolist(), aten.from_nothing().tolist(), aten.to_nothing(x, [], False))",
    ) == [
        f"({1 - 2**63}, 0.5, True, (1+2j), 24)",
        "- - - - - - - - ",
        "3 0 0.5 0 7 text meta -3 ",
        "9 01[0, 1, 2, 3, 4, 5, 6, 7, 8][][0.5][1, 2.5][]10[a, b]",
        "([], '10[][0, 1, 2, 3, 4, 5, 6, 7, 8][][][4]01[]')",
        "True [1.0, 1.0, 1.0] [1.0, 1.0] None",
    ]


def test_symbolic_numbers_stay_symbolic_where_the_kernel_takes_them(run):
    assert run(
        "from torch.fx.experimental.symbolic_shapes import ShapeEnv",
        "n = ShapeEnv().create_unbacked_symint()",
        "_, _, _, scalar, size = aten.numbers(x, 0, 0.0, True, n, n, torch.int16)",
        "print(scalar.node.expr == n.node.expr, size.node.expr == 2 * n.node.expr)",
        "print(f'[1, {n}]' in aten.lists([], [x, x], [], [1, n], [], [], None, [True, True], [])[1])",
    ) == ["True True", "True"]


def test_no_reference_is_kept_or_lost_even_when_the_kernel_throws(run):
    assert run(
        "import contextlib",
        "before = x._use_count()",
        "aten.optionals(x, x, *[None] * 7), aten.swapped_(x, x), aten.to_nothing(x, [x] * 9, False)",
        "aten.lists([x] * 9, [x, x], [], [], [], [], None, [True, True], [])",
        "with contextlib.suppress(RuntimeError): aten.to_nothing(x, [x] * 9, True); print('no error')",
        "print(x._use_count() - before)",
    ) == ["0"]
