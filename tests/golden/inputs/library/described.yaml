- func: lab::pool(Tensor self, SymInt width, *, ScalarType? dtype=None) -> Tensor
  doc: Takes the mean of each window.
  outputs: self.new_empty([*self.shape[:-1], self.size(-1) // width], dtype=dtype)
  tags: pt2_compliant_tag
  dispatch:
    CPU, CUDA: lab::pool

- func: lab::pool.out(Tensor self, SymInt width, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: lab::pool_out
