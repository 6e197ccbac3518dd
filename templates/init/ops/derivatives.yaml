# The gradient of each input, and then the tangent of the result, as in PyTorch's derivatives.yaml.

- name: toy::scale_add(Tensor self, Tensor other, float factor=2.0) -> Tensor
  self: grad * factor
  other: grad
  result: auto_linear
