# What only custom operators have: more kinds of schema, the fields `outputs` and `autocast`, and the stable ABI.

- name: unknown-type
  kind: ops
  input: |
    - func: lab::zap(Dict(str, Tenser) x) -> ()
  expect: refuse
  at: '1:18'
  message: unknown type 'Tenser'
  fix: did you mean 'Tensor'?

- name: class-without-its-prefix
  kind: ops
  input: |
    - func: lab::zap(held.Box x) -> ()
  expect: refuse
  at: '1:18'
  message: unknown type 'held.Box'
  fix: a class is written __torch__.torch.classes.namespace.Name

- name: dict-with-one-type
  kind: ops
  input: |
    - func: lab::zap(Dict(str) x) -> ()
  expect: refuse
  at: '1:18'
  message: '''Dict'' takes 2 of the types in its parentheses'

- name: dict-key
  kind: ops
  input: |
    - func: lab::zap(Dict(int[], int) x) -> ()
  expect: refuse
  at: '1:18'
  message: a Dict's key cannot be a 'int[]'
  fix: choose from str, int, float, complex, bool, Device, Tensor, Any

- name: named-member
  kind: ops
  input: |
    - func: lab::zap((int a, int b) x) -> ()
  expect: refuse
  at: '1:19'
  message: expected a type here, with no name and no alias annotation

- name: default-that-torch-cannot-read
  kind: ops
  input: |
    - func: lab::zap(Any x=None) -> ()
  expect: refuse
  at: '1:24'
  message: the default None does not suit the type 'Any'
  fix: this type can have no default

- name: default-that-torch-misreads
  kind: ops
  input: |
    - func: lab::zap(complex x=1.5) -> ()
  expect: refuse
  at: '1:28'
  message: the default 1.5 does not suit the type 'complex'
  fix: give a whole imaginary number, such as 1j

- name: autogen-needs-conventions
  kind: ops
  input: |
    - func: lab::zap(Tensor x, Tensor(a!) y) -> Tensor(a!)
      autogen: zap_functional
  expect: refuse
  at: '1:28'
  message: '''autogen'' needs ATen''s conventions, by which the mutable positional argument ''y'' cannot be returned'
  fix: put '*' before it to make it an out argument, or do not return it

- name: structured-needs-conventions
  kind: ops
  input: |
    - func: lab::zap.out(Tensor x, *, Tensor(a!) y, int n) -> Tensor(a!)
      structured: True
  expect: refuse
  at: '1:49'
  message: '''structured'' needs ATen''s conventions, by which ''n'' is not mutable, and cannot follow the out argument
    ''y'''
  fix: put the out arguments last

- name: formulas-need-conventions
  kind: ops
  input: |
    - func: lab::zap(Tensor x, Tensor(a!) y) -> Tensor(a!)
      dispatch: {CPU: k}
  formulas: |
    - name: lab::zap(Tensor x, Tensor(a!) y) -> Tensor(a!)
      x: grad
  expect: refuse
  at: '1:9'
  message: formulas need ATen's conventions, by which the mutable positional argument 'y' cannot be returned
  fix: put '*' before it to make it an out argument, or do not return it

- name: backend-takes-any-schema
  kind: backend
  input: |
    backend: XLA
    cpp_namespace: x
    custom:
      - func: zap_out(Tensor x, Tensor(a!)? y, Any z, int new) -> (Tensor(a!), Tensor)
  expect: accept

- name: outputs-syntax
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: x.new_empty([n, )
      dispatch: {CPU: k}
  expect: refuse
  at: '2:28'
  message: '''outputs'' is no Python expression: closing parenthesis '')'' does not match opening parenthesis ''['''

- name: outputs-count
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: empty_like(x), empty_like(x)
      dispatch: {CPU: k}
  expect: refuse
  at: '2:12'
  message: '''outputs'' has 2 items, for 1 result'
  fix: write one for each, with commas between them

- name: outputs-unknown-name
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: x.new_empty([m])
      dispatch: {CPU: k}
  expect: refuse
  at: '2:25'
  message: '''m'' is neither an input nor a dtype'

- name: outputs-unknown-function
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: empty_lik(x)
      dispatch: {CPU: k}
  expect: refuse
  at: '2:12'
  message: '''outputs'' has no ''empty_lik'''
  fix: did you mean 'empty_like'?

- name: outputs-is-an-argument
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: x
      dispatch: {CPU: k}
  expect: refuse
  at: '2:12'
  message: '''x'' must be a new tensor, from empty_like(x), x.new_empty(shape) or empty(shape)'

- name: outputs-sizes-without-a-list
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: x.new_empty(n, 2)
      dispatch: {CPU: k}
  expect: refuse
  at: '2:12'
  message: '''new_empty'' takes a list of integers'

- name: outputs-true-division
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: x.new_empty([n / 2])
      dispatch: {CPU: k}
  expect: refuse
  at: '2:25'
  message: '''outputs'' has nothing like ''n / 2'''
  fix: for anything else, give the operator a Meta kernel, or call torch.library.register_fake

- name: outputs-float
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: x.new_empty([f])
      dispatch: {CPU: k}
  expect: refuse
  at: '2:25'
  message: '''outputs'' cannot use a ''float'''
  fix: for anything else, give the operator a Meta kernel, or call torch.library.register_fake

- name: outputs-other-keyword
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: empty_like(x, device=b.device)
      dispatch: {CPU: k}
  expect: refuse
  at: '2:33'
  message: '''empty_like'' takes no keyword ''device'' here'

- name: outputs-never-runs
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: __import__('os').system('true')
      dispatch: {CPU: k}
  expect: refuse
  at: '2:12'
  message: '''outputs'' has no ''system'''
  fix: choose from new_empty, size, numel, dim; for anything else, give the operator a Meta kernel, or call torch.library.register_fake

- name: outputs-empty-without-a-device
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: empty([n])
      dispatch: {CPU: k}
  expect: refuse
  at: '2:12'
  message: '''empty'' makes a tensor on the operator''s keyword argument ''device'', and on no other'
  fix: write x.new_empty(shape), for the device of the tensor x

- name: outputs-of-a-list
  kind: ops
  input: |
    - func: lab::zap(Tensor x) -> Tensor[]
      outputs: empty_like(x)
      dispatch: {CPU: k}
  expect: refuse
  at: '2:12'
  message: '''outputs'' describes only single new tensors, and this has a ''Tensor[]'''
  fix: for anything else, give the operator a Meta kernel, or call torch.library.register_fake

- name: outputs-too-deep
  kind: ops
  input: |
    - func: lab::zap(Tensor x, int n, float f, Tensor? b) -> Tensor
      outputs: x.new_empty([n+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1])
      dispatch: {CPU: k}
  expect: refuse
  at: '2:25'
  message: this is nested deeper than the limit of 32

- name: outputs-beside-a-meta-kernel
  kind: ops
  input: |
    - func: lab::zap(Tensor x) -> Tensor
      outputs: empty_like(x)
      dispatch: {Meta: k}
  expect: refuse
  at: '2:3'
  message: '''outputs'' gives the operator a Meta kernel, and it has one already'
  fix: keep one of the two

- name: outputs-of-a-composite
  kind: ops
  input: |
    - func: lab::zap(Tensor x) -> Tensor
      outputs: empty_like(x)
  expect: refuse
  at: '2:3'
  message: '''outputs'' has no effect beside a CompositeImplicitAutograd kernel, which torch.compile traces'
  fix: remove it

- name: autocast-policy
  kind: ops
  input: |
    - func: lab::zap(Tensor x) -> Tensor
      autocast: fp32
  expect: refuse
  at: '2:13'
  message: unknown autocast policy 'fp32'
  fix: choose from lower_precision, float32, promote

- name: autocast-of-a-mutation
  kind: ops
  input: |
    - func: lab::zap(Tensor(a!) x) -> ()
      autocast: promote
  expect: refuse
  at: '2:3'
  message: '''autocast'' would make the operator write to copies'
  fix: put it on a variant that mutates nothing

- name: checks-without-a-mutation
  kind: ops
  input: |
    - func: lab::zap(Tensor x) -> Tensor
      autograd_checks: False
  expect: refuse
  at: '2:3'
  message: '''autograd_checks'' has no effect on an operator that mutates nothing'
  fix: remove it

- name: stable-type
  kind: ops
  input: |
    - func: lab::zap(Tensor x, Scalar by) -> Tensor
  options:
  - --stable-abi
  expect: refuse
  at: '1:28'
  message: the stable ABI cannot express the type 'Scalar'
  fix: it has Tensor, int, SymInt, float, bool, str, ScalarType, Layout, MemoryFormat, Device, Generator, with their
    optionals and lists

- name: stable-field
  kind: ops
  input: |
    - func: lab::zap(Tensor x) -> Tensor
      autogen: zap.out
  options:
  - --stable-abi
  expect: refuse
  at: '2:3'
  message: the stable ABI cannot express 'autogen'
  fix: write each variant's entry and kernel

- name: stable-key
  kind: ops
  input: |
    - func: lab::zap(Tensor x) -> Tensor
      dispatch: {SparseXLA: k}
  options:
  - --stable-abi
  expect: refuse
  at: '2:25'
  message: the stable ABI cannot express the dispatch key 'SparseXLA'
  fix: call torch.library.impl

- name: stable-factory
  kind: ops
  input: |
    - func: lab::zap(Device device) -> Tensor
      dispatch: {CPU: k}
  options:
  - --stable-abi
  expect: refuse
  at: '1:9'
  message: the stable ABI cannot express that a Device argument chooses the kernel
  fix: add a Tensor argument, or have only a CompositeExplicitAutograd kernel

- name: autogen-of-a-name-that-holds-out
  kind: ops
  input: |
    - func: lab::dropout_(Tensor(a!) self) -> Tensor(a!)
      dispatch: {CPU: lab::k}
      autogen: dropout
  expect: accept

- name: autogen-on-a-lone-out-variant
  kind: ops
  input: |
    - func: lab::zap.out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)
      dispatch: {CPU: k}
      autogen: zap
  expect: refuse
  at: '3:12'
  message: no variant can be generated from the out operator 'zap.out' alone
  fix: write the functional variant, or remove 'autogen'

- name: outputs-with-another-device-keyword
  kind: ops
  input: |
    - func: lab::zap(int n, *, Device device_out) -> Tensor
      dispatch: {CPU: k}
      outputs: empty([n])
  expect: refuse
  at: '3:12'
  message: "'empty' makes a tensor on the operator's keyword argument 'device', and on no other"
  fix: write x.new_empty(shape), for the device of the tensor x

- name: fields-name-an-argument-as-the-schema-does
  kind: ops
  input: |
    - func: lab::zap(Tensor new, int default=1) -> Tensor
      dispatch: {CPU: k}
      outputs: empty_like(new)
      cpp_no_default_args: [default]
  expect: accept

- name: atens-assumed-defaults-are-not-a-librarys
  kind: ops
  input: |
    - func: lab::bernoulli.p(Tensor self, float p) -> Tensor
      structured_delegate: bernoulli.out
    - func: lab::bernoulli.out(Tensor self, float p, *, Tensor(a!) out) -> Tensor(a!)
      structured: true
      dispatch: {CPU: k}
  expect: accept

- name: overloads-share-a-kernel-with-two-results
  kind: ops
  input: |
    - func: lab::zap.a(Tensor x, int n) -> Tensor
      dispatch: {CPU: k}
    - func: lab::zap.b(Tensor x, SymInt n) -> int
      dispatch: {CPU: k}
  expect: refuse
  at: '3:9'
  message: "'zap.b' and 'zap.a' would share the kernel at::native::k(const at::Tensor &, int64_t), but return different types"
  fix: name another kernel under 'dispatch'

- name: autogen-with-an-input-called-out
  kind: ops
  input: |
    - func: lab::zap(Tensor self, Tensor out) -> Tensor
      dispatch: {CPU: k}
      autogen: zap.out
  expect: refuse
  at: '1:38'
  message: the generated out variant needs the name 'out' for its result
  fix: rename this argument
