# The ways to give an operator its kernels.

- func: rank.values(Tensor self, int dim, SymInt count, Tensor? weight=None, *, Tensor(a!) values, Tensor(b!) places) -> (Tensor(a!) values, Tensor(b!) places)
  structured: True
  precomputed:
    - dim -> int wrapped
    - int total
  device_check: NoCheck
  dispatch:
    CPU: rank_cpu
    SparseCPU: rank_sparse
- func: rank(Tensor self, int dim, SymInt count, Tensor? weight=None) -> (Tensor values, Tensor places)
  structured_delegate: rank.values

# The kernel's name is one that stays in the CPU library from torch 2.15 on.
- func: tally(Tensor self, str how) -> Tensor
  device_guard: False
  dispatch:
    CUDA: count_nonzero_cuda
    CPU: vendor::tally_cpu

- func: by_hand(Tensor self) -> bool
  manual_kernel_registration: True

- func: ragged(Tensor self) -> Tensor
  dispatch:
    CompositeImplicitAutogradNestedTensor: ragged_nested
    AutogradCPU: ragged_autograd
