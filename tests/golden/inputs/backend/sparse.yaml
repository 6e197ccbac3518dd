backend: SparsePrivateUse1
cpp_namespace: toy
supported:
  - blend
