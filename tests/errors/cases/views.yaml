# View operators, and their copying and in-place variants.

- name: view-no-copy
  rule: A non-implicit view needs a *_copy op
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor(a) self) -> Tensor(a)
      dispatch: {CompositeExplicitAutograd: zap}
  expect: refuse
  at: '1:9'
  message: the view 'zap' needs a _copy twin
  fix: "add 'zap_copy' with the same arguments, no alias annotations and 'tags: view_copy'"

- name: view-copy-untagged
  rule: The *_copy op is tagged view_copy
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor(a) self) -> Tensor(a)
      dispatch: {CompositeExplicitAutograd: zap}
    - func: zap_copy(Tensor self) -> Tensor
  expect: refuse
  at: '3:9'
  message: "'zap_copy' is the copying twin of the view 'zap'"
  fix: "add 'tags: view_copy'"

- name: view-copy-name
  rule: A non-aliasing twin of a view is named *_copy or *_scatter
  torchgen: refuses
  kind: aten
  input: |
    - func: zap_copy(Tensor(a) self) -> Tensor(a)
    - func: zap(Tensor self) -> Tensor
      tags: view_copy
  expect: refuse
  at: '2:9'
  message: "'zap' is the non-aliasing twin of the view 'zap_copy', and its name must end in '_copy' or '_scatter'"

- name: view-inplace-signature
  rule: A view and its in-place twin have one signature
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor(a) self) -> Tensor(a)
    - func: zap_copy_(Tensor(a!) self) -> Tensor(a!)
      tags: inplace_view
    - func: zap_copy(Tensor self) -> Tensor
      tags: view_copy
  expect: refuse
  at: '2:9'
  message: the in-place twin of the view 'zap' must have its name and signature
  fix: call it 'zap_'

- name: inplace-view-name
  rule: inplace_view ops end in an underscore
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      tags: inplace_view
  expect: refuse
  at: '2:3'
  message: the name of an operator tagged 'inplace_view' ends in an underscore

- name: inplace-view-alone
  rule: inplace_view ops need an out-of-place op of that name
  torchgen: refuses
  kind: aten
  input: |
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      tags: inplace_view
  expect: refuse
  at: '2:3'
  message: "'zap_' is tagged 'inplace_view', and needs an out-of-place view 'zap'"

- name: inplace-view-untagged
  rule: An aliasing in-place op needs the inplace_view tag
  torchgen: refuses
  kind: aten
  input: |
    - func: zap_(Tensor(a!) self, Tensor(b -> *) x) -> Tensor(a!)
  expect: refuse
  at: '1:9'
  message: "'zap_' is in-place and aliases its input"
  fix: "add 'tags: inplace_view'"

- name: view-nested-mismatch
  rule: If a view has a CompositeImplicitAutogradNestedTensor kernel, so has its in-place twin
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor(a) self) -> Tensor(a)
      dispatch: {CompositeImplicitAutograd: zap, CompositeImplicitAutogradNestedTensor: zap_nt}
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      tags: inplace_view
  expect: refuse
  at: '3:9'
  message: the view 'zap' has a CompositeImplicitAutogradNestedTensor kernel, so its in-place twin needs one too

- name: view-first-arg
  rule: A non-implicit view's first argument is a Tensor
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(int n, Tensor(a) x) -> Tensor(a)
      dispatch: {CompositeExplicitAutograd: zap}
    - func: zap_copy(int n, Tensor x) -> Tensor
      tags: view_copy
  expect: refuse
  at: '1:13'
  message: a view's first argument must be a Tensor, and the only one with an alias annotation

- name: return-aliases-two
  rule: A return aliases at most one input
  torchgen: refuses
  kind: aten
  input: |
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      dispatch: {CPU: zap_cpu}
    - func: zap(Tensor self) -> Tensor
      dispatch: {CPU: zap_cpu}
    - func: zap.out(Tensor(a!) self, *, Tensor(a!) out) -> Tensor(a!)
      dispatch: {CPU: zap_out_cpu}
  expect: refuse
  at: '5:56'
  message: this return aliases both 'self' and 'out'

- name: argument-called-base
  kind: aten
  input: |
    - func: zap(Tensor(a) self, Tensor base) -> Tensor(a)
      dispatch: {CPU: zap}
    - func: zap_copy(Tensor self, Tensor base) -> Tensor
      dispatch: {CompositeExplicitAutogradNonFunctional: zap_copy}
      tags: view_copy
  expect: refuse
  at: '1:36'
  message: the code that replays a view has its own 'base'
  fix: rename it
