# Operators whose CPU and CUDA kernels are generated around an inner loop.

- func: meld.out(Tensor self, Tensor other, *, Scalar weight=1, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  ufunc_inner_loop:
    Generic: meld (Float)
    ScalarOnly: meld (Bool)
- func: meld(Tensor self, Tensor other, *, Scalar weight=1) -> Tensor
  structured_delegate: meld.out

- func: warp.out(Tensor self, bool fast, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  ufunc_inner_loop:
    CPUScalar: warp_one (Floating)
    CPUVector: warp_many (Float)
    CUDAFunctor: WarpFunctor (Floating)
- func: warp(Tensor self, bool fast) -> Tensor
  structured_delegate: warp.out
