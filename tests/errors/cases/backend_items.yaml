# The operators that a backend lists, and their options.

- name: item-type
  rule: An item is an operator name, or a mapping that gives one
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [7]
  expect: refuse
  at: '3:13'
  message: each item of 'supported' must be an operator's name, or a mapping that gives one, but this is '7'
  fix: "write '- add.Tensor', or '- func: add.Tensor' with its options below"

- name: unknown-op
  rule: Ops must exist
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [zap]
  expect: refuse
  at: '3:13'
  message: unknown operator 'zap'
  fix: it is not in this release of torch

- name: missing-overload
  rule: The overload name is part of the op name
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [atan2.Tensor]
  expect: refuse
  at: '3:13'
  message: unknown operator 'atan2.Tensor'
  fix: did you mean 'atan2'?

- name: namespaced-op
  rule: An operator may be written with 'aten::'
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: ['aten::neg']
  expect: accept

- name: cpp-name
  rule: C++ names such as neg_out are refused
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg_out]
  expect: refuse
  at: '3:13'
  message: unknown operator 'neg_out'
  fix: did you mean 'neg.out'? A list takes operators' names, not those of C++ functions

- name: split-group
  rule: The variants of one op are not split between supported and autograd
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    autograd: [neg_]
  expect: refuse
  at: '4:12'
  message: "'neg_' and 'neg' are variants of one operator, and cannot be split between 'supported' and 'autograd'"
  fix: move them into one list

- name: symint-no-symint
  rule: symint lists only ops with a SymInt
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    symint: [neg]
  expect: refuse
  at: '4:10'
  message: "'neg' is under 'symint', but has no SymInt argument"
  fix: remove it from 'symint'

- name: foreach-wrapper
  rule: Listing only a functional _foreach operator is valid
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [_foreach_neg]
  expect: accept

- name: impl-missing
  rule: With --impl-path every kernel is defined there
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
  impl: |
    // nothing yet
  expect: refuse
  at: '3:13'
  message: the kernel 'PrivateUse1NativeFunctions::neg' for 'neg' is missing from impl.cpp
  fix: define at::Tensor PrivateUse1NativeFunctions::neg(const at::Tensor & self)

- name: op-twice
  rule: An op listed twice
  torchgen: accepts
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg, neg]
  expect: accept

- name: supported-and-autograd
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    autograd: [neg]
  expect: refuse
  at: '4:12'
  message: "'neg' is listed in both 'supported' and 'autograd'"
  fix: keep it in one of the two

- name: variants-in-two-lists
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    full_codegen: [neg]
    autograd: [neg.out]
  expect: refuse
  at: '4:12'
  message: "'neg.out' and 'neg' are variants of one operator, and cannot be split between 'supported' and 'autograd'"
  fix: move them into one list

- name: overload-left-out
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [add]
  expect: refuse
  at: '3:13'
  message: unknown operator 'add'
  fix: did you mean 'add.Tensor' or 'add.Scalar'?

- name: overload-misspelt
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [add.Tensr]
  expect: refuse
  at: '3:13'
  message: unknown operator 'add.Tensr'
  fix: did you mean 'add.Tensor'?

- name: operator-misspelt
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [sigmiod]
  expect: refuse
  at: '3:13'
  message: unknown operator 'sigmiod'
  fix: did you mean 'sigmoid'?

- name: wrong-namespace
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: ['toy::neg']
  expect: refuse
  at: '3:13'
  message: unknown operator 'toy::neg'
  fix: did you mean 'aten::neg'?

- name: symint-misspelt
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    symint: [veiw]
  expect: refuse
  at: '4:10'
  message: unknown operator 'veiw'
  fix: did you mean 'view'?

- name: item-is-a-list
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [[neg]]
  expect: refuse
  at: '3:13'
  message: each item of 'supported' must be an operator's name, or a mapping that gives one, but this is a list
  fix: "write '- add.Tensor', or '- func: add.Tensor' with its options below"

- name: func-misspelt
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - fnuc: neg
  expect: refuse
  at: '4:3'
  message: each item of 'supported' must be an operator's name, or a mapping that gives one, but this is a mapping without one
  fix: did you mean 'func'?

- name: item-is-a-schema
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - neg(Tensor self) -> Tensor
  expect: refuse
  at: '4:3'
  message: an item of 'supported' is an operator's name, without its schema
  fix: write 'neg', or move a new operator to 'custom'

- name: option-misspelt
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - neg: {device_gaurd: true}
  expect: refuse
  at: '4:9'
  message: unknown field 'device_gaurd'
  fix: did you mean 'device_guard'?

- name: device-guard-type
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - neg: {device_guard: 'no'}
  expect: refuse
  at: '4:23'
  message: "'device_guard' must be a boolean, but is 'no'"
  fix: write True or False, unquoted

- name: device-check-misspelt
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - neg: {device_check: NoChek}
  expect: refuse
  at: '4:23'
  message: unknown device_check 'NoChek'
  fix: did you mean 'NoCheck'?

- name: key-misspelt
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - neg: {dispatch: {PrivatUse1: f}}
  expect: refuse
  at: '4:20'
  message: unknown dispatch key 'PrivatUse1'
  fix: did you mean 'PrivateUse1'?

- name: kernel-not-identifier
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - neg: {dispatch: {PrivateUse1: f(x)}}
  expect: refuse
  at: '4:33'
  message: the kernel 'f(x)' is not a C++ identifier
  fix: "write my_kernel, or my_namespace::my_kernel for a free function"

- name: kernel-with-symint
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - neg: {dispatch: {PrivateUse1: f_symint}}
  expect: refuse
  at: '4:33'
  message: "'_symint' in the kernel 'f_symint' asks for SymInt arguments, and 'neg' has none"
  fix: rename the kernel

- name: listed-twice-with-other-options
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - neg: {device_guard: true}
    - neg: {device_guard: false}
  expect: refuse
  at: '5:3'
  message: "'neg' is listed twice, with different options"
  fix: give its options in one place

- name: structured-not-in-torch
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - abs.out: {structured: true}
  expect: refuse
  at: '4:13'
  message: "'abs.out' cannot have a structured kernel: it is not structured in torch, so there is no meta function"
  fix: "add 'define_meta: true', and write one"

- name: structured-without-out
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - view: {structured: true}
  expect: refuse
  at: '4:10'
  message: "'view' cannot have a structured kernel: it lacks a functional or an out variant"
  fix: write a plain kernel

- name: structured-under-autograd
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    autograd:
    - neg.out: {structured: true}
  expect: refuse
  at: '4:13'
  message: "'neg.out' cannot have a structured kernel: it is under 'autograd'"
  fix: move it to 'supported'

- name: meta-without-structured
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - neg.out: {structured: false, define_meta: true}
  expect: refuse
  at: '4:13'
  message: only a structured kernel has a meta function to define
  fix: "write 'structured: true'"

- name: structured-class-clash
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - eq.Scalar_out: {structured: true}
    - eq.Tensor_out: {structured: true}
  expect: refuse
  at: '5:3'
  message: "'eq.Tensor_out' and 'eq.Scalar_out' would both use 'structured_eq_out'"
  fix: "name this one: 'dispatch: {PrivateUse1: eq_Tensor_out}'"

- name: kernel-called-as-a-macro
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - neg: {dispatch: {PrivateUse1: offsetof}}
  expect: refuse
  at: '4:33'
  message: the name 'offsetof' is a macro or a keyword in the C++ that includes torch
  fix: rename it

- name: families-share-a-kernel-with-two-results
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - neg
    - _local_scalar_dense: {dispatch: {PrivateUse1: neg}}
  expect: refuse
  at: '5:49'
  message: "'_local_scalar_dense' and 'neg' would share the kernel toy::PrivateUse1NativeFunctions::neg(const at::Tensor &), but return different types"
  fix: name another kernel under 'dispatch'
