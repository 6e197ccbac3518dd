# Dispatch tables and kernel names.

- name: dispatch-key-type
  rule: Dispatch keys are strings
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {1: zap_cpu}
  expect: refuse
  at: '2:14'
  message: unknown dispatch key '1'
  fix: a key is a string such as CPU, CUDA or CompositeExplicitAutograd

- name: dispatch-value-type
  rule: Kernel names are strings
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {CPU: 1}
  expect: refuse
  at: '2:19'
  message: the kernel '1' is not a C++ identifier
  fix: a kernel's name is a string such as my_kernel or my_namespace::my_kernel

- name: dispatch-key-unknown
  rule: Keys must be DispatchKey names
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {Abacus: zap_k}
  expect: refuse
  at: '2:14'
  message: unknown dispatch key 'Abacus'
  fix: a key is a string such as CPU, CUDA or CompositeExplicitAutograd

- name: dispatch-key-unsupported
  rule: PrivateUse1 may stand in a dispatch table
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {PrivateUse1: zap_k}
  expect: accept

- name: manual-with-dispatch
  rule: manual_kernel_registration excludes dispatch
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      manual_kernel_registration: True
      dispatch: {CPU: zap_cpu}
  expect: refuse
  at: '3:3'
  message: "'dispatch' has no effect beside 'manual_kernel_registration'"
  fix: remove one of the two

- name: kernel-namespace-mix
  rule: Each key may have its own kernel namespace
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {CPU: 'a::zap', CUDA: 'b::zap'}
  expect: accept

- name: two-composites
  rule: At most one Composite key (the NestedTensor one may pair with Implicit or Explicit)
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {CompositeImplicitAutograd: zap, CompositeExplicitAutograd: zap2}
  expect: refuse
  at: '2:73'
  message: an operator has one Composite kernel, but this has both CompositeImplicitAutograd and CompositeExplicitAutograd
  fix: keep one of them

- name: key-twice
  rule: One key may not have two kernels
  torchgen: accepts
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
        CPU, CUDA: zap_a
        CPU: zap_b
  expect: refuse
  at: '4:5'
  message: the dispatch key 'CPU' has two kernels
  fix: keep one of them

- name: same-name-other-key
  rule: One operator name may not be defined twice
  torchgen: accepts
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {CPU: zap_cpu}
    - func: zap(Tensor self, int n) -> Tensor
      dispatch: {CUDA: zap_cuda}
  expect: refuse
  at: '3:9'
  message: the operator 'zap' is defined twice
  fix: give one another overload name

- name: kernel-called-on
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {CPU: on, CUDA: no}
  expect: accept

- name: dispatch-list
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: [CPU]
  expect: refuse
  at: '2:13'
  message: "'dispatch' must be a mapping, but is a list"
  fix: "write 'Key: kernel'"

- name: dispatch-no-comma
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
        CPU CUDA: zap
  expect: refuse
  at: '3:5'
  message: unknown dispatch key 'CPU CUDA'
  fix: put a comma between the keys

- name: kernel-for-two-keys
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
        CPU, CUDA: zap-x
  expect: refuse
  at: '3:16'
  message: the kernel 'zap-x' is not a C++ identifier
  fix: a kernel's name is a string such as my_kernel or my_namespace::my_kernel

- name: dispatch-redundant
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {CompositeImplicitAutograd: zap}
  expect: refuse
  at: '2:3'
  message: a dispatch table with only CompositeImplicitAutograd is unnecessary
  fix: delete the table

- name: symint-kernel
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {CPU: zap_symint}
  expect: refuse
  at: '2:19'
  message: "'_symint' in the kernel 'zap_symint' asks for SymInt arguments, and the schema has none"
  fix: rename the kernel

- name: existing-kernel-without-headers
  kind: ops
  input: |
    - func: lab::zap(Tensor self) -> Tensor
      dispatch:
        CPU: ::old::zap
  expect: refuse
  at: '3:10'
  message: nothing declares this kernel, whose name starts with '::'
  fix: name its header in --headers

- name: existing-kernel-in-aten
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
        CPU: ::old::zap
  expect: refuse
  at: '3:10'
  message: only a library's kernel can start with '::'
  fix: remove that
