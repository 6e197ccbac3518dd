# A backend's custom operators.

- name: unknown-type
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    custom:
    - func: f(Tensr self) -> Tensor
    supported: [f]
  expect: refuse
  at: '4:11'
  message: unknown type 'Tensr'
  fix: did you mean 'Tensor'?

- name: aten-namespace
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    custom:
    - func: aten::f(Tensor self) -> Tensor
  expect: refuse
  at: '4:9'
  message: a custom operator cannot be in the namespace 'aten'
  fix: list torch's operators by name under 'supported', and give a new one another namespace

- name: defined-twice
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    custom:
    - func: f(Tensor a) -> Tensor
    - func: f(int a) -> int
  expect: refuse
  at: '5:9'
  message: the custom operator 'f' is defined twice
  fix: give one another overload name

- name: one-cpp-name
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    custom:
    - func: f.a(Tensor a) -> Tensor
    - func: f_a(int a) -> int
  expect: refuse
  at: '5:9'
  message: "'f_a' and 'f.a' would have one C++ name, privateuse1::_ops::f_a"
  fix: rename one

- name: one-cpp-signature
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    custom:
    - func: f.a(Tensor a) -> Tensor
    - func: f.b(Tensor b) -> int
  expect: refuse
  at: '5:9'
  message: "'f.b' and 'f.a' would have kernels that C++ cannot tell apart"
  fix: "name this one: 'dispatch: {PrivateUse1: f_b}'"

- name: structured-field
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    custom:
    - func: f(Tensor a) -> Tensor
      structured: true
  expect: refuse
  at: '5:3'
  message: "'structured' goes on the out variant"
  fix: did you mean 'structured_delegate'?
