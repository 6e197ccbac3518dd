backend: PrivateUse1
cpp_namespace: toy
class_name: Kernels
custom_namespace: toy
device_guard: true

# An operator that is not listed, and is not made of listed ones, runs on the CPU: see `opforge coverage`.
supported:
  # csrc/memory.cpp: what no device can do without.
  - empty.memory_format
  - empty_strided
  - resize_
  - _copy_from
  - _copy_from_and_resize
  - _local_scalar_dense
  - as_strided
  - view
  - _reshape_alias
  - unfold
  - view_as_real
  - view_as_complex
  - set_.source_Storage
  - set_.source_Storage_storage_offset
  - set_.source_Tensor

  # csrc/kernels.cpp. The out and in-place variants of these are derived.
  - add.Tensor
  - relu
  - convolution_overrideable
  - convolution_backward_overrideable
  - native_batch_norm

  # torch checks the arguments and allocates the result. One `impl` serves every variant.
  - func: mm.out
    structured: true

custom:
  - func: swish(Tensor self, float beta=1.0) -> Tensor
