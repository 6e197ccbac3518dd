# Operators for one-dimensional signals. Each works along the last dimension.

# Structured: one meta function and one kernel give the functional, in-place and out variants.
# `outputs` gives them all their shapes under torch.compile.
- func: dsp::soft_threshold.out(Tensor self, float threshold=0.5, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  doc: Moves each value towards zero by the threshold, and no further than zero.
  outputs: empty_like(self)
  dispatch:
    CPU: dsp::soft_threshold_cpu

- func: dsp::soft_threshold(Tensor self, float threshold=0.5) -> Tensor
  structured_delegate: soft_threshold.out

- func: dsp::soft_threshold_(Tensor(a!) self, float threshold=0.5) -> Tensor(a!)
  structured_delegate: soft_threshold.out

# A plain kernel per key. `autogen` writes the out variant.
- func: dsp::ema(Tensor self, float alpha) -> Tensor
  doc: "The exponential moving average: y[t] = alpha * x[t] + (1 - alpha) * y[t - 1]."
  autocast: float32
  dispatch:
    CPU: dsp::ema_cpu
    Meta: dsp::ema_meta
  autogen: ema.out

# Written with other operators, so it runs on every device and has a gradient.
- func: dsp::rms(Tensor self, bool keepdim=False) -> Tensor
  doc: The root mean square.
  dispatch:
    CompositeImplicitAutograd: dsp::rms
