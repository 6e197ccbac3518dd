// The operators of examples/signal as one would write them without a generator, in one file with the fewest includes.
#include <ATen/Dispatch.h>
#include <ATen/TensorIterator.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <torch/library.h>

#include <algorithm>

namespace {

at::Tensor& soft_threshold_out(const at::Tensor& self, double threshold, at::Tensor& out) {
  TORCH_CHECK(threshold >= 0, "soft_threshold: the threshold must not be negative, but is ", threshold);
  at::TensorIterator iterator = at::TensorIterator::unary_op(out, self);
  if (self.is_meta()) {
    return out;
  }
  AT_DISPATCH_FLOATING_TYPES(iterator.dtype(), "soft_threshold", [&] {
    const auto limit = static_cast<scalar_t>(threshold);
    iterator.for_each([limit](char** data, const int64_t* strides, int64_t count) {
      for (int64_t i = 0; i < count; ++i) {
        const scalar_t value = *reinterpret_cast<const scalar_t*>(data[1] + i * strides[1]);
        *reinterpret_cast<scalar_t*>(data[0] + i * strides[0]) = value - std::clamp(value, -limit, limit);
      }
    });
  });
  return out;
}

at::Tensor soft_threshold(const at::Tensor& self, double threshold) {
  at::Tensor out = at::empty_like(self);
  return soft_threshold_out(self, threshold, out);
}

at::Tensor& soft_threshold_(at::Tensor& self, double threshold) {
  return soft_threshold_out(self, threshold, self);
}

at::Tensor ema_meta(const at::Tensor& self, double alpha) {
  TORCH_CHECK(self.dim() > 0, "ema: the signal needs at least one dimension");
  TORCH_CHECK(alpha > 0 && alpha <= 1, "ema: alpha must be in (0, 1], but is ", alpha);
  return at::empty_symint(self.sym_sizes(), self.options());
}

at::Tensor ema_cpu(const at::Tensor& self, double alpha) {
  at::Tensor result = ema_meta(self, alpha);
  const at::Tensor signal = self.contiguous();
  const int64_t length = signal.size(-1), total = signal.numel();
  AT_DISPATCH_FLOATING_TYPES(signal.scalar_type(), "ema", [&] {
    const scalar_t* x = signal.const_data_ptr<scalar_t>();
    scalar_t* y = result.mutable_data_ptr<scalar_t>();
    for (int64_t i = 0; i < total; ++i) {
      y[i] = i % length == 0 ? x[i] : static_cast<scalar_t>(alpha * x[i] + (1 - alpha) * y[i - 1]);
    }
  });
  return result;
}

template <auto Ema>
at::Tensor& ema_out(const at::Tensor& self, double alpha, at::Tensor& out) {
  out.resize_(self.sizes());
  return out.copy_(Ema(self, alpha));
}

at::Tensor rms(const at::Tensor& self, bool keepdim) {
  return self.square().mean(-1, keepdim).sqrt();
}

template <auto Ema>
void register_kernels(torch::Library& m) {
  m.impl("soft_threshold.out", TORCH_FN(soft_threshold_out));
  m.impl("soft_threshold", TORCH_FN(soft_threshold));
  m.impl("soft_threshold_", TORCH_FN(soft_threshold_));
  m.impl("ema", Ema);
  m.impl("ema.out", ema_out<Ema>);
}

TORCH_LIBRARY(dsp, m) {
  m.def("soft_threshold.out(Tensor self, float threshold=0.5, *, Tensor(a!) out) -> Tensor(a!)");
  m.def("soft_threshold(Tensor self, float threshold=0.5) -> Tensor");
  m.def("soft_threshold_(Tensor(a!) self, float threshold=0.5) -> Tensor(a!)");
  m.def("ema(Tensor self, float alpha) -> Tensor");
  m.def("ema.out(Tensor self, float alpha, *, Tensor(a!) out) -> Tensor(a!)");
  m.def("rms(Tensor self, bool keepdim=False) -> Tensor", TORCH_FN(rms));
}

TORCH_LIBRARY_IMPL(dsp, CPU, m) {
  register_kernels<ema_cpu>(m);
}

TORCH_LIBRARY_IMPL(dsp, Meta, m) {
  register_kernels<ema_meta>(m);
}

} // namespace
