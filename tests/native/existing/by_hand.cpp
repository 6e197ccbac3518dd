// The oracle. `opforge import` reads this file, and the test calls the same kernels through both libraries.
#include "kernels.h"

#include <torch/library.h>

namespace old {

TORCH_LIBRARY(by_hand, m) {
  m.def("plain(Tensor x, float by=2.0) -> Tensor", {at::Tag::pt2_compliant_tag});
  m.def("by_value(Tensor x, Tensor? bias=None) -> Tensor");
  m.def("by_reference(Tensor x) -> Tensor");
  m.def("add_out(Tensor a, Tensor b, Tensor! out) -> ()");
  m.def("twice_(Tensor(a!) self) -> Tensor(a!)");
  m.def("split.out(Tensor x, *, Tensor(a!) low, Tensor(b!) high) -> (Tensor(a!), Tensor(b!))");
  m.def("words(str first, str[] rest, str? last=None) -> str", &words);
  m.def("sizes(SymInt one, SymInt[] many, SymInt[]? more=None, SymInt? last=None) -> int[]", &sizes);
  m.def("lists(Tensor[] first, Tensor[] second, Tensor?[] third) -> Tensor[]");
  m.def("numbers(float[]? values, int[2] pair, Scalar extra) -> (float, bool)", &numbers);
  m.def("version() -> int", &version);
  m.def("with_keys(Tensor x) -> bool");
  m.def("calls_by_value(Tensor x) -> Tensor", &::calls_by_value);
}

TORCH_LIBRARY_IMPL(by_hand, CPU, m) {
  m.impl("plain", TORCH_FN(plain));
  m.impl("by_value", &by_value);
  m.impl("by_reference", &by_reference);
  m.impl("add_out", &add_out);
  m.impl("twice_", &twice_);
  m.impl("split.out", &split_out);
  m.impl("lists", &lists);
  m.impl("with_keys", &old::inner::with_keys);
}

} // namespace old
