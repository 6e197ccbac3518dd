#include <torch/csrc/stable/accelerator.h>
#include <torch/csrc/stable/ops.h>
#include <torch/headeronly/core/Dispatch_v2.h>
#include <toy/NativeFunctions.h>

using torch::stable::Tensor;

template <typename Number>
__global__ void scale_add_kernel(const Number* a, const Number* b, Number* c, double factor, int64_t count) {
  const int64_t index = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index < count) {
    c[index] = a[index] * factor + b[index];
  }
}

// The generated wrapper has checked that the tensors are on one device, and has made that device current.
Tensor toy::native::scale_add_cuda(const Tensor& self, const Tensor& other, double factor) {
  STD_TORCH_CHECK(self.sizes().equals(other.sizes()), "scale_add: the shapes differ");
  const Tensor left = torch::stable::contiguous(self), right = torch::stable::contiguous(other);
  Tensor result = torch::stable::new_empty(self, self.sizes());
  const int64_t count = result.numel(), threads = 256;
  const auto stream = static_cast<cudaStream_t>(torch::stable::accelerator::getCurrentStream(self.get_device_index()).nativeHandle());
  // The launch stands outside the macro, which would split its arguments at the commas.
  const auto launch = [&](const auto* a, const auto* b, auto* c) {
    scale_add_kernel<<<count / threads + 1, threads, 0, stream>>>(a, b, c, factor, count);
  };
  THO_DISPATCH_V2(self.scalar_type(), "scale_add", AT_WRAP([&] {
    launch(left.const_data_ptr<scalar_t>(), right.const_data_ptr<scalar_t>(), result.mutable_data_ptr<scalar_t>());
  }), AT_EXPAND(AT_FLOATING_TYPES));
  const cudaError_t status = cudaGetLastError();
  STD_TORCH_CHECK(status == cudaSuccess, "scale_add: ", cudaGetErrorString(status));
  return result;
}
