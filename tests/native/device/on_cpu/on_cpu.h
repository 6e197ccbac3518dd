// One kernel for every operator: it runs CPU's on the device's memory. So a backend can list all of torch's operators,
// and any difference from CPU comes from a generated wrapper.
#pragma once

#include <ATen/core/IListRef.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

namespace on_cpu {

// Replaces the arguments on the stack with the results.
void run(const char* label, std::vector<c10::IValue>& stack);

template <typename Result>
struct Unboxed {
  static Result from(std::vector<c10::IValue>& stack, const std::vector<at::Tensor*>&) {
    return std::move(stack[0]).to<Result>();
  }
};

template <>
struct Unboxed<void> {
  static void from(std::vector<c10::IValue>&, const std::vector<at::Tensor*>&) {}
};

template <typename... Results>
struct Unboxed<std::tuple<Results...>> {
  static std::tuple<Results...> from(std::vector<c10::IValue>& stack, const std::vector<at::Tensor*>&) {
    size_t index = 0;
    return {std::move(stack[index++]).to<Results>()...};
  }
};

// An out kernel returns its last tensors.
template <typename Tensor>
struct Unboxed<Tensor&> {
  static Tensor& from(std::vector<c10::IValue>&, const std::vector<at::Tensor*>& tensors) { return *tensors.back(); }
};

template <typename... Tensors>
struct Unboxed<std::tuple<Tensors&...>> {
  static std::tuple<Tensors&...> from(std::vector<c10::IValue>&, const std::vector<at::Tensor*>& tensors) {
    size_t index = tensors.size() - sizeof...(Tensors);
    return {static_cast<Tensors&>(*tensors[index++])...};
  }
};

struct Call {
  template <typename Value>
  void push(const Value& value) { stack.push_back(c10::IValue(value)); }

  void push(const at::Tensor& tensor) {
    stack.emplace_back(tensor);
    tensors.push_back(const_cast<at::Tensor*>(&tensor));
  }

  std::vector<c10::IValue> stack;
  std::vector<at::Tensor*> tensors;
};

template <typename Result, typename... Arguments>
Result call(const char* label, const Arguments&... arguments) {
  Call call;
  (call.push(arguments), ...);
  run(label, call.stack);
  return Unboxed<Result>::from(call.stack, call.tensors);
}

}  // namespace on_cpu
