# How an operator's variants agree, autogen, and names that clash.

- name: duplicate-op
  rule: An op name appears once per dispatch key
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
    - func: zap(Tensor self, int n) -> Tensor
  expect: refuse
  at: '2:9'
  message: the operator 'zap' is defined twice
  fix: give one another overload name

- name: same-signature
  rule: Two overloads of one kind may not share a signature
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
    - func: zap.again(Tensor self) -> Tensor
  expect: refuse
  at: '2:9'
  message: "'zap.again' and 'zap' are both functional, with the same signature"
  fix: remove one, or change its arguments

- name: out-alone
  rule: A non-implicit out op needs a sibling (two built-in names exempt)
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      dispatch: {CPU: zap_out_cpu}
  expect: refuse
  at: '1:9'
  message: the out operator 'zap.out' has no other variant
  fix: add a functional variant with the same arguments and defaults

- name: no-tensor-return
  rule: An operator need not return a tensor
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> int
      dispatch: {CPU: zap_cpu}
  expect: accept

- name: no-functional
  rule: Implicit in-place and out variants need a functional one
  torchgen: refuses
  kind: aten
  input: |
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  expect: refuse
  at: '2:9'
  message: "'zap_' and 'zap.out' need a functional variant"
  fix: add 'zap'

- name: autogen-wrong-name
  rule: autogen must list exactly the generated names
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {CPU: zap_cpu}
      autogen: zap.my_out
  expect: refuse
  at: '3:12'
  message: "'autogen' names 'zap.my_out', which is not what would be generated"
  fix: "write 'autogen: zap.out'"

- name: group-namespace-inplace
  rule: Functional and in-place variants share a namespace
  torchgen: refuses
  kind: aten
  input: |
    - func: a::zap(Tensor self) -> Tensor
    - func: a::zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    - func: b::zap_(Tensor(a!) self) -> Tensor(a!)
  expect: refuse
  at: '3:9'
  message: "'zap_' is a variant of 'zap', and must share its namespace"

- name: mutable-sibling-name
  rule: The functional sibling of a mutable op is named *_functional
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, Tensor(b!) acc) -> Tensor
    - func: zap.out(Tensor self, Tensor(b!) acc, *, Tensor(a!) out) -> Tensor(a!)
    - func: zap.pure(Tensor self, Tensor acc) -> (Tensor, Tensor)
  expect: refuse
  at: '3:9'
  message: the functional variant of the mutable 'zap' must be named *_functional
  fix: call it 'zap_functional'

- name: autogen-mutable-return
  rule: No out variant is generated for a mutable op that returns self
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor(a!) self, Tensor(b!) acc) -> Tensor(a!)
      dispatch: {CPU: zap_cpu}
      autogen: zap.out
  expect: refuse
  at: '3:12'
  message: "no out variant can be generated for 'zap': it must return only new tensors"
  fix: write the out variant by hand, or remove 'autogen'

- name: flattened-name-clash
  rule: zap.x and zap_x would be one C++ name
  torchgen: accepts
  kind: aten
  input: |
    - func: zap.x(Tensor self) -> Tensor
    - func: zap_x(Tensor self) -> Tensor
  expect: refuse
  at: '2:9'
  message: "'zap_x' and 'zap.x' would have one C++ name, at::_ops::zap_x"
  fix: rename one

- name: header-clash
  rule: zap and zap_native would share ops/zap_native.h
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
    - func: zap_native(Tensor self) -> Tensor
  expect: refuse
  at: '2:9'
  message: "'zap_native' and 'zap' would share the file ATen/ops/zap_native.h"
  fix: rename one

- name: autogen-ignored
  rule: autogen on an implicit op (nothing is generated)
  torchgen: accepts
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      autogen: zap.out
  expect: accept

- name: argument-misspelt-unstructured
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
    - func: zap.out(Tensor slef, *, Tensor(a!) out) -> Tensor(a!)
      dispatch: {CPU: zap_out}
  expect: refuse
  at: '2:17'
  message: the out operator 'zap.out' has no other variant with the same arguments
  fix: "'zap' has 'Tensor self' here"

- name: autogen-exists
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      autogen: zap.out
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  expect: refuse
  at: '2:12'
  message: "'autogen' names 'zap.out', which is not what would be generated"
  fix: remove it

- name: autogen-needed
  kind: aten
  input: |
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      dispatch: {CPU: zap_}
  expect: refuse
  at: '1:9'
  message: "'zap_' mutates an argument, so functionalization needs its functional and out variants"
  fix: "add 'autogen: zap, zap.out'"

- name: autogen-incomplete
  kind: aten
  input: |
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      dispatch: {CPU: zap_}
      autogen: zap.out
  expect: refuse
  at: '3:3'
  message: "'autogen' must list every variant that is generated for 'zap_'"
  fix: "write 'autogen: zap, zap.out'"

- name: one-cpp-function
  kind: aten
  input: |
    - func: zap.a(Tensor x) -> Tensor
    - func: zap.b(Tensor y) -> Tensor
  expect: refuse
  at: '2:9'
  message: "'zap.b' and 'zap.a' would be one C++ function, zap(const at::Tensor &)"
  fix: rename one, or change a type
