# The top-level fields of a backend's file.

- name: not-map
  rule: The top level must be a mapping
  torchgen: refuses
  kind: backend
  input: |
    - neg
  expect: refuse
  at: '1:1'
  message: the top level of a backend's file must be a mapping, but is a list
  fix: write 'backend:', 'cpp_namespace:' and 'supported:'

- name: no-backend
  rule: backend is required
  torchgen: refuses
  kind: backend
  input: |
    cpp_namespace: toy
    supported: [neg]
  expect: refuse
  at: '1:1'
  message: the required field 'backend' is missing
  fix: "write 'backend: PrivateUse1'"

- name: no-namespace
  rule: cpp_namespace is required and not blank
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    supported: [neg]
  expect: refuse
  at: '1:1'
  message: the required field 'cpp_namespace' is missing
  fix: "write 'cpp_namespace: my_device'"

- name: no-autograd-key
  rule: autograd needs an Autograd<backend> key
  torchgen: refuses
  kind: backend
  input: |
    backend: Metal
    cpp_namespace: toy
    supported: [neg]
    autograd: [cos]
  expect: refuse
  at: '4:1'
  message: "'autograd' needs the dispatch key 'AutogradMetal', and torch has no such autograd key"
  fix: list these operators under 'supported' or 'custom'

- name: unknown-field
  rule: Unknown fields are refused
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    colour: red
  expect: refuse
  at: '4:1'
  message: unknown field 'colour'
  fix: >-
    the fields are acl_op, autograd, autograd_checks, backend, bscpp_op, class_name, composites_on_autograd,
    cpp_namespace, custom, custom_autograd, custom_namespace, default_arguments, derive_variants, device_guard,
    device_name, exposed, external, extra_headers, extra_keys, formula_namespaces, full_codegen, has_fake_kernels,
    impl_ns, internal_format_opapi, ir_gen, kernel_namespace, nested, non_native, op_api, quantized, reuse_shared, shims,
    sparse, sparse_csr, supported, symint, tocpu, unsupported, use_out_as_primary, without_shims, wrap_impl

- name: extra-headers
  rule: extra_headers is a valid key
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    extra_headers: '#include <toy.h>'
  expect: accept

- name: supported-type
  rule: supported is a list or blank
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: neg
  expect: refuse
  at: '3:12'
  message: "'supported' must be a list, but is 'neg'"
  fix: write [a, b], or one '- ' a line

- name: symint-type
  rule: symint is a list or blank
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    symint: neg
  expect: refuse
  at: '4:9'
  message: "'symint' must be a list, but is 'neg'"
  fix: write [a, b], or one '- ' a line

- name: autograd-type
  rule: autograd is a list
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    autograd: cos
  expect: refuse
  at: '4:11'
  message: "'autograd' must be a list, but is 'cos'"
  fix: write [a, b], or one '- ' a line

- name: full-codegen-blank
  rule: A blank full_codegen section is an empty list
  torchgen: refuses
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    full_codegen:
  expect: accept

- name: no-ops
  rule: 'No ops: nothing is written, backend name unchecked'
  torchgen: accepts
  kind: backend
  input: |
    backend: Abacus
    cpp_namespace: toy
    supported:
  expect: accept

- name: autograd-only
  rule: A backend may have only autograd ops
  torchgen: accepts
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    autograd: [cos]
  expect: accept

- name: backend-with-sorted-keys
  kind: backend
  input: |
    custom:
    - func: a(Tensor x) -> Tensor
    - func: b(Tensr x) -> Tensor
    backend: PrivateUse1
    cpp_namespace: toy
  expect: refuse
  at: '3:11'
  message: unknown type 'Tensr'
  fix: did you mean 'Tensor'?

- name: backend-blank
  kind: backend
  input: |
    backend:
    cpp_namespace: toy
    supported: [neg]
  expect: refuse
  at: '1:1'
  message: "'backend' is blank, and must have a value"
  fix: "write 'backend: PrivateUse1'"

- name: namespace-blank
  kind: backend
  input: |
    backend: XLA
    cpp_namespace: ' '
    supported: [neg]
  expect: refuse
  at: '2:1'
  message: "'cpp_namespace' is blank, and must have a value"
  fix: "write 'cpp_namespace: my_device'"

- name: backend-misspelt
  kind: backend
  input: |
    backend: XAL
    cpp_namespace: toy
    autograd: [neg]
  expect: refuse
  at: '1:10'
  message: "unknown backend 'XAL': it must be a dispatch key"
  fix: did you mean 'XLA'?

- name: backend-built-in
  kind: backend
  input: |
    backend: CPU
    cpp_namespace: toy
    supported: [neg]
  expect: refuse
  at: '1:10'
  message: the backend 'CPU' is built into torch, which has its own kernels for that key
  fix: a new device uses 'PrivateUse1'

- name: backend-field-misspelt
  kind: backend
  input: |
    backnd: XLA
    cpp_namespace: toy
    supported: [neg]
  expect: refuse
  at: '1:1'
  message: unknown field 'backnd'
  fix: did you mean 'backend'?

- name: namespace-keyword
  kind: backend
  input: |
    backend: XLA
    cpp_namespace: a::int
    supported: [neg]
  expect: refuse
  at: '2:16'
  message: "'cpp_namespace' must be C++ identifiers joined by '::', but is 'a::int'"

- name: empty-file
  kind: backend
  input: ''
  expect: refuse
  at: '1:1'
  message: the top level of a backend's file must be a mapping, but is nothing
  fix: write 'backend:', 'cpp_namespace:' and 'supported:'

- name: list-not-closed
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg
  expect: refuse
  at: '3:15'
  message: "invalid YAML: did not find expected ',' or ']' while parsing a flow sequence"

- name: class-name-with-space
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    class_name: a b
  expect: refuse
  at: '3:13'
  message: "'class_name' must be a C++ identifier, but is 'a b'"

- name: device-guard-type
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    device_guard: frue
  expect: refuse
  at: '3:15'
  message: "'device_guard' must be a boolean, but is 'frue'"
  fix: write True or False, unquoted

- name: use-out-as-primary-type
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    use_out_as_primary: 1
  expect: refuse
  at: '3:21'
  message: "'use_out_as_primary' must be a boolean, but is '1'"
  fix: write True or False, unquoted

- name: extra-headers-code
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    extra_headers: int x = 1;
  expect: refuse
  at: '3:16'
  message: "'extra_headers' holds 'int x = 1;', which is neither a header nor an #include line"
  fix: write '#include <my_device.h>', in quotes

- name: field-repeated
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    supported: [abs]
  expect: refuse
  at: '4:1'
  message: the field 'supported' is repeated
  fix: keep one of the two
