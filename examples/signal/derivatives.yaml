# The gradients of the operators in ops.yaml, in the language of PyTorch's own derivatives.yaml.

# The in-place variant takes the same formulas. Each output depends on one input, so forward mode reuses the formula.
- name: dsp::soft_threshold(Tensor self, float threshold=0.5) -> Tensor
  self: grad * (result != 0)
  result: auto_element_wise

# The helper is in gradients.h. The operator is linear, so forward mode applies it to the tangent.
- name: dsp::ema(Tensor self, float alpha) -> Tensor
  self: ema_backward(grad, alpha)
  result: auto_linear
