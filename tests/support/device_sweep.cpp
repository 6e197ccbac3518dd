// The kernels of ATen's operators for device_sweep.py. It is included after the example device's own sources.
#include <ATen/core/Generator.h>
#include <ATen/ops/empty.h>
#include <torch/library.h>

namespace sweep {

// The device that was current in each kernel since the last question.
std::vector<int64_t> seen;

void note_device() {
  seen.push_back(c10::impl::getDeviceGuardImpl(toy::kDevice)->getDevice().index());
}

// The example draws from the CPU's generators, so it has none that could carry a device.
struct Generator final : c10::GeneratorImpl {
  explicit Generator(at::Device device) : GeneratorImpl(device, c10::DispatchKeySet(c10::DispatchKey::PrivateUse1)) {}
  void set_current_seed(uint64_t) override {}
  void set_offset(uint64_t) override {}
  uint64_t get_offset() const override { return 0; }
  uint64_t current_seed() const override { return 0; }
  uint64_t seed() override { return 0; }
  void set_state(const c10::TensorImpl&) override {}
  c10::intrusive_ptr<c10::TensorImpl> get_state() const override { return {}; }
  Generator* clone_impl() const override { return new Generator(device()); }
};

TORCH_LIBRARY(sweep, m) {
  m.def("seen", [] { return std::exchange(seen, {}); });
  m.def("generator", [](at::Device device) { return at::make_generator<Generator>(device); });
}

} // namespace sweep

namespace toy {

// Like a real kernel, these allocate on the current device.

at::Tensor Kernels::mul(const at::Tensor& self, const at::Tensor& other) {
  sweep::note_device();
  return upload(host(self).mul(host(other)));
}

std::vector<at::Tensor> Kernels::_foreach_mul(at::TensorList self, at::TensorList other) {
  std::vector<at::Tensor> products;
  for (size_t index = 0; index < self.size(); ++index) {
    products.push_back(mul(self[index], other[index]));
  }
  return products;
}

at::Tensor Kernels::empty_like(
    const at::Tensor& self,
    std::optional<at::ScalarType> dtype,
    std::optional<at::Layout>,
    std::optional<at::Device> device,
    std::optional<bool>,
    std::optional<at::MemoryFormat>) {
  sweep::note_device();
  return at::empty(self.sizes(), self.options().dtype(dtype.value_or(self.scalar_type())).device(device.value_or(kDevice)));
}

void Kernels::structured_sub_out::impl(const at::Tensor&, const at::Tensor&, const at::Scalar&, const at::Tensor&) {
  sweep::note_device();
}

void Kernels::structured_atan2_out::meta(const at::Tensor& self, const at::Tensor& other) {
  sweep::note_device();
  const at::Tensor& like = self.is_cpu() ? other : self;
  set_output_contiguous(0, like.sizes(), like.options());
}

void Kernels::structured_atan2_out::impl(const at::Tensor&, const at::Tensor&, const at::Tensor&) {
  sweep::note_device();
}

} // namespace toy
