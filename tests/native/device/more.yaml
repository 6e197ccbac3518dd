# Loaded beside the example device. Each kernel is CPU's, so any difference from CPU comes from a generated wrapper.
backend: PrivateUse1
cpp_namespace: toy::more
class_name: Functional
custom_namespace: more
device_guard: true
supported:
  - mul.Tensor
  - div.Tensor
  - eq.Tensor
  - neg
  - max.dim
  - sum.dim_IntList
  - cumsum
  - gather
  - index_put
  - fill.Scalar
  - arange.start_step
  - _foreach_add.List
  - _native_batch_norm_legit_functional
  - sub.out: {structured: true}
  - atan2.out:
    define_meta: true
  - func: hardswish.out
    ext_structured_meta: true
autograd:
  - cos
custom:
  - func: current_device(Tensor self) -> int
  - func: unguarded(Tensor self, Tensor other) -> int
    device_guard: false
    device_check: NoCheck
  - func: halves(SymInt size) -> SymInt
    dispatch:
      CompositeExplicitAutograd: halve
  - func: made_on(Device device) -> int
  - func: step_(Tensor(a!) self, Tensor(b!) momentum) -> Tensor(a!)
custom_autograd:
  - func: twice(Tensor self) -> Tensor
symint:
  - halves
