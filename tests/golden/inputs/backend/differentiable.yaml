backend: PrivateUse1
cpp_namespace: toy
supported: [glow]
custom:
  - func: swirl(Tensor self, float turns=1.0) -> Tensor
  - func: opaque(Tensor self) -> Tensor
