#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>
#include <toy/NativeFunctions.h>

template <typename Number>
__global__ void scale_add_kernel(const Number* a, const Number* b, Number* c, double factor, int64_t count) {
  const int64_t index = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index < count) {
    c[index] = a[index] * factor + b[index];
  }
}

// The generated wrapper has checked that the tensors are on one device, and has made that device current.
at::Tensor toy::native::scale_add_cuda(const at::Tensor& self, const at::Tensor& other, double factor) {
  TORCH_CHECK(self.sizes() == other.sizes(), "scale_add: the shapes ", self.sizes(), " and ", other.sizes(), " differ");
  const at::Tensor left = self.contiguous(), right = other.contiguous();
  at::Tensor result = at::empty(self.sizes(), self.options());
  const int64_t count = result.numel(), threads = 256;
  AT_DISPATCH_FLOATING_TYPES(self.scalar_type(), "scale_add", [&] {
    scale_add_kernel<<<count / threads + 1, threads, 0, c10::cuda::getCurrentCUDAStream()>>>(
        left.const_data_ptr<scalar_t>(), right.const_data_ptr<scalar_t>(), result.mutable_data_ptr<scalar_t>(), factor, count);
    C10_CUDA_KERNEL_LAUNCH_CHECK();
  });
  return result;
}
