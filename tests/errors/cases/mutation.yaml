# Alias annotations, and what in-place and out operators take and return.

- name: long-alias
  rule: An alias name may be longer than a letter
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor(ab) self) -> Tensor
  expect: accept

- name: written-alias-set
  rule: A written alias set has one member
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor(a|b!) self) -> ()
  expect: refuse
  at: '1:20'
  message: an alias set that is written to must have one member

- name: alias-suffix-return
  rule: An annotated return is Tensor, Tensor? or Tensor[]
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor(a) self) -> Tensor(a)[2]
  expect: refuse
  at: '1:32'
  message: an alias annotation suits only Tensor, Tensor? and Tensor[], not 'Tensor[2]'

- name: plain-after-out
  rule: Nothing immutable follows an out argument
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out, int n) -> Tensor(a!)
  expect: refuse
  at: '1:49'
  message: "'n' is not mutable, and cannot follow the out argument 'out'"
  fix: put the out arguments last

- name: mutable-before-self
  rule: No mutable argument before self
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor(a!) x, Tensor self) -> ()
  expect: refuse
  at: '1:13'
  message: the mutable argument 'x' cannot stand before 'self'

- name: out-return-mismatch
  rule: Out argument i and return i carry the same annotation
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor
  expect: refuse
  at: '1:52'
  message: the returns must match the out arguments, in order and with the same alias annotations
  fix: write -> Tensor(a!)

- name: mutable-positional-returned
  rule: A mutable positional other than self is not returned
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, Tensor(a!) acc) -> Tensor(a!)
  expect: refuse
  at: '1:26'
  message: the mutable positional argument 'acc' cannot be returned
  fix: put '*' before it to make it an out argument, or do not return it

- name: dangling-mutable-return
  rule: A mutable return aliases self or an out argument
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor(a!)
  expect: refuse
  at: '1:29'
  message: a mutable return must alias 'self' or an out argument

- name: inplace-const-self
  rule: An in-place op has a mutable self
  torchgen: refuses
  kind: aten
  input: |
    - func: zap_(Tensor self) -> Tensor
  expect: refuse
  at: '1:14'
  message: an in-place operator needs a mutable 'self'
  fix: write Tensor(a!) self

- name: inplace-no-return
  rule: An in-place op on a Tensor returns self
  torchgen: refuses
  kind: aten
  input: |
    - func: zap_(Tensor(a!) self) -> ()
  expect: refuse
  at: '1:9'
  message: an in-place operator must return 'self'
  fix: write Tensor(a!) self and -> Tensor(a!)

- name: inplace-list-returns
  rule: An in-place op on a list returns nothing
  torchgen: refuses
  kind: aten
  input: |
    - func: zap_(Tensor(a!)[] self) -> Tensor
  expect: refuse
  at: '1:36'
  message: an in-place operator on a list returns nothing
  fix: write -> ()

- name: functional-overload
  rule: An overload name containing 'functional' must be functional
  torchgen: refuses
  kind: aten
  input: |
    - func: zap_.functional(Tensor(a!) self) -> Tensor(a!)
  expect: refuse
  at: '1:9'
  message: an overload with 'functional' in its name must not mutate its arguments
  fix: rename it

- name: inplace-and-out
  rule: An op cannot be both in-place and out
  torchgen: refuses
  kind: aten
  input: |
    - func: zap_.out(Tensor(a!) self, *, Tensor(a!) out) -> Tensor(a!)
  expect: refuse
  at: '1:38'
  message: an operator cannot be both in-place and have out arguments

- name: mutable-list-return
  rule: A mutable tensor list is not returned
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor(a!)[] self) -> Tensor(a!)[]
  expect: refuse
  at: '1:35'
  message: a mutable 'Tensor[]' cannot be returned
  fix: 'return nothing: -> ()'

- name: alias-on-int
  kind: aten
  input: |
    - func: zap(int(a) n) -> Tensor
  expect: refuse
  at: '1:13'
  message: an alias annotation suits only Tensor, Tensor? and Tensor[], not 'int'

- name: two-sided-alias
  kind: aten
  input: |
    - func: zap(Tensor(a|b -> c|d) self) -> Tensor
  expect: refuse
  at: '1:20'
  message: only one side of '->' may name several alias sets

- name: mixed-returns
  kind: aten
  input: |
    - func: zap(Tensor(a!) self) -> (Tensor(a!), Tensor)
  expect: refuse
  at: '1:34'
  message: either all returns are mutable or none is

- name: list-out-returns
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!)[] out) -> Tensor
  expect: refuse
  at: '1:54'
  message: an operator whose out arguments are not all Tensor returns nothing
  fix: write -> ()

- name: const-ref-out
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      use_const_ref_for_mutable_tensors: True
  expect: refuse
  at: '3:3'
  message: "'use_const_ref_for_mutable_tensors' does not suit an operator with out arguments"
  fix: remove it

- name: custom-names-bind-nothing
  kind: ops
  input: |
    - func: lab::a_(Tensor self) -> Tensor
    - func: lab::b_(Tensor(a!) x) -> Tensor(a!)
    - func: lab::c_(Tensor(a!) self) -> ()
    - func: lab::d_out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)
    - func: lab::e.out(Tensor x, *, Tensor(a!) out) -> ()
  expect: accept

- name: structured-without-result
  kind: ops
  input: |
    - func: lab::zap.out(Tensor self, *, Tensor(a!) out) -> ()
      structured: True
      dispatch: {CPU: zap_cpu}
  expect: refuse
  at: '1:9'
  message: a structured operator must return the tensors that it writes to
  fix: write -> Tensor(a!), with the argument's alias set
