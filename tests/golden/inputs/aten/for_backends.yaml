# The operators that the backends list. Those with real names have measured rules in the profiles, which decide what a
# derived variant refuses and which dtype it gives. Their schemas are our own.

- func: blend.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  dispatch: {CPU: blend_out}
- func: blend(Tensor self, Tensor other) -> Tensor
  structured_delegate: blend.out
  tags: pointwise
- func: blend_(Tensor(a!) self, Tensor other) -> Tensor(a!)
  structured_delegate: blend.out

- func: dull.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  dispatch: {CPU: dull_out}
- func: dull(Tensor self) -> Tensor
  structured_delegate: dull.out

- func: rank.out(Tensor self, int dim, *, Tensor(a!) values, Tensor(b!) places) -> (Tensor(a!), Tensor(b!))
  structured: True
  precomputed:
    - dim -> int wrapped
  dispatch: {CPU: rank_out}
- func: rank(Tensor self, int dim) -> (Tensor, Tensor)
  structured_delegate: rank.out

- func: glow(Tensor self, str how) -> Tensor
  dispatch: {CPU: glow}
  autogen: glow.out

- func: blank(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch: {CPU: blank}
  autogen: blank.out

- func: stretch(Tensor self, SymInt size) -> Tensor
  dispatch: {CPU: stretch}

- func: track(Tensor self, Tensor(a!) total) -> Tensor
  dispatch: {CPU: track}
  autogen: track_functional, track.out

- func: _foreach_bump_(Tensor(a!)[] self, Tensor[] by) -> ()
  device_check: NoCheck
  dispatch: {CPU: foreach_bump_}
  autogen: _foreach_bump, _foreach_bump.out

# A copy between devices has no device check.
- func: _copy_from(Tensor source, Tensor target) -> Tensor
  dispatch: {CPU: copy_between}

# It computes in the dtype of its output.
- func: cumsum(Tensor self, ScalarType? dtype) -> Tensor
  dispatch: {CPU: running_total}
- func: cumsum.out(Tensor self, ScalarType? dtype, *, Tensor(a!) out) -> Tensor(a!)
  dispatch: {CPU: running_total_out}

# Its output may not overlap `self` at all, nor `index` in part.
- func: gather(Tensor self, Tensor index, Tensor spare) -> Tensor
  dispatch: {CPU: pick}
- func: gather.out(Tensor self, Tensor index, Tensor spare, *, Tensor(a!) out) -> Tensor(a!)
  dispatch: {CPU: pick_out}

# Its elements may share memory.
- func: zero_(Tensor(a!) self, bool quickly) -> Tensor(a!)
  dispatch: {CPU: wipe_}
  autogen: zero, zero.out

# The dtypes of the results of these two are known.
- func: abs(Tensor self, Scalar floor) -> Tensor
  dispatch: {CPU: magnitude}
- func: abs_(Tensor(a!) self, Scalar floor) -> Tensor(a!)
  dispatch: {CPU: magnitude_}
- func: abs.out(Tensor self, Scalar floor, *, Tensor(a!) out) -> Tensor(a!)
  dispatch: {CPU: magnitude_out}
- func: cummax(Tensor self) -> (Tensor, Tensor)
  dispatch: {CPU: running_best}
  autogen: cummax.out
