#include <torch/csrc/stable/ops.h>
#include <torch/headeronly/core/Dispatch_v2.h>
#include <toy/NativeFunctions.h>

using torch::stable::Tensor;

Tensor toy::native::scale_add_cpu(const Tensor& self, const Tensor& other, double factor) {
  STD_TORCH_CHECK(self.sizes().equals(other.sizes()), "scale_add: the shapes differ");
  const Tensor left = torch::stable::contiguous(self), right = torch::stable::contiguous(other);
  Tensor result = torch::stable::new_empty(self, self.sizes());
  THO_DISPATCH_V2(self.scalar_type(), "scale_add", AT_WRAP([&] {
    const scalar_t* a = left.const_data_ptr<scalar_t>();
    const scalar_t* b = right.const_data_ptr<scalar_t>();
    scalar_t* c = result.mutable_data_ptr<scalar_t>();
    for (int64_t index = 0, count = result.numel(); index < count; ++index) {
      c[index] = a[index] * factor + b[index];
    }
  }), AT_EXPAND(AT_FLOATING_TYPES));
  return result;
}

// Calls an operator that torch/csrc/stable/ops.h lacks. It takes every argument, even those with defaults.
template <typename... Arguments>
static Tensor call(const char* name, const Arguments&... arguments) {
  StableIValue stack[] = {torch::stable::detail::from(arguments)...};
  TORCH_ERROR_CODE_CHECK(torch_call_dispatcher(name, "", stack, TORCH_ABI_VERSION));
  return torch::stable::detail::to<Tensor>(stack[0]);
}

Tensor toy::native::root_mean_square(const Tensor& self) {
  return call("aten::sqrt", call("aten::mean", call("aten::square", self), /*dtype=*/std::nullopt));
}
