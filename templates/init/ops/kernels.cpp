#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <toy/NativeFunctions.h>

at::Tensor toy::native::scale_add_cpu(const at::Tensor& self, const at::Tensor& other, double factor) {
  TORCH_CHECK(self.sizes() == other.sizes(), "scale_add: the shapes ", self.sizes(), " and ", other.sizes(), " differ");
  const at::Tensor left = self.contiguous(), right = other.contiguous();
  at::Tensor result = at::empty(self.sizes(), self.options());
  AT_DISPATCH_FLOATING_TYPES(self.scalar_type(), "scale_add", [&] {
    const scalar_t* a = left.const_data_ptr<scalar_t>();
    const scalar_t* b = right.const_data_ptr<scalar_t>();
    scalar_t* c = result.mutable_data_ptr<scalar_t>();
    for (int64_t index = 0; index < result.numel(); ++index) {
      c[index] = a[index] * factor + b[index];
    }
  });
  return result;
}

at::Tensor toy::native::root_mean_square(const at::Tensor& self) {
  return self.square().mean().sqrt();
}
