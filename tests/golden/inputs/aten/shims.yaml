# Each kind of argument and result that crosses AOTInductor's C interface. fallback_ops.py lists these operators.

- func: carry(Tensor self, Tensor? maybe, Tensor[] many, Tensor?[] sparse, int[]? sizes, bool[2] flags, Device where, Device? elsewhere, ScalarType kind, Scalar? by, str how, Generator? source) -> (Tensor, SymInt, float)
  tags: nondeterministic_seeded
  dispatch:
    CPU: carry_cpu

- func: stretch(Tensor self, SymInt size) -> Tensor
  variants: method

# C cannot take a list as a result, so this one gets no shim.
- func: scatter_all(Tensor self) -> Tensor[]
  dispatch:
    CPU: scatter_all

# Nor can it pass a nested list or a stream.
- func: queue(int[][] rows, Stream stream) -> Tensor
