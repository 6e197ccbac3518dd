# Names that the generated C++ cannot have. tests/native/test_names.py compiles those that are accepted.

- name: macro-argument
  kind: aten
  input: |
    - func: zap(Tensor self, float NAN) -> Tensor
  expect: refuse
  at: '1:32'
  message: the name 'NAN' is a macro or a keyword in the C++ that includes torch
  fix: rename it

- name: argument-with-our-prefix
  kind: aten
  input: |
    - func: zap(Tensor opforge_result) -> Tensor
  expect: refuse
  at: '1:20'
  message: the name 'opforge_result' is reserved in the generated C++
  fix: rename it

- name: global-as-namespace
  kind: ops
  input: |
    - func: select::zap(Tensor self) -> Tensor
  expect: refuse
  at: '1:9'
  message: a custom operator is named namespace::name, and the namespace 'select' is the name of a function, a variable
    or a type in the C++ that includes torch
  fix: write my_library::zap, or use --aten for ATen's own operators

- name: global-as-backend-namespace
  kind: backend
  input: |
    backend: XLA
    cpp_namespace: time::ops
    supported: [abs]
  expect: refuse
  at: '2:16'
  message: the namespace 'time::ops' is the name of a function, a variable or a type in the C++ that includes torch
  fix: rename it

- name: operator-named-as-a-namespace
  kind: ops
  input: |
    - func: lab::native(Tensor self) -> Tensor
  expect: refuse
  at: '1:9'
  message: "'native' is reserved in the generated C++"
  fix: rename it

- name: operator-named-as-a-helper
  kind: ops
  input: |
    - func: lab::clone_arg_(Tensor(a!) self) -> Tensor(a!)
      autogen: clone_arg
  expect: refuse
  at: '1:9'
  message: "'clone_arg_' is reserved in the generated C++"
  fix: rename it

- name: structured-namesake
  kind: ops
  input: |
    - func: a::gelu(Tensor self) -> Tensor
      structured_delegate: gelu.out
    - func: a::gelu.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: a::gelu_cpu}
  expect: refuse
  at: '1:9'
  message: torch has a structured 'gelu' too, and both would be one struct in at::meta
  fix: give this one another name, or an overload name

- name: names-that-differ-in-case
  kind: ops
  input: |
    - func: lab::zap(Tensor self) -> Tensor
    - func: lab::Zap(Tensor self) -> Tensor
  expect: refuse
  at: '2:9'
  message: "'Zap' and 'zap' would share the file lab/ops/Zap.h, which macOS and Windows do not tell from lab/ops/zap.h"
  fix: rename one

- name: namespaces-that-differ-in-case
  kind: ops
  input: |
    - func: Lab::zap(Tensor self) -> Tensor
    - func: lab::zip(Tensor self) -> Tensor
  expect: refuse
  at: '2:1'
  message: this input and another would share the file Lab/Functions.h, which macOS and Windows do not tell from
    lab/Functions.h
  fix: rename one
