- func: annex::glow(Tensor self) -> Tensor
  dispatch:
    CompositeExplicitAutograd: annex::glow
