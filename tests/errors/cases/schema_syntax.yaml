# How a schema is spelt: names, types and punctuation.

- name: tight-comma
  rule: Spacing after a comma is free
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self,Tensor other) -> Tensor
  expect: accept

- name: double-space
  rule: Extra spaces are free
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor  self) -> Tensor
  expect: accept

- name: lone-star
  rule: A star needs an argument after it
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, *) -> Tensor
  expect: refuse
  at: '1:26'
  message: "'*' needs an argument after it"
  fix: remove it

- name: two-stars
  rule: At most one star
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, *, int a, *, int b) -> Tensor
  expect: refuse
  at: '1:36'
  message: "'*' may stand only once"
  fix: remove it

- name: unknown-type
  rule: Types come from a fixed set
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, double x) -> Tensor
  expect: refuse
  at: '1:26'
  message: unknown type 'double'
  fix: write 'float'

- name: dimname
  rule: Dimname is no longer a type in 2.13
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, Dimname d) -> Tensor
  expect: refuse
  at: '1:26'
  message: unknown type 'Dimname'
  fix: 'named tensors left torch in 2.13: is this file for an older release?'

- name: zero-size-list
  rule: A list size may not be 0
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, int[0] k) -> Tensor
  expect: refuse
  at: '1:26'
  message: "invalid type 'int[0]': a list's size must be from 1 to 9999"

- name: deep-op-namespace
  rule: An operator has at most one namespace level
  torchgen: refuses
  kind: aten
  input: |
    - func: a::b::zap(Tensor self) -> Tensor
  expect: refuse
  at: '1:9'
  message: an operator has at most one namespace
  fix: write namespace::name

- name: empty-name
  rule: The base name may not be empty
  torchgen: refuses
  kind: aten
  input: |
    - func: .x(Tensor self) -> Tensor
  expect: refuse
  at: '1:9'
  message: the operator's name is empty
  fix: write name(Type argument, ...) -> Type

- name: dunder-i
  rule: A dunder starting with i must be a known augmented assignment
  torchgen: refuses
  kind: aten
  input: |
    - func: __invert__(Tensor self) -> Tensor
  expect: refuse
  at: '1:9'
  message: "'__invert__' reads as an in-place dunder method, but is no augmented assignment"
  fix: rename it

- name: python-keyword-arg
  rule: Argument names may not be Python keywords (three built-in ops are exempt)
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, float lambda) -> Tensor
  expect: refuse
  at: '1:32'
  message: the name 'lambda' is a Python keyword
  fix: rename it

- name: bool-list-unsized
  rule: bool lists need a size
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, bool[] m) -> Tensor
  expect: refuse
  at: '1:26'
  message: a list of bool needs a size
  fix: write bool[N]

- name: sized-list-return
  rule: Returned lists have no size
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor[2]
  expect: refuse
  at: '1:29'
  message: a returned list has no size, unlike 'Tensor[2]'
  fix: write Tensor[]

- name: ok-plain
  rule: 'Control: a plain op'
  torchgen: accepts
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
  expect: accept

- name: runtime-spellings
  kind: ops
  input: |
    - func: t::a(Tensor x, int[2] by=[3, 4], str text="k=v") -> (Tensor)
    - func: t::b(Tensor! acc) -> ()
    - func: t::c(Tensor(a0!) acc) -> ()
  expect: accept

- name: argument-global
  kind: aten
  input: |
    - func: zap(Tensor global) -> Tensor
  expect: refuse
  at: '1:20'
  message: the name 'global' is a Python keyword
  fix: rename it

- name: argument-switch
  kind: aten
  input: |
    - func: zap(Tensor switch) -> Tensor
  expect: refuse
  at: '1:20'
  message: the name 'switch' is a C++ keyword
  fix: rename it

- name: argument-twice
  kind: aten
  input: |
    - func: zap(Tensor x, int x) -> Tensor
  expect: refuse
  at: '1:27'
  message: the name 'x' is repeated
  fix: rename one of them

- name: argument-digit
  kind: aten
  input: |
    - func: zap(Tensor 2x) -> Tensor
  expect: refuse
  at: '1:20'
  message: the name '2x' is not an identifier
  fix: use letters, digits and '_', and no digit first

- name: name-with-dash
  kind: aten
  input: |
    - func: za-p(Tensor self) -> Tensor
  expect: refuse
  at: '1:9'
  message: "'za-p' in the operator's name is not an identifier"
  fix: use letters, digits and '_', and no digit first

- name: name-ends-in-out
  kind: aten
  input: |
    - func: zap_out(Tensor self) -> Tensor
  expect: refuse
  at: '1:9'
  message: a name cannot end in '_out'
  fix: 'make it an overload: zap.out'

- name: comma-missing
  kind: aten
  input: |
    - func: zap(Tensor self Tensor other) -> Tensor
  expect: refuse
  at: '1:20'
  message: the name 'self Tensor other' is not an identifier
  fix: is a comma missing?

- name: no-returns
  kind: aten
  input: |
    - func: zap(Tensor self)
  expect: refuse
  at: '1:24'
  message: expected '->' and the returns
  fix: write '-> ()' to return nothing

- name: size-of-inner-list
  kind: aten
  input: |
    - func: zap(int[2][] n) -> Tensor
  expect: refuse
  at: '1:13'
  message: "invalid type 'int[2][]': only the outermost list can have a size"

- name: no-break-space
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
  expect: refuse
  at: '1:19'
  message: the character U+00A0 can stand only in a string default
  fix: use plain ASCII spaces, quotes and names

- name: curly-quotes
  kind: aten
  input: |
    - func: zap(str s=“a”) -> Tensor
  expect: refuse
  at: '1:19'
  message: the character U+201C can stand only in a string default
  fix: use plain ASCII spaces, quotes and names

- name: operator-name-broken
  kind: aten
  input: |
    - func: z"ap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
  expect: refuse
  at: '1:9'
  message: '''z"ap'' in the operator''s name is not an identifier'
  fix: use letters, digits and '_', and no digit first

- name: library-without-namespace
  kind: ops
  input: |
    - func: zap(Tensor self) -> Tensor
  expect: refuse
  at: '1:9'
  message: a custom operator is named namespace::name, and this one has no namespace
  fix: write my_library::zap, or use --aten for ATen's own operators

- name: generator-that-is-not-optional
  kind: aten
  input: |
    - func: zap(Tensor self, Generator source) -> Tensor
  expect: refuse
  at: '1:26'
  message: torch takes every C++ generator for an optional one, and would refuse this schema on loading
  fix: write Generator?
