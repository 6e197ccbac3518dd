# Operators that write to their arguments, and the variants that `autogen` makes of them.

- func: bump_(Tensor(a!) self, Tensor by) -> Tensor(a!)
  variants: method
  dispatch:
    CPU: bump_
  autogen: bump, bump.out

- func: track(Tensor self, Tensor(a!) total) -> Tensor
  dispatch:
    CPU: track
  autogen: track_functional, track.out

- func: _foreach_bump_(Tensor(a!)[] self, Tensor[] by) -> ()
  device_check: NoCheck
  dispatch:
    CPU: foreach_bump_
  autogen: _foreach_bump, _foreach_bump.out

- func: noise(int count, *, Generator? generator, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  tags: nondeterministic_seeded
  dispatch:
    CPU: noise
  autogen: noise.out
