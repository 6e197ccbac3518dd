# From torch 2.16 on, a Meta kernel replaces the one that is generated for a structured group.
- func: fade.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: fade_out
- func: fade(Tensor self) -> Tensor
  structured_delegate: fade.out
  dispatch:
    Meta: fade_meta
- func: fade_(Tensor(a!) self) -> Tensor(a!)
  structured_delegate: fade.out
