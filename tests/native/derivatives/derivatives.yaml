- name: lab::mix(Tensor self, Tensor other, float weight=0.5) -> Tensor
  self: lab::mix(grad, other, weight)
  other: lab::mix(grad, self, weight)
  result: mix(self_t, other_p, weight) + mix(self_p, other_t, weight)

- name: lab::grow(Tensor self) -> Tensor
  self: grad * result.conj()
  result: auto_element_wise

- name: lab::total(Tensor self, int dim) -> Tensor
  self: grad.unsqueeze(dim).expand_symint(self.sym_sizes())
  result: auto_linear

- name: lab::affine(Tensor x, Tensor scale, Tensor? shift=None, str name="plain") -> Tensor
  x, scale, shift: >-
    affine_backward(grad, wrap_opt_if(x, grad_input_mask[1]), wrap_opt_if(scale, grad_input_mask[0]),
                    name, grad_input_mask)
  result: 'lab::affine(x_t, scale_p, shift_t, name) + lab::affine(x_p, scale_t, {}, name)'

- name: lab::waves(Tensor self) -> (Tensor sine, Tensor cosine, Tensor signs)
  output_differentiability: [True, True, False]
  self: or_zeros(grad_sine, sine) * cosine - or_zeros(grad_cosine, cosine) * sine
  sine, cosine: std::make_tuple(self_t * cosine, -self_t * sine)

- name: lab::pick(Tensor self, Tensor index, Tensor gain) -> Tensor
  self: zeros_like(self).index_add(0, index, grad * gain)
  index: non_differentiable

- name: lab::join(Tensor[] parts) -> Tensor
  parts: grad.unbind(0)
  result: auto_linear

- name: lab::head(Tensor(a) self, SymInt length) -> Tensor(a)
  self: slice_backward_symint(grad, self.sym_sizes(), 0, 0, length, 1)
  result: auto_linear

- name: lab::rows(Tensor(a -> *) self) -> Tensor(a)[]
  self: stack_gradients(grads, self.sym_sizes(), self.options())
  result: auto_linear

- name: lab::parts(Tensor(a) self, int[]? unused=None) -> Tensor(a)
  self: at::view_as_complex(grad.contiguous())
  result: auto_linear

- name: lab::square_into(Tensor x, Tensor(a!) target) -> ()
  x: grad * 2 * x
  target: zeros_like(grad)
  result: x_t * 2 * x_p

- name: lab::masked(Tensor self, Tensor(a!) mask) -> Tensor
  self: grad * mask
  mask: non_differentiable
  result: self_t * mask

- name: lab::same(Tensor self) -> Tensor
  self: grad
  result: self_t.clone()

- name: lab::keyed(Tensor self) -> Tensor
  dispatch:
    Default:
      self: not_implemented("keyed")
    AutogradCPU:
      self: grad * 7

- name: lab::cast(Tensor self, ScalarType dtype) -> Tensor
  output_differentiability: [isDifferentiableType(dtype)]
  self: grad.to(self.scalar_type())
  result: self_t.to(dtype)
