# The same for variants that follow from an out kernel. The key differs only in name: NPU means PrivateUse1.
backend: NPU
cpp_namespace: toy::more
class_name: Out
use_out_as_primary: true
supported:
  - sin.out
  - abs.out
  - logical_and.out
  - floor_divide.out
  - cummax.out
  - nonzero.out
