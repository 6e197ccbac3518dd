#pragma once

#include <ATen/core/Tensor.h>

namespace toy {

constexpr c10::DeviceType kDevice = c10::DeviceType::PrivateUse1;

c10::Allocator* allocator();

// The same memory as a CPU tensor, valid while `tensor` lives. CPU and undefined tensors are returned as they are.
at::Tensor host(const at::Tensor& tensor);

inline at::Tensor host(const std::optional<at::Tensor>& tensor) {
  return host(tensor.value_or(at::Tensor()));
}

// A copy of a CPU tensor on the current device.
at::Tensor upload(const at::Tensor& tensor);

}  // namespace toy
