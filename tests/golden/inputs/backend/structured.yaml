backend: PrivateUse1
cpp_namespace: toy
supported:
  - blend.out: {structured: true, device_guard: true}
  - dull.out: {define_meta: true}
  - func: rank.out
    define_meta: true
    dispatch: {PrivateUse1: ranking}
  # This one is not structured in ATen.
  - gather.out:
    ext_structured_meta: true
