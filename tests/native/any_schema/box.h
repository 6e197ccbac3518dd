#pragma once

#include <ATen/core/Tensor.h>
#include <torch/custom_class.h>

namespace any {

struct Box : torch::CustomClassHolder {
  explicit Box(int64_t value) : value(value) {}
  int64_t value;
};
using Held = c10::intrusive_ptr<Box>;

Held refill(const at::Tensor& x, const Held& box, std::vector<Held> more, const std::optional<Held>& maybe);
std::tuple<std::tuple<int64_t, int64_t>> one_pair(at::Tensor x, std::vector<std::tuple<int64_t, int64_t>> pairs);

} // namespace any
