backend: PrivateUse1
cpp_namespace: toy
supported:
  - glow
  - stretch
