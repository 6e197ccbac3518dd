# The default values of arguments.

- name: two-equals
  rule: A string default may hold '='
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, str m='a=b') -> Tensor
  expect: accept

- name: empty-default
  rule: A default may not be empty
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, int n=) -> Tensor
  expect: refuse
  at: '1:31'
  message: the default after '=' is empty
  fix: give a value, or remove the '='

- name: spaced-list-default
  rule: A list default may hold spaces
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, int[2] k=[1, 2]) -> Tensor
  expect: accept

- name: comma-in-string
  rule: A string default may hold a comma
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, str m='a, b') -> Tensor
  expect: accept

- name: colons-in-default
  rule: A string default may hold '::'
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, str m='a::b') -> Tensor
  expect: accept

- name: no-default-args-unknown
  rule: cpp_no_default_args names only arguments that have defaults
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      cpp_no_default_args: [self]
  expect: refuse
  at: '2:25'
  message: "'cpp_no_default_args' names 'self', which is no argument with a default"

- name: list-default
  rule: An unsized list default is written in brackets
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, int[] k=1) -> Tensor
  expect: refuse
  at: '1:34'
  message: the default 1 does not suit the type 'int[]'
  fix: give a list in brackets, each item an integer or Mean

- name: any-character-in-a-string
  kind: aten
  input: |
    - func: 'zap(Tensor self, str s="é: #)(,*->\"") -> Tensor'
  expect: accept

- name: default-string
  kind: aten
  input: |
    - func: zap(int n="a") -> Tensor
  expect: refuse
  at: '1:19'
  message: the default "a" does not suit the type 'int'
  fix: give an integer or Mean

- name: default-real
  kind: aten
  input: |
    - func: zap(int n=1.5) -> Tensor
  expect: refuse
  at: '1:19'
  message: the default 1.5 does not suit the type 'int'
  fix: give an integer or Mean

- name: default-none
  kind: aten
  input: |
    - func: zap(int n=None) -> Tensor
  expect: refuse
  at: '1:19'
  message: the default None does not suit the type 'int'
  fix: give an integer or Mean

- name: default-word
  kind: aten
  input: |
    - func: zap(bool b=true) -> Tensor
  expect: refuse
  at: '1:20'
  message: the default true does not suit the type 'bool'
  fix: give True or False

- name: default-tensor
  kind: aten
  input: |
    - func: zap(Tensor t=1) -> Tensor
  expect: refuse
  at: '1:22'
  message: the default 1 does not suit the type 'Tensor'
  fix: this type can have no default

- name: default-optional-list
  kind: aten
  input: |
    - func: zap(int[]? n=[1]) -> Tensor
  expect: refuse
  at: '1:22'
  message: the default [1] does not suit the type 'int[]?'
  fix: give None, or make the type 'int[]'

- name: default-symbool
  kind: aten
  input: |
    - func: zap(SymBool b=True) -> Tensor
  expect: refuse
  at: '1:23'
  message: the default True does not suit the type 'SymBool'
  fix: this type can have no default

- name: default-mean
  kind: aten
  input: |
    - func: zap(int[1] n=Mean) -> Tensor
  expect: refuse
  at: '1:22'
  message: the default Mean does not suit the type 'int[1]'
  fix: give a list in brackets, each item an integer or Mean

- name: default-huge
  kind: aten
  input: |
    - func: zap(int n=9223372036854775808) -> Tensor
  expect: refuse
  at: '1:19'
  message: the default 9223372036854775808 does not suit the type 'int'
  fix: give an integer or Mean

- name: default-empty-mask
  kind: ops
  input: |
    - func: lab::zap(Tensor self, bool[2] mask=[]) -> Tensor
  expect: accept

- name: default-carriage-return
  kind: ops
  input: |
    - func: lab::zap(Tensor self, str end="\r") -> Tensor
  expect: accept

- name: default-number-for-an-optional-list
  rule: torch would pass the number, and not a list of it
  kind: ops
  input: |
    - func: lab::zap(Tensor self, int[2]? size=3) -> Tensor
  expect: refuse
  at: '1:44'
  message: the default 3 does not suit the type 'int[2]?'
  fix: give None, or make the type 'int[2]'

- name: default-too-small-for-a-list-of-symints
  rule: every call that left it out would raise
  kind: ops
  input: |
    - func: lab::zap(Tensor self, SymInt[] size=[-4611686018427387905]) -> Tensor
  expect: refuse
  at: '1:45'
  message: the default [-4611686018427387905] does not suit the type 'SymInt[]'
  fix: give a list in brackets, each item an integer, and none below -4611686018427387904
