- name: lab::blend(Tensor self, Tensor other) -> Tensor
  self, other: blend_backward(grad, self.sym_sizes(), result, grad_input_mask)
  result: lab::blend(self_t, other_t)
