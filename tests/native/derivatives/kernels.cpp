#include "helpers.h"

#include <lab/NativeFunctions.h>

using at::Tensor;

namespace lab {

std::tuple<Tensor, Tensor, Tensor> affine_backward(
    const Tensor& grad, const std::optional<Tensor>& x, const std::optional<Tensor>& scale, std::string_view name, std::array<bool, 3> mask) {
  const Tensor scaled = name == "doubled" ? grad * 2 : grad;
  return {mask[0] ? scaled * *scale : Tensor(), mask[1] ? scaled * *x : Tensor(), mask[2] ? grad : Tensor()};
}

} // namespace lab

namespace lab::native {

Tensor mix(const Tensor& self, const Tensor& other, double weight) { return self * other * weight; }
Tensor& mix_(Tensor& self, const Tensor& other, double weight) { return self.copy_(mix(self, other, weight)); }

std::vector<Tensor> foreach_mix(at::TensorList self, at::TensorList others, at::ArrayRef<double> weights) {
  std::vector<Tensor> results;
  for (size_t i = 0; i < self.size(); ++i) {
    results.push_back(mix(self[i], others[i], weights[i]));
  }
  return results;
}

void foreach_mix_(at::TensorList self, at::TensorList others, at::ArrayRef<double> weights) {
  for (size_t i = 0; i < self.size(); ++i) {
    self[i].copy_(mix(self[i], others[i], weights[i]));
  }
}

Tensor grow(const Tensor& self) { return self.exp(); }
Tensor& grow_(Tensor& self) { return self.exp_(); }
Tensor total(const Tensor& self, int64_t dim) { return self.sum(dim); }

Tensor affine(const Tensor& x, const Tensor& scale, const std::optional<Tensor>& shift, std::string_view name) {
  const Tensor product = x * scale * (name == "doubled" ? 2 : 1);
  return shift && shift->defined() ? product + *shift : product;
}

std::tuple<Tensor, Tensor, Tensor> waves(const Tensor& self) { return {self.sin(), self.cos(), self.sign()}; }
Tensor pick(const Tensor& self, const Tensor& index, const Tensor& gain) { return self.index_select(0, index) * gain; }
Tensor join(at::TensorList parts) { return at::stack(parts); }
Tensor head(const Tensor& self, int64_t length) { return self.slice(0, 0, length); }
std::vector<Tensor> rows(const Tensor& self) { return self.unbind(0); }
Tensor parts(const Tensor& self, at::OptionalIntArrayRef) { return at::view_as_real(self); }
void square_into(const Tensor& x, Tensor& target) { target.copy_(x * x); }
Tensor masked(const Tensor& self, Tensor& mask) { return self * mask.copy_(self > 0); }
Tensor same(const Tensor& self) { return self; }
Tensor cast(const Tensor& self, at::ScalarType dtype) { return self.to(dtype, /*non_blocking=*/false, /*copy=*/true); }
std::tuple<Tensor, Tensor> opaque(const Tensor& self) { return {self, self.argmax()}; }
Tensor count(const Tensor& self) { return self.count_nonzero(); }

} // namespace lab::native
