# Entries are written as in PyTorch's native_functions.yaml. The kernel toy::name is the function toy::native::name.

- func: toy::scale_add(Tensor self, Tensor other, float factor=2.0) -> Tensor
  doc: Returns factor * self + other, for two tensors of one shape.
  outputs: self.new_empty(self.shape)
  dispatch:
    CPU: toy::scale_add_cpu
    CUDA: toy::scale_add_cuda

# A kernel that is made of other operators serves every device, and gets its gradient and its shape from theirs.
- func: toy::root_mean_square(Tensor self) -> Tensor
  doc: Returns the square root of the mean of the squares.
  dispatch:
    CompositeImplicitAutograd: toy::root_mean_square
