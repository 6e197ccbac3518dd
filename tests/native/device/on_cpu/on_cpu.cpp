#include "on_cpu.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/DeviceGuard.h>

#include <cstring>
#include <map>

namespace on_cpu {
namespace {

constexpr c10::DeviceType kDevice = c10::DeviceType::PrivateUse1;

c10::Storage storage_of(c10::DataPtr memory, size_t bytes, c10::Allocator* allocator) {
  return {c10::Storage::use_byte_size_t(), bytes, std::move(memory), allocator, /*resizable=*/true};
}

void set_geometry(const at::Tensor& tensor, const at::Tensor& like) {
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(like.sizes(), like.strides(), like.storage_offset());
  tensor._set_conj(like.is_conj());
  tensor._set_neg(like.is_neg());
}

at::Tensor tensor_on(c10::Storage storage, c10::DispatchKey key, const at::Tensor& like) {
  at::Tensor tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key), like.dtype());
  set_geometry(tensor, like);
  return tensor;
}

c10::DataPtr uploaded(const c10::Storage& storage, at::Device device) {
  const c10::DeviceGuard guard(device);
  c10::DataPtr memory = c10::GetAllocator(kDevice)->allocate(storage.nbytes());
  std::memcpy(memory.get(), storage.data(), storage.nbytes());
  return memory;
}

template <typename Function>
c10::IValue map_tensors(const c10::IValue& value, const Function& function) {
  if (value.isTensor()) {
    return value.toTensor().defined() ? function(value.toTensor()) : value;
  }
  if (!value.isList()) {
    return value;
  }
  c10::impl::GenericList mapped(value.toList().elementType());
  for (const c10::IValue& item : value.toListRef()) {
    mapped.push_back(map_tensors(item, function));
  }
  return mapped;
}

// CPU tensors on the memory of a call's device tensors. They are the same, or share a storage, where those do.
struct Twins {
  at::Tensor of(const at::Tensor& tensor) {
    if (tensor.is_cpu()) {
      return tensor;
    }
    device = tensor.device();
    const c10::Storage& own = tensor.storage();
    c10::Storage& storage = storages[own.unsafeGetStorageImpl()];
    if (!storage) {
      storage = storage_of({own.mutable_data(), at::kCPU}, own.nbytes(), c10::GetCPUAllocator());
    }
    auto& [original, twin] = tensors[tensor.unsafeGetTensorImpl()];
    if (!twin.defined()) {
      original = tensor;
      twin = tensor_on(storage, c10::DispatchKey::CPU, tensor);
    }
    return twin;
  }

  // Resizes the device's tensors as the kernel resized their twins.
  void follow() const {
    for (const auto& [_, pair] : tensors) {
      const auto& [original, twin] = pair;
      if (twin.storage().data() != original.storage().data()) {
        original.storage().set_data_ptr_noswap(uploaded(twin.storage(), original.device()));
        original.storage().set_nbytes(twin.storage().nbytes());
        twin.storage().set_data_ptr_noswap({original.storage().mutable_data(), at::kCPU});
      }
      set_geometry(original, twin);
    }
  }

  at::Device device = kDevice;
  std::map<const c10::StorageImpl*, c10::Storage> storages;
  std::map<const c10::TensorImpl*, std::pair<at::Tensor, at::Tensor>> tensors;
};

}  // namespace

void run(const char* label, std::vector<c10::IValue>& stack) {
  const std::string name = std::string("aten::") + label;
  const size_t dot = std::min(name.find('.'), name.size());
  const char* overload = name.c_str() + std::min(dot + 1, name.size());
  const auto op = c10::Dispatcher::singleton().findSchemaOrThrow(name.substr(0, dot).c_str(), overload);
  Twins twins;
  for (c10::IValue& argument : stack) {
    if (argument.isDevice()) {
      twins.device = argument.toDevice();
      argument = at::Device(at::kCPU);
    }
    argument = map_tensors(argument, [&](const at::Tensor& tensor) { return twins.of(tensor); });
  }
  op.callBoxed(stack);
  twins.follow();
  if (twins.device.is_cpu()) {
    return;
  }
  for (c10::IValue& result : stack) {
    result = map_tensors(result, [&](const at::Tensor& tensor) {
      const c10::Storage& own = tensor.storage();
      const auto storage = storage_of(uploaded(own, twins.device), own.nbytes(), c10::GetAllocator(kDevice));
      return tensor_on(storage, c10::DispatchKey::PrivateUse1, tensor);
    });
  }
}

}  // namespace on_cpu
