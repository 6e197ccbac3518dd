# Real names that the profiles treat specially under functionalization, with schemas of our own.

# The out tensor gives the result its dtype.
- func: cumsum(Tensor x, ScalarType? dtype) -> Tensor
  dispatch: {CPU: running_total}
- func: cumsum.out(Tensor x, ScalarType? dtype, *, Tensor(a!) out) -> Tensor(a!)
  dispatch: {CPU: running_total_out}

# From torch 2.16 on, the out tensor keeps its strides.
- func: _grouped_mm(Tensor x) -> Tensor
  dispatch: {CPU: grouped}
  autogen: _grouped_mm.out

# ATen has a Functionalize kernel of its own for this one.
- func: lift(Tensor x) -> Tensor
  dispatch: {CPU: lifted}
  autogen: lift.out
- func: lift_fresh(Tensor(a) x) -> Tensor(a)

# A composite out variant decomposes, and so needs no kernel.
- func: soften(Tensor x) -> Tensor
- func: soften.out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)
