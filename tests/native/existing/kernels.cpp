#include "kernels.h"

#include <ATen/core/dispatch/Dispatcher.h>

namespace old {

at::Tensor plain(const at::Tensor& x, double by) { return x * by; }
at::Tensor by_value(at::Tensor x, std::optional<at::Tensor> bias) { return x + bias.value_or(x); }
at::Tensor by_reference(at::Tensor& x) { return x = x + 1; }
void add_out(const at::Tensor& a, at::Tensor b, at::Tensor out) { out.copy_(a + b); }
at::Tensor twice_(at::Tensor self) { return self.mul_(2); }

std::tuple<at::Tensor, at::Tensor> split_out(at::Tensor x, const at::Tensor& low, at::Tensor& high) {
  return {low.copy_(x - 1), high.copy_(x + 1)};
}

std::string words(std::string first, const std::vector<std::string>& rest, const std::optional<std::string>& last) {
  return first + c10::Join("+", rest) + last.value_or("!");
}

std::vector<int64_t> sizes(int64_t one, std::vector<int64_t> many, std::optional<at::IntArrayRef> more, std::optional<int64_t> last) {
  many.insert(many.end(), {one, more ? more->back() : -1, last.value_or(-2)});
  return many;
}

c10::List<at::Tensor> lists(std::vector<at::Tensor> first, c10::List<at::Tensor> second, const std::vector<std::optional<at::Tensor>>& third) {
  return c10::List<at::Tensor>({first.back(), second.get(0), third[0].value_or(first[0] * 10), *third[1]});
}

std::tuple<double, bool> numbers(const std::optional<std::vector<double>>& values, std::array<int64_t, 2> pair, const at::Scalar& extra) {
  return {(values ? values->back() : 0) + pair[1] + extra.toDouble(), values.has_value()};
}

int64_t version() { return 7; }

bool inner::with_keys(c10::DispatchKeySet keys, const at::Tensor&) { return keys.has(c10::DispatchKey::CPU); }

} // namespace old

// Extensions call their own operators with their kernels' signatures.
at::Tensor calls_by_value(const at::Tensor& x) {
  return c10::Dispatcher::singleton().findSchemaOrThrow("moved::by_value", "").typed<decltype(old::by_value)>().call(x, x);
}
