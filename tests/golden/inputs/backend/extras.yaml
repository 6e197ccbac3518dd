# It uses each template that may be overridden, and has keys of its own for the overrides to read.
backend: PrivateUse1
cpp_namespace: toy
use_out_as_primary: true
extra_keys: [fast]
fast: everywhere
supported:
  - abs.out: {fast: true}
  - rank.out: {structured: true}
