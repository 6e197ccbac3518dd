#pragma once

#include <ATen/ATen.h>

namespace lab {

std::tuple<at::Tensor, at::Tensor, at::Tensor> affine_backward(
    const at::Tensor& grad,
    const std::optional<at::Tensor>& x,
    const std::optional<at::Tensor>& scale,
    std::string_view name,
    std::array<bool, 3> mask);

// No source defines this one.
double only_declared(int number);

inline at::Tensor or_zeros(const at::Tensor& grad, const at::Tensor& like) {
  return grad.defined() ? grad : at::zeros_like(like);
}

inline at::Tensor stack_gradients(std::vector<at::Tensor> grads, c10::SymIntArrayRef sizes, at::TensorOptions options) {
  for (at::Tensor& grad : grads) {
    grad = grad.defined() ? grad : at::zeros_symint(sizes.slice(1), options);
  }
  return at::stack(grads);
}

} // namespace lab
