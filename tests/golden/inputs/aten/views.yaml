# Views. Those with real names get special treatment from the profiles, and have schemas of our own.

- func: as_strided(Tensor(a) self, SymInt[] steps, Tensor like) -> Tensor(a)
  dispatch: {CPU: restride}
- func: as_strided_(Tensor(a!) self, SymInt[] steps, Tensor like) -> Tensor(a!)
  tags: inplace_view
  use_const_ref_for_mutable_tensors: True
  dispatch: {CPU: restride_}
- func: as_strided_copy(Tensor self, SymInt[] steps, Tensor like) -> Tensor
  tags: view_copy
  dispatch: {CompositeExplicitAutogradNonFunctional: as_strided_copy_symint}

# From torch 2.15 on, one output of this view is replayed alone.
- func: split.Tensor(Tensor(a -> *) self, int split_size, int dim) -> Tensor(a)[]
  dispatch: {CPU: cut}
- func: split_copy.Tensor(Tensor self, int split_size, int dim) -> Tensor[]
  tags: view_copy
  dispatch: {CompositeExplicitAutogradNonFunctional: cut_copy}

# The copy of this view falls back to a reshape.
- func: view(Tensor(a) self, SymInt[] shape) -> Tensor(a)
  dispatch: {CPU: look}
- func: view_copy(Tensor self, SymInt[] shape) -> Tensor
  tags: view_copy
  dispatch: {CompositeExplicitAutogradNonFunctional: look_copy_symint}

# A composite view needs no copy.
- func: glance(Tensor(a) self, int[] dims) -> Tensor(a)
