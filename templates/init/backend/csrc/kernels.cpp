// The device's arithmetic. Where these borrow the CPU's kernels, a real device launches its own.
#include "toy.h"

#include <ATen/Dispatch.h>
#include <ATen/OpMathType.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/native_batch_norm.h>
#include <PrivateUse1NativeFunctions.h>

namespace toy {

at::Tensor Kernels::add(const at::Tensor& self, const at::Tensor& other, const at::Scalar& alpha) {
  return host(self).add(host(other), alpha).to(self.is_cpu() ? other.device() : self.device());
}

at::Tensor Kernels::relu(const at::Tensor& self) {
  return host(self).relu().to(self.device());
}

// torch never leaves convolutions to a fallback.
at::Tensor Kernels::convolution_overrideable(
    const at::Tensor& input,
    const at::Tensor& weight,
    const std::optional<at::Tensor>& bias,
    at::IntArrayRef stride,
    at::IntArrayRef padding,
    at::IntArrayRef dilation,
    bool transposed,
    at::IntArrayRef output_padding,
    int64_t groups) {
  return upload(at::convolution(
      host(input), host(weight), host(bias),
      stride, padding, dilation, transposed, output_padding, groups));
}

std::tuple<at::Tensor, at::Tensor, at::Tensor> Kernels::convolution_backward_overrideable(
    const at::Tensor& grad_output,
    const at::Tensor& input,
    const at::Tensor& weight,
    at::IntArrayRef stride,
    at::IntArrayRef padding,
    at::IntArrayRef dilation,
    bool transposed,
    at::IntArrayRef output_padding,
    int64_t groups,
    std::array<bool, 3> output_mask) {
  const auto [of_input, of_weight, of_bias] = at::convolution_backward(
      host(grad_output), host(input), host(weight), grad_output.size(1),
      stride, padding, dilation, transposed, output_padding, groups, output_mask);
  return {upload(of_input), upload(of_weight), upload(of_bias)};
}

// The schema does not say that the running statistics change, so the fallback would not copy them back.
std::tuple<at::Tensor, at::Tensor, at::Tensor> Kernels::native_batch_norm(
    const at::Tensor& input,
    const std::optional<at::Tensor>& weight,
    const std::optional<at::Tensor>& bias,
    const std::optional<at::Tensor>& running_mean,
    const std::optional<at::Tensor>& running_var,
    bool training,
    double momentum,
    double eps) {
  const auto [output, mean, inverse_deviation] = at::native_batch_norm(
      host(input), host(weight), host(bias), host(running_mean), host(running_var), training, momentum, eps);
  return {upload(output), upload(mean), upload(inverse_deviation)};
}

// A structured kernel: the shapes have been checked, and `out` has the result's.
void Kernels::structured_mm_out::impl(const at::Tensor& self, const at::Tensor& mat2, const at::Tensor& out) {
  const at::Tensor left = self.resolve_conj(), right = mat2.resolve_conj();
  AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND2(at::kHalf, at::kBFloat16, out.scalar_type(), "mm", [&] {
    const auto a = left.accessor<const scalar_t, 2>();
    const auto b = right.accessor<const scalar_t, 2>();
    auto c = out.accessor<scalar_t, 2>();
    for (int64_t row = 0; row < c.size(0); ++row) {
      for (int64_t column = 0; column < c.size(1); ++column) {
        at::opmath_type<scalar_t> sum = 0;
        for (int64_t k = 0; k < a.size(1); ++k) {
          sum += a[row][k] * b[k][column];
        }
        c[row][column] = sum;
      }
    }
  });
}

// A custom operator: x * sigmoid(beta * x). Its gradient is in derivatives.yaml.
at::Tensor Kernels::swish(const at::Tensor& self, double beta) {
  return upload(host(self).mul(beta).sigmoid().mul(host(self)));
}

}  // namespace toy
