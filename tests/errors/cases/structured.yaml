# Structured kernels, their delegates and their precomputed values.

- name: structured-not-out
  rule: structured goes on the out variant
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      structured: True
      dispatch: {CPU: zap_cpu}
  expect: refuse
  at: '2:3'
  message: "'structured' goes on the out variant"
  fix: did you mean 'structured_delegate'?

- name: delegate-on-out
  rule: structured_delegate does not go on the out variant
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured_delegate: zap.out
  expect: refuse
  at: '2:3'
  message: "'structured_delegate' does not go on the out variant"
  fix: "did you mean 'structured: True'?"

- name: inherits-unstructured
  rule: structured_inherits needs structured
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      structured_inherits: TensorIteratorBase
  expect: refuse
  at: '2:3'
  message: "'structured_inherits' needs 'structured: True'"

- name: delegate-missing
  rule: The delegate must exist
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '2:3'
  message: the delegate 'zap.out' does not exist among this operator's variants
  fix: "add it, with 'structured: True'"

- name: delegate-unstructured
  rule: The delegate must be structured
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      dispatch: {CPU: zap_out_cpu}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:3'
  message: the delegate 'zap.out' is not structured
  fix: "add 'structured: True' to it"

- name: delegate-with-kernel
  rule: A delegating op has no CPU/CUDA/MPS/XPU/MTIA kernel
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
      dispatch: {CPU: zap_cpu}
  expect: refuse
  at: '6:19'
  message: an operator with 'structured_delegate' has no CPU kernel of its own
  fix: name it on zap.out

- name: half-structured
  rule: All variants of a group are structured or none
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu}
    - func: zap(Tensor self) -> Tensor
      dispatch: {CPU: zap_cpu}
  expect: refuse
  at: '4:9'
  message: "'zap' is a variant of the structured 'zap.out', and must delegate to it"
  fix: "write 'structured_delegate: zap.out'"

- name: structured-implicit
  rule: A structured op has no implicit composite kernel
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu, CompositeImplicitAutograd: zap_any}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '3:59'
  message: a structured operator cannot have a CompositeImplicitAutograd kernel
  fix: remove it

- name: structured-nonfunctional
  rule: A structured op has no CompositeExplicitAutogradNonFunctional kernel
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu, CompositeExplicitAutogradNonFunctional: zap_any}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '3:72'
  message: a structured operator's CompositeExplicitAutogradNonFunctional kernel is generated
  fix: remove this one

- name: structured-manual
  rule: A structured op is not manually registered
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      manual_kernel_registration: True
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zip(Tensor self) -> Tensor
      dispatch: {Meta: zip_meta}
  expect: refuse
  at: '3:3'
  message: a structured operator cannot be registered manually

- name: structured-options
  rule: Structured ops take no tensor options
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu}
    - func: zap(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:29'
  message: a structured operator takes no tensor options

- name: structured-mutable
  rule: A structured group has no 'mutable' variant
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, Tensor(b!) acc, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu}
    - func: zap(Tensor self, Tensor(b!) acc) -> Tensor
      structured_delegate: zap.out
    - func: zap_functional(Tensor self, Tensor acc) -> (Tensor, Tensor)
      structured_delegate: zap.out
  expect: refuse
  at: '4:9'
  message: a structured group cannot have a variant with mutable arguments

- name: precomputed-unstructured
  rule: precomputed needs structured
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      precomputed: [int n]
  expect: refuse
  at: '2:3'
  message: "'precomputed' needs 'structured: True'"

- name: precomputed-item-type
  rule: The items of precomputed are strings
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu}
      precomputed: [3, int n]
    - func: zap(Tensor self, int dim) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:17'
  message: each item of 'precomputed' but the last is a string of the form 'argument -> Type name'

- name: precomputed-name-space
  rule: The replaced name has no space
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu}
      precomputed: [int dim -> int d]
    - func: zap(Tensor self, int dim) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:17'
  message: before '->' stands just an argument's name, with no type or space

- name: precomputed-spacing
  rule: Spacing in precomputed is free
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu}
      precomputed: ['dim -> int d,int e']
    - func: zap(Tensor self, int dim) -> Tensor
      structured_delegate: zap.out
  expect: accept

- name: ok-structured
  rule: 'Control: a structured op'
  torchgen: accepts
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: accept

- name: ok-precomputed
  rule: 'Control: precomputed values'
  torchgen: accepts
  kind: aten
  input: |
    - func: zap.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu}
      precomputed: [dim -> int d]
    - func: zap(Tensor self, int dim) -> Tensor
      structured_delegate: zap.out
  expect: accept

- name: precomputed-unknown
  rule: precomputed replaces only arguments that exist
  torchgen: accepts
  kind: aten
  input: |
    - func: zap.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out_cpu}
      precomputed: [nope -> int d]
    - func: zap(Tensor self, int dim) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:17'
  message: "'precomputed' replaces 'nope', which is no argument that is left to replace"

- name: structured-unguarded
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      device_guard: False
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '3:3'
  message: structured kernels always guard the device
  fix: remove 'device_guard'

- name: structured-meta
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {Meta: zap_meta}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '3:20'
  message: a structured operator's Meta kernel is generated
  fix: remove this one

- name: structured-alone
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
  expect: refuse
  at: '1:9'
  message: the structured 'zap.out' has no functional variant with the same arguments and defaults
  fix: "add one, with 'structured_delegate: zap.out'"

- name: inplace-not-delegating
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
  expect: refuse
  at: '6:9'
  message: "'zap_' is a variant of the structured 'zap.out', and must delegate to it"
  fix: "write 'structured_delegate: zap.out'"

- name: delegate-namespace
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: aten::zap.out
  expect: refuse
  at: '5:24'
  message: "this name takes no namespace: it shares the entry's"
  fix: write zap.out

- name: delegate-lost-structured
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
  expect: refuse
  at: '4:3'
  message: the delegate 'zap.out' is not structured
  fix: "add 'structured: True' to it"

- name: delegate-misspelt
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.otu
  expect: refuse
  at: '7:3'
  message: the delegate 'zap.otu' does not exist among this operator's variants
  fix: did you mean 'zap.out'?

- name: overload-misspelt
  kind: aten
  input: |
    - func: zap.otu(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
  expect: refuse
  at: '1:9'
  message: the delegate 'zap.out' does not exist, and nothing delegates to 'zap.otu'
  fix: did you mean 'zap.out'?

- name: operator-misspelt
  kind: aten
  input: |
    - func: zpa.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
  expect: refuse
  at: '1:9'
  message: the name 'zpa.out' seems misspelt, which parts the operator from its variants
  fix: did you mean 'zap.out'?

- name: dot-missing
  kind: aten
  input: |
    - func: zapout(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
  expect: refuse
  at: '1:9'
  message: the name 'zapout' seems misspelt, which parts the operator from its variants
  fix: did you mean 'zap.out'?

- name: argument-misspelt-in-out
  kind: aten
  input: |
    - func: zap.out(Tensor slef, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
  expect: refuse
  at: '1:17'
  message: "'zap' and its delegate 'zap.out' differ in arguments, defaults or results"
  fix: "'zap' has 'Tensor self' here"

- name: precomputed-upper
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
      precomputed: [int N]
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:17'
  message: "'N' cannot name a precomputed value: it is upper case, a keyword or taken"
  fix: rename it
