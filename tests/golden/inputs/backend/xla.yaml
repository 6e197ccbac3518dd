backend: XLA
cpp_namespace: toy::xla
supported:
  - glow
autograd:
  - stretch
