# How a library's mutation is functionalized depends on its variants, and on whether it has a Meta kernel.

- func: lab::bump_(Tensor(a!) self, Tensor by) -> Tensor(a!)
  dispatch: {CPU: lab::bump_}
  autogen: bump

- func: lab::track(Tensor self, Tensor(a!) total) -> Tensor
  dispatch: {"CPU, Meta": lab::track}
  autogen: track_functional, track.out

- func: lab::store(Tensor[] values, Tensor(a!)? slot) -> ()
  dispatch: {CPU: lab::store}

- func: lab::drain(Tensor(a!) buffer) -> int
  dispatch: {CPU: lab::drain}

# It writes to an argument that it does not return, so it must not have the tag `inplace`.
- func: lab::swap_(Tensor(a!) self, Tensor(b!) other) -> Tensor(a!)
  dispatch: {CPU: lab::swap_}

# Its functional variant is a view, and so cannot take its place.
- func: lab::flip_(Tensor(a!) self) -> Tensor(a!)
  dispatch: {CPU: lab::flip_}
- func: lab::flip(Tensor(a) self) -> Tensor(a)
  dispatch: {CPU: lab::flip}
