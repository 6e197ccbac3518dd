#include "csrc/toy.h"
#include "more/PrivateUse1NativeFunctions.h"
#include "primary/NPUNativeFunctions.h"

#include <ATen/ops/_foreach_add.h>
#include <ATen/ops/_native_batch_norm_legit.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/fill.h>
#include <ATen/ops/hardswish.h>
#include <c10/core/impl/VirtualGuardImpl.h>

namespace toy::more {

using at::Scalar;
using at::Tensor;
using Dtype = std::optional<at::ScalarType>;
using Optional = std::optional<Tensor>;
// Code that was written for gen_backend_stubs may take the class for a type.
using F = Functional;

Tensor F::mul(const Tensor& self, const Tensor& other) { return upload(host(self).mul(host(other))); }
Tensor F::div(const Tensor& self, const Tensor& other) { return upload(host(self).div(host(other))); }
Tensor F::eq(const Tensor& self, const Tensor& other) { return upload(host(self).eq(host(other))); }
Tensor F::neg(const Tensor& self) { return upload(host(self).neg()); }
Tensor F::cumsum(const Tensor& self, int64_t dim, Dtype dtype) { return upload(host(self).cumsum(dim, dtype)); }
Tensor F::fill(const Tensor& self, const Scalar& value) { return upload(at::fill(host(self), value)); }

std::tuple<Tensor, Tensor> F::max(const Tensor& self, int64_t dim, bool keepdim) {
  const auto [values, indices] = host(self).max(dim, keepdim);
  return {upload(values), upload(indices)};
}

Tensor F::sum(const Tensor& self, at::OptionalIntArrayRef dim, bool keepdim, Dtype dtype) {
  return upload(host(self).sum(dim, keepdim, dtype));
}

Tensor F::gather(const Tensor& self, int64_t dim, const Tensor& index, bool) {
  return upload(host(self).gather(dim, host(index)));
}

Tensor F::index_put(const Tensor& self, const c10::List<Optional>& indices, const Tensor& values, bool accumulate) {
  return upload(host(self).index_put({host(indices.get(0))}, host(values), accumulate));
}

Tensor F::arange(
    const Scalar& start, const Scalar& end, const Scalar& step,
    Dtype dtype, std::optional<at::Layout>, std::optional<at::Device>, std::optional<bool>) {
  return upload(at::arange(start, end, step, at::TensorOptions().dtype(dtype)));
}

std::vector<Tensor> F::_foreach_add(at::TensorList self, at::TensorList other, const Scalar& alpha) {
  std::vector<Tensor> sums;
  for (size_t index = 0; index < self.size(); ++index) {
    sums.push_back(self[index].add(other.at(index), alpha));
  }
  return sums;
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> F::_native_batch_norm_legit_functional(
    const Tensor& input, const Optional& weight, const Optional& bias, const Tensor& mean, const Tensor& variance,
    bool training, double momentum, double eps) {
  const auto [a, b, c, d, e] = at::_native_batch_norm_legit_functional(
      host(input), host(weight), host(bias), host(mean), host(variance), training, momentum, eps);
  return {upload(a), upload(b), upload(c), upload(d), upload(e)};
}

void F::structured_sub_out::impl(const Tensor& self, const Tensor& other, const Scalar& alpha, const Tensor& out) {
  host(out).copy_(host(self).sub(host(other), alpha));
}

void F::structured_atan2_out::meta(const Tensor& self, const Tensor& other) {
  TORCH_CHECK(self.sizes() == other.sizes(), "our own meta function");
  set_output_raw_strided(0, self.sizes(), {}, self.options());
}

void F::structured_atan2_out::impl(const Tensor& self, const Tensor& other, const Tensor& out) {
  host(out).copy_(host(self).atan2(host(other)));
}

void F::structured_hardswish_out::meta(const Tensor& self) { set_output_contiguous(0, self.sizes(), self.options()); }

void F::structured_hardswish_out::impl(const Tensor& self, const Tensor& out) {
  TORCH_CHECK(out.is_contiguous());
  host(out).copy_(at::hardswish(host(self)));
}

// It keeps `self` for its backward, as CPU's does.
Tensor F::cos(const Tensor& self) { return self.mul(self).add(1e-30).sqrt().add(1.5707963267948966).sin(); }

static int64_t current() { return c10::impl::VirtualGuardImpl(kDevice).getDevice().index(); }
int64_t F::current_device(const Tensor&) { return current(); }
int64_t F::unguarded(const Tensor&, const Tensor&) { return current(); }
int64_t F::made_on(at::Device) { return current(); }
Tensor& F::step_(Tensor& self, Tensor&) { return self; }
c10::SymInt F::halve_symint(c10::SymInt size) { return size / 2; }
Tensor F::twice(const Tensor& self) { return self.add(self); }

// As out kernels do, these refuse an output that cannot take the result.
static Tensor& store(const Tensor& result, Tensor& out) {
  TORCH_CHECK(at::canCast(result.scalar_type(), out.scalar_type()));
  out.resize_(result.sizes()).copy_(result);
  return out;
}

Tensor& Out::sin_out(const Tensor& self, Tensor& out) { return store(host(self).sin(), out); }
Tensor& Out::abs_out(const Tensor& self, Tensor& out) { return store(host(self).abs(), out); }
Tensor& Out::nonzero_out(const Tensor& self, Tensor& out) { return store(host(self).nonzero(), out); }

Tensor& Out::logical_and_out(const Tensor& self, const Tensor& other, Tensor& out) {
  return store(host(self).logical_and(host(other)), out);
}

Tensor& Out::floor_divide_out(const Tensor& self, const Tensor& other, Tensor& out) {
  return store(host(self).floor_divide(host(other)), out);
}

std::tuple<Tensor&, Tensor&> Out::cummax_out(const Tensor& self, int64_t dim, Tensor& values, Tensor& indices) {
  const auto [largest, places] = host(self).cummax(dim);
  return {store(largest, values), store(places, indices)};
}

}  // namespace toy::more
