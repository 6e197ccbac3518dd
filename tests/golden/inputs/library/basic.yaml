# A library with one operator of each common kind.

- func: lab::blend.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU, CUDA: lab::blend_out
- func: lab::blend(Tensor self, Tensor other) -> Tensor
  structured_delegate: blend.out
- func: lab::blend_(Tensor(a!) self, Tensor other) -> Tensor(a!)
  structured_delegate: blend.out

- func: lab::blank(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CPU: lab::blank_symint
    PrivateUse1: blank_on_device
  autogen: blank.out

- func: lab::title(Tensor self, str prefix="a") -> str
  tags: pt2_compliant_tag
