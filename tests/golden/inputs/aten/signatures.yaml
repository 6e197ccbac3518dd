# Types, defaults and fields that change how a function is spelt.

- func: describe(Tensor? self, str text='a "b"', int[2] pair=3, bool[2] flags=[True, False], float tiny=1e-05, float half=0.5, Scalar? by=None, *, int[1]? dims=None, MemoryFormat format=contiguous_format) -> (Tensor self, float score)
  python_module: nn
  category_override: factory
  cpp_no_default_args: [text]

- func: tick() -> ()

- func: tile_up(int[][] rows, SymInt[2] pad=1, SymInt[]? sizes=None) -> ()

- func: __and__.Mask(Tensor self, Tensor?[] masks) -> Tensor[]
  variants: method

- func: weigh(Tensor self, SymInt count) -> SymInt
  variants: function, method
  manual_cpp_binding: True

# The tensor chooses the device of a `new_` factory. Any other factory has a BackendSelect kernel.
- func: new_blank(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CompositeExplicitAutograd: new_blank
- func: recast(Tensor self, *, ScalarType? dtype=long, Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor

# The real name has vmap plumbing although one result is no tensor.
- func: _scaled_dot_product_cudnn_attention(Tensor x) -> (Tensor, int)
