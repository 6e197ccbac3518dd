# Operators for the formulas in autograd.txt.

- func: glow(Tensor self, Scalar gain=1) -> Tensor
  dispatch: {CPU: glow}
- func: glow_(Tensor(a!) self, Scalar gain=1) -> Tensor(a!)
  dispatch: {CPU: glow_}
  autogen: glow.out
- func: _foreach_glow(Tensor[] self, Scalar[] gains) -> Tensor[]
  device_check: NoCheck
  dispatch: {CPU: foreach_glow}

- func: rank(Tensor self, Tensor? weight, int[]? dims) -> (Tensor values, Tensor places)
  dispatch: {CPU: rank}

- func: peek(Tensor(a) self, SymInt start) -> Tensor(a)
  dispatch: {CompositeExplicitAutograd: peek}
- func: peek_copy(Tensor self, SymInt start) -> Tensor
  tags: view_copy
  dispatch: {CompositeExplicitAutogradNonFunctional: peek_copy}

# These have no formulas.
- func: blank(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch: {CPU: blank}
- func: dull(Tensor self) -> Tensor
  dispatch: {CPU: dull}
- func: twice(Tensor self) -> Tensor
