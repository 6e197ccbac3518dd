#include <ATen/WrapDimUtils.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/full.h>
#include <odd/NativeFunctions.h>

namespace at::meta {

TORCH_PRECOMPUTE_META_FUNC(sums)(const Tensor& self, int64_t dim, OptionalTensorRef) {
  const int64_t wrapped = maybe_wrap_dim(dim, self.dim());
  auto sizes = self.sizes().vec();
  sizes.erase(sizes.begin() + wrapped);
  set_output_raw_strided(0, sizes, {}, self.options());
  set_output_raw_strided(1, sizes, {}, self.options());
  return TORCH_PRECOMPUTE_STRUCT(sums)().set_wrapped(wrapped);
}

TORCH_META_FUNC(halve)(const Tensor& self) {
  set_output_raw_strided(0, self.sizes(), {}, self.options());
}

} // namespace at::meta

namespace odd::native {

using at::Tensor;
using Maybe = std::optional<Tensor>;

TORCH_IMPL_FUNC(sums_cpu)(const Tensor& self, int64_t wrapped, at::OptionalTensorRef weight, const Tensor& sum, const Tensor& doubled) {
  sum.copy_((weight ? self.mul(*weight) : self).sum(wrapped));
  doubled.copy_(sum.mul(2));
}

TORCH_IMPL_FUNC(halve_cpu)(const Tensor& self, const Tensor& out) {
  out.copy_(self.div(2));
}

Tensor& bump_(Tensor& self, const Tensor& by) {
  return self.add_(by);
}

Tensor& alone_(Tensor& self, double by) {
  return self.mul_(by);
}

Tensor& alone_out(const Tensor& self, const Tensor& other, Tensor& out) {
  return out.copy_(self.mul(other));
}

Tensor& twice_(Tensor& self) {
  return self.mul_(2);
}

Tensor twice(const Tensor& self) {
  Tensor copy = self.clone();
  static const auto op = c10::Dispatcher::singleton().findSchemaOrThrow("odd::twice_", "").typed<Tensor&(Tensor&)>();
  return op.call(copy);
}

Tensor accumulate(const Tensor& self, Tensor& total, const Maybe& squares) {
  if (squares && squares->defined()) {
    squares->add_(self.square());
  }
  return total.add_(self).neg();
}

void store(const Tensor& value, const Maybe& slot) {
  if (slot && slot->defined()) {
    slot->copy_(value);
  }
}

void store_all(const Tensor& value, at::TensorList slots, const c10::List<Maybe>& extras) {
  for (const Tensor& slot : slots) {
    slot.add_(value);
    for (const Maybe& extra : extras.vec()) {
      if (extra && extra->defined()) {
        slot.mul_(*extra);
      }
    }
  }
}

void clear(Tensor& self) {
  self.zero_();
}

void negate_all_(at::TensorList self) {
  for (const Tensor& tensor : self) {
    tensor.neg_();
  }
}

void shift_all_(at::TensorList self, at::ArrayRef<at::Scalar> by) {
  for (size_t i = 0; i < self.size(); ++i) {
    self[i].add_(by.at(i));
  }
}

Tensor& swap_(Tensor& self, Tensor& other) {
  const Tensor held = other.clone();
  other.copy_(self);
  return self.copy_(held);
}

std::tuple<std::vector<Tensor>, int64_t> drain(Tensor& buffer) {
  std::vector<Tensor> held{buffer.clone(), buffer.neg()};
  return {held, buffer.zero_().dim()};
}

Tensor& log_out(const Tensor& self, Tensor& count, Tensor& out) {
  count.add_(1);
  return out.copy_(self);
}

void fan_out(const Tensor& self, at::TensorList out) {
  for (size_t i = 0; i < out.size(); ++i) {
    out[i].copy_(self.add(static_cast<int64_t>(i)));
  }
}

std::tuple<Tensor, Tensor> bounds(const Tensor& self, std::optional<at::TensorList> more) {
  Tensor low = self.clone(), high = self.clone();
  for (const Tensor& other : more.value_or(at::TensorList())) {
    low = low.minimum(other);
    high = high.maximum(other);
  }
  return {low, high};
}

Tensor filled_symint(c10::SymIntArrayRef size, const at::Scalar& value, std::optional<at::ScalarType> dtype,
                     std::optional<at::Layout> layout, std::optional<at::Device> device, std::optional<bool> pin_memory) {
  return at::full_symint(size, value, dtype, layout, device, pin_memory);
}

std::tuple<std::string, int64_t, bool> describe(int64_t count, c10::string_view text, std::optional<c10::string_view> more,
                                                at::IntArrayRef pair, std::array<bool, 2> flags,
                                                at::OptionalIntArrayRef sizes, std::optional<at::ArrayRef<double>>) {
  return {std::string(text).append(more.value_or("")), count + pair.at(1) + (sizes ? sizes->at(0) : 0), flags[0]};
}

void nothing() {}

std::string joined(at::ArrayRef<c10::string_view> words, at::Device) {
  return c10::Join(" ", words);
}

Tensor& spell_(Tensor& self, at::ArrayRef<c10::string_view> words) {
  return self.add_(static_cast<int64_t>(std::count(words.at(0).begin(), words.at(0).end(), 'a')));
}

Tensor triple(const Tensor& self) {
  return self.mul(3);
}

std::tuple<at::Scalar, c10::SymInt, at::ScalarType, double, Maybe> rare(
    std::optional<at::Generator>, at::Storage, at::Stream, at::Device, at::Layout, at::MemoryFormat, at::DeviceIndex,
    c10::SymBool, const std::optional<at::Scalar>&, at::ArrayRef<std::vector<int64_t>>) {
  return {1, 2, at::kFloat, 0.5, std::nullopt};
}

} // namespace odd::native
