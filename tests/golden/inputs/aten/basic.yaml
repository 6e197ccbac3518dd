# One operator of each common kind. Every mode is tried on this file, so an addition here shows in many cases.

# A structured group.
- func: blend.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  dispatch:
    CPU, CUDA: blend_out
    MPS: blend_out_mps
    XPU: blend_out_xpu
    MTIA: blend_out_mtia
- func: blend(Tensor self, Tensor other) -> Tensor
  structured_delegate: blend.out
  variants: function, method
  tags: [pointwise, shiny]
  dispatch:
    QuantizedCPU: blend_quantized

# Plain kernels.
- func: glow(Tensor self, int times=1) -> Tensor
  dispatch:
    CPU: glow_cpu
    CUDA: glow_cuda
    SparseXPU: glow_sparse_xpu

# A factory.
- func: blank(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CPU, QuantizedCPU: blank_cpu
    CUDA: blank_cuda_symint
    CompositeExplicitAutograd: blank_anywhere

# A composite operator.
- func: dim_twice(Tensor self) -> int
  variants: method

# A view and its copy.
- func: peek(Tensor(a) self) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peek
- func: peek_copy(Tensor self) -> Tensor
  tags: view_copy
  dispatch:
    CompositeExplicitAutogradNonFunctional: peek_copy
