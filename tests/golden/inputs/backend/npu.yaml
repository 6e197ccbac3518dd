backend: NPU
cpp_namespace: toy::npu
supported:
  - func: glow
    op_api: true
custom:
  - func: npu_swirl(Tensor self) -> Tensor
    exposed: true
