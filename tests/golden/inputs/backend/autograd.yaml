backend: PrivateUse1
cpp_namespace: toy
supported:
  - stretch
autograd:
  - blend
  - track_functional
