backend: PrivateUse1
cpp_namespace: toy
custom_namespace: toys
custom:
  - func: swirl(Tensor self, float turns=1.0) -> Tensor
    tags: [pointwise, shiny]
    dispatch:
      AutogradPrivateUse1: swirl_autograd
  - func: elsewhere::halve(SymInt size) -> SymInt
    dispatch:
      CompositeExplicitAutograd: halve
custom_autograd:
  - func: twice(Tensor self) -> Tensor
symint:
  - elsewhere::halve
