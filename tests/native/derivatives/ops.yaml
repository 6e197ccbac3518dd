# One operator for each part of the language of formulas. checks.py says what each computes.

- func: lab::mix(Tensor self, Tensor other, float weight=0.5) -> Tensor
  dispatch: {CompositeExplicitAutograd: lab::mix}
  autogen: mix.out
- func: lab::mix_(Tensor(a!) self, Tensor other, float weight=0.5) -> Tensor(a!)
  dispatch: {CompositeExplicitAutograd: lab::mix_}
- func: lab::_foreach_mix(Tensor[] self, Tensor[] others, float[] weights) -> Tensor[]
  dispatch: {CompositeExplicitAutograd: lab::foreach_mix}
- func: lab::_foreach_mix_(Tensor(a!)[] self, Tensor[] others, float[] weights) -> ()
  dispatch: {CompositeExplicitAutograd: lab::foreach_mix_}

- func: lab::grow(Tensor self) -> Tensor
  dispatch: {CompositeExplicitAutograd: lab::grow}
- func: lab::grow_(Tensor(a!) self) -> Tensor(a!)
  dispatch: {CompositeExplicitAutograd: lab::grow_}

- func: lab::total(Tensor self, int dim) -> Tensor
  dispatch: {CompositeExplicitAutograd: lab::total}

- func: lab::affine(Tensor x, Tensor scale, Tensor? shift=None, str name="plain") -> Tensor
  dispatch: {CompositeExplicitAutograd: lab::affine}

- func: lab::waves(Tensor self) -> (Tensor sine, Tensor cosine, Tensor signs)
  dispatch: {CompositeExplicitAutograd: lab::waves}

- func: lab::pick(Tensor self, Tensor index, Tensor gain) -> Tensor
  dispatch: {CompositeExplicitAutograd: lab::pick}

- func: lab::join(Tensor[] parts) -> Tensor
  dispatch: {CompositeExplicitAutograd: lab::join}

- func: lab::head(Tensor(a) self, SymInt length) -> Tensor(a)
  dispatch: {CompositeExplicitAutograd: lab::head}

- func: lab::rows(Tensor(a -> *) self) -> Tensor(a)[]
  dispatch: {CompositeExplicitAutograd: lab::rows}

- func: lab::parts(Tensor(a) self, int[]? unused=None) -> Tensor(a)
  dispatch: {CompositeExplicitAutograd: lab::parts}

- func: lab::square_into(Tensor x, Tensor(a!) target) -> ()
  dispatch: {CompositeExplicitAutograd: lab::square_into}

- func: lab::masked(Tensor self, Tensor(a!) mask) -> Tensor
  dispatch: {CompositeExplicitAutograd: lab::masked}

- func: lab::same(Tensor self) -> Tensor
  dispatch: {CompositeExplicitAutograd: lab::same}

- func: lab::keyed(Tensor self) -> Tensor
  dispatch: {CompositeExplicitAutograd: lab::same}

- func: lab::cast(Tensor self, ScalarType dtype) -> Tensor
  dispatch: {CompositeExplicitAutograd: lab::cast}

# These have no formulas.
- func: lab::opaque(Tensor self) -> (Tensor, Tensor)
  dispatch: {CPU: lab::opaque}
- func: lab::opaque_into(Tensor x, Tensor(a!) target) -> ()
  dispatch: {CPU: lab::square_into}
- func: lab::count(Tensor self) -> Tensor
  dispatch: {CPU: lab::count}
- func: lab::composed(Tensor self) -> Tensor
  dispatch: {CompositeImplicitAutograd: lab::grow}
