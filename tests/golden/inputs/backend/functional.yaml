backend: PrivateUse1
cpp_namespace: toy
class_name: Kernels
device_guard: true
extra_headers:
  - toy/runtime.h
  - "#include <vector>"
supported:
  - blend
  - rank
  - blank
  - track_functional
  - _foreach_bump
  - _copy_from
  - cumsum
  - gather
  - zero
  - stretch: {device_guard: false, device_check: NoCheck}
full_codegen:
  - glow
symint:
  - blank
