- name: swirl(Tensor self, float turns=1.0) -> Tensor
  self: swirl(grad, -turns)
  result: auto_linear

- name: glow(Tensor self, str how) -> Tensor
  self: glow(grad, how) * result
