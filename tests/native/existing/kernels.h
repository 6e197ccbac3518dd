#pragma once

#include <ATen/ATen.h>

// Each has a signature that `m.impl` takes. Only `plain` has the one that opforge would declare.
namespace old {

at::Tensor plain(const at::Tensor& x, double by);
at::Tensor by_value(at::Tensor x, std::optional<at::Tensor> bias);
at::Tensor by_reference(at::Tensor& x);
void add_out(const at::Tensor& a, at::Tensor b, at::Tensor out);
at::Tensor twice_(at::Tensor self);
std::tuple<at::Tensor, at::Tensor> split_out(at::Tensor x, const at::Tensor& low, at::Tensor& high);
std::string words(std::string first, const std::vector<std::string>& rest, const std::optional<std::string>& last);
std::vector<int64_t> sizes(int64_t one, std::vector<int64_t> many, std::optional<at::IntArrayRef> more, std::optional<int64_t> last);
c10::List<at::Tensor> lists(std::vector<at::Tensor> first, c10::List<at::Tensor> second, const std::vector<std::optional<at::Tensor>>& third);
std::tuple<double, bool> numbers(const std::optional<std::vector<double>>& values, std::array<int64_t, 2> pair, const at::Scalar& extra);
int64_t version();

namespace inner {
bool with_keys(c10::DispatchKeySet keys, const at::Tensor& x);
} // namespace inner

} // namespace old

at::Tensor calls_by_value(const at::Tensor& x);
