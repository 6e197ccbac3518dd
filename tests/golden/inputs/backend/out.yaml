backend: PrivateUse1
cpp_namespace: toy
use_out_as_primary: true
supported:
  - blend.out
  - rank.out
  - abs.out
  - cummax.out
  # The dtype of its result is unknown, so nothing is derived from this one.
  - glow.out
