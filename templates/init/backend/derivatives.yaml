# Gradients on the device, in the language of PyTorch's own derivatives.yaml.
# An entry for one of ATen's operators would take the place of torch's formula.

- name: toy::swish(Tensor self, float beta=1.0) -> Tensor
  self: grad * sigmoid(beta * self) * (1 + beta * (self - result))
  result: auto_element_wise
