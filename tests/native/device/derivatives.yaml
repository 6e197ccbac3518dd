# A wrong gradient, by which a test can tell it from torch's.
- name: erf(Tensor self) -> Tensor
  self: grad * self * 7
  result: auto_element_wise
