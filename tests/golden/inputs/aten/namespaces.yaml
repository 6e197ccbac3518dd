# Operators in ATen's YAML that belong to another namespace are registered in blocks of their own.
- func: extra::spawn(int count, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CPU: spawn_cpu
  autogen: spawn.out

# Outside aten::, a view needs no copy. Without one it gets no Functionalize kernel.
- func: extra::glimpse(Tensor(a) self) -> Tensor(a)
  dispatch:
    CPU: glimpse_cpu
