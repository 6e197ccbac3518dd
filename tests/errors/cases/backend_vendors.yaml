# The options beyond gen_backend_stubs' that vendors' generators have.

- name: reuse-without-kernel
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [{selu: {reuse: true}}]
  expect: refuse
  at: '3:21'
  message: torch has no CPU kernel for 'selu' that could serve PrivateUse1
  fix: it has kernels for CompositeImplicitAutograd

- name: reuse-of-unknown-key
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [{view: {reuse: CUP}}]
  expect: refuse
  at: '3:28'
  message: '''reuse'' must be a boolean or a dispatch key, but is ''CUP'''
  fix: did you mean 'CPU'?

- name: reuse-and-structured
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [{mm.out: {reuse: true, structured: true}}]
  expect: refuse
  at: '3:23'
  message: '''reuse'' takes torch''s kernel, and the other options describe one of your own'
  fix: keep one of the two

- name: reuse-and-dispatch
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [{view: {reuse: true, dispatch: {PrivateUse1: f}}}]
  expect: refuse
  at: '3:21'
  message: '''reuse'' gives ''view'' its PrivateUse1 kernel, and ''dispatch'' does too'
  fix: keep one of the two

- name: reuse-shared-unknown
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    reuse_shared: [sparce]
  expect: refuse
  at: '3:16'
  message: unknown layout 'sparce'
  fix: did you mean 'sparse'?

- name: torch-meta-unstructured
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [{abs.out: {torch_meta: true}}]
  expect: refuse
  at: '3:24'
  message: '''abs.out'' cannot have a structured kernel: it is not structured in torch, so there is no meta function'
  fix: remove this

- name: torch-meta-and-structured
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [{mm.out: {torch_meta: true, structured: true}}]
  expect: refuse
  at: '3:23'
  message: '''torch_meta'' is for a plain out kernel, and this one is structured'
  fix: keep one of the two

- name: also-autograd-structured
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [{mm.out: {also_autograd: true, structured: true}}]
  expect: refuse
  at: '3:23'
  message: '''also_autograd'' needs a plain kernel of your own, and a backend that has an autograd key'
  fix: remove it

- name: tocpu-unknown
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    tocpu: [no_such_op]
  expect: refuse
  at: '4:9'
  message: unknown operator 'no_such_op'
  fix: it is not in this release of torch

- name: supported-and-unsupported
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    unsupported: [neg]
  expect: refuse
  at: '4:15'
  message: '''neg'' is listed in both ''supported'' and ''unsupported'''
  fix: keep it in one of the two

- name: sparse-twice
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [{neg: {dispatch: {SparsePrivateUse1: f}}}]
    sparse: [neg]
  expect: refuse
  at: '4:10'
  message: '''neg'' has two kernels for SparsePrivateUse1'
  fix: keep one of the two

- name: external-without-namespace
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    external:
    - func: nms(Tensor boxes) -> Tensor
  expect: refuse
  at: '4:9'
  message: an external operator is named with the namespace of its library
  fix: write its_library::nms

- name: external-with-tags
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    external:
    - func: vision::nms(Tensor boxes) -> Tensor
      tags: core
  expect: refuse
  at: '5:3'
  message: unknown field 'tags'
  fix: the fields are acl_op, bscpp_op, device_check, device_guard, dispatch, exposed, func, impl_ns, internal_format_opapi,
    kernel_namespace, op_api, tocpu, unsupported, use_const_ref_for_mutable_tensors, wrap_impl

- name: kernel-among-the-api
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    kernel_namespace: privateuse1
    custom:
    - func: f(Tensor x) -> Tensor
  expect: refuse
  at: '5:9'
  message: the functions that call 'f' are in 'privateuse1', so its kernel cannot be
  fix: use a namespace such as privateuse1::kernels

- name: kernel-namespace-not-cpp
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [{neg: {kernel_namespace: a-b}}]
  expect: refuse
  at: '3:38'
  message: '''kernel_namespace'' must be C++ identifiers joined by ''::'', but is ''a-b'''

- name: existing-without-headers
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported:
    - func: neg
      dispatch:
        PrivateUse1: ::mine::neg
  expect: refuse
  at: '6:18'
  message: nothing declares this kernel, whose name starts with '::'
  fix: name its header in --headers

- name: nothing-to-derive
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg.out]
    derive_variants: false
    use_out_as_primary: true
  expect: refuse
  at: '5:1'
  message: '''use_out_as_primary'' has no effect, because no variant is derived'
  fix: 'remove it, or write ''derive_variants: true'''

- name: shim-without-c-form
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    shims: [unbind.int]
  expect: refuse
  at: '4:9'
  message: '''unbind.int'' cannot have a shim: the type Tensor[] has no form in C'
  fix: remove it from 'shims'

- name: shim-and-none
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [neg]
    shims: [abs]
    without_shims: [abs]
  expect: refuse
  at: '5:17'
  message: '''abs'' is listed in both ''shims'' and ''without_shims'''
  fix: keep it in one of the two

- name: delegate-unknown
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    custom:
    - func: f(Tensor x) -> Tensor
      structured_delegate: f.out
  expect: refuse
  at: '5:3'
  message: the delegate 'f.out' does not exist among this operator's variants
  fix: 'add it, with ''structured: True'''

- name: formulas-for-external
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    external:
    - func: vision::nms(Tensor boxes) -> Tensor
  formulas: |
    - name: vision::nms(Tensor boxes) -> Tensor
      boxes: grad
  expect: refuse
  at: '1:9'
  message: '''nms'' belongs to another library, which gives it its gradient'
  fix: remove this

- name: layout-without-key
  kind: backend
  input: |
    backend: MAIA
    cpp_namespace: toy
    sparse: [neg]
  expect: refuse
  at: '3:1'
  message: '''sparse'' needs the dispatch key ''SparseMAIA'', and torch has no such key'
  fix: list these operators under 'supported' or 'custom'
