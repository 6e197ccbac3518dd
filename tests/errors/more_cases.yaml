# More inputs like those of cases.yaml. `kind: ops` is a file for --ops. A refusal's one error is `at` a line and
# column, and its message or fix `says` this.
- name: runtime-spellings
  kind: ops
  expect: accept
  input: |
    - func: t::a(Tensor x, int[2] by=[3, 4], str text="k=v") -> (Tensor)
    - func: t::b(Tensor! acc) -> ()
    - func: t::c(Tensor(a0!) acc) -> ()
- name: folded
  kind: aten
  expect: accept
  input: |
    - func: zap(Tensor self,
                int n=1)
        -> Tensor
    - func: >
        zip(Tensor self)
        -> Tensor
    - func: |
        zop(Tensor self)
        -> Tensor
- name: any-character-in-a-string
  kind: aten
  expect: accept
  input: |
    - func: 'zap(Tensor self, str s="é: #)(,*->\"") -> Tensor'
- name: kernel-called-on
  kind: aten
  expect: accept
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {CPU: on, CUDA: no}
- name: argument-global
  kind: aten
  expect: refuse
  at: '1:20'
  says: keyword
  input: |
    - func: zap(Tensor global) -> Tensor
- name: argument-switch
  kind: aten
  expect: refuse
  at: '1:20'
  says: C++ keyword
  input: |
    - func: zap(Tensor switch) -> Tensor
- name: argument-twice
  kind: aten
  expect: refuse
  at: '1:27'
  says: '''x'' is repeated'
  input: |
    - func: zap(Tensor x, int x) -> Tensor
- name: argument-digit
  kind: aten
  expect: refuse
  at: '1:20'
  says: not an identifier
  input: |
    - func: zap(Tensor 2x) -> Tensor
- name: name-with-dash
  kind: aten
  expect: refuse
  at: '1:9'
  says: not an identifier
  input: |
    - func: za-p(Tensor self) -> Tensor
- name: name-ends-in-out
  kind: aten
  expect: refuse
  at: '1:9'
  says: zap.out
  input: |
    - func: zap_out(Tensor self) -> Tensor
- name: comma-missing
  kind: aten
  expect: refuse
  at: '1:20'
  says: comma
  input: |
    - func: zap(Tensor self Tensor other) -> Tensor
- name: no-returns
  kind: aten
  expect: refuse
  at: '1:24'
  says: expected '->'
  input: |
    - func: zap(Tensor self)
- name: default-string
  kind: aten
  expect: refuse
  at: '1:19'
  says: does not suit
  input: |
    - func: zap(int n="a") -> Tensor
- name: default-real
  kind: aten
  expect: refuse
  at: '1:19'
  says: does not suit
  input: |
    - func: zap(int n=1.5) -> Tensor
- name: default-none
  kind: aten
  expect: refuse
  at: '1:19'
  says: does not suit
  input: |
    - func: zap(int n=None) -> Tensor
- name: default-word
  kind: aten
  expect: refuse
  at: '1:20'
  says: does not suit
  input: |
    - func: zap(bool b=true) -> Tensor
- name: default-tensor
  kind: aten
  expect: refuse
  at: '1:22'
  says: does not suit
  input: |
    - func: zap(Tensor t=1) -> Tensor
- name: default-optional-list
  kind: aten
  expect: refuse
  at: '1:22'
  says: does not suit
  input: |
    - func: zap(int[]? n=[1]) -> Tensor
- name: default-symbool
  kind: aten
  expect: refuse
  at: '1:23'
  says: does not suit
  input: |
    - func: zap(SymBool b=True) -> Tensor
- name: default-mean
  kind: aten
  expect: refuse
  at: '1:22'
  says: does not suit
  input: |
    - func: zap(int[1] n=Mean) -> Tensor
- name: default-huge
  kind: aten
  expect: refuse
  at: '1:19'
  says: does not suit
  input: |
    - func: zap(int n=9223372036854775808) -> Tensor
- name: size-of-inner-list
  kind: aten
  expect: refuse
  at: '1:13'
  says: outermost
  input: |
    - func: zap(int[2][] n) -> Tensor
- name: no-break-space
  kind: aten
  expect: refuse
  at: '1:19'
  says: U+00A0
  input: |
    - func: zap(Tensor self) -> Tensor
- name: curly-quotes
  kind: aten
  expect: refuse
  at: '1:19'
  says: U+201C
  input: |
    - func: zap(str s=“a”) -> Tensor
- name: alias-on-int
  kind: aten
  expect: refuse
  at: '1:13'
  says: alias annotation
  input: |
    - func: zap(int(a) n) -> Tensor
- name: two-sided-alias
  kind: aten
  expect: refuse
  at: '1:20'
  says: only one side
  input: |
    - func: zap(Tensor(a|b -> c|d) self) -> Tensor
- name: mixed-returns
  kind: aten
  expect: refuse
  at: '1:34'
  says: all returns
  input: |
    - func: zap(Tensor(a!) self) -> (Tensor(a!), Tensor)
- name: list-out-returns
  kind: aten
  expect: refuse
  at: '1:54'
  says: returns nothing
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!)[] out) -> Tensor
- name: variants-list
  kind: aten
  expect: refuse
  at: '2:13'
  says: no brackets
  input: |
    - func: zap(Tensor self) -> Tensor
      variants: [function, method]
- name: variants-unknown
  kind: aten
  expect: refuse
  at: '2:23'
  says: did you mean 'method'?
  input: |
    - func: zap(Tensor self) -> Tensor
      variants: function, methd
- name: module-number
  kind: aten
  expect: refuse
  at: '2:18'
  says: must be a string
  input: |
    - func: zap(Tensor self) -> Tensor
      python_module: 3
- name: structured-type
  kind: aten
  expect: refuse
  at: '2:15'
  says: boolean
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: 1
- name: const-ref-out
  kind: aten
  expect: refuse
  at: '3:3'
  says: out arguments
  input: |
    - func: zap(Tensor self) -> Tensor
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      use_const_ref_for_mutable_tensors: True
- name: dispatch-list
  kind: aten
  expect: refuse
  at: '2:13'
  says: mapping
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: [CPU]
- name: dispatch-no-comma
  kind: aten
  expect: refuse
  at: '3:5'
  says: comma
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
        CPU CUDA: zap
- name: kernel-for-two-keys
  kind: aten
  expect: refuse
  at: '3:16'
  says: C++ identifier
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
        CPU, CUDA: zap-x
- name: dispatch-redundant
  kind: aten
  expect: refuse
  at: '2:3'
  says: unnecessary
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {CompositeImplicitAutograd: zap}
- name: symint-kernel
  kind: aten
  expect: refuse
  at: '2:19'
  says: SymInt
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: {CPU: zap_symint}
- name: keys-not-indented
  kind: aten
  expect: refuse
  at: '3:3'
  says: indent it under 'dispatch:'
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
      CPU: a
      CUDA: b
- name: field-inside-dispatch
  kind: aten
  expect: refuse
  at: '4:5'
  says: inside 'dispatch'
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
        CPU: a
        tags: [core]
- name: dash-missing
  kind: aten
  expect: refuse
  at: '3:3'
  says: start each entry with '- '
  input: |
    - func: zap(Tensor self) -> Tensor
      variants: function
      func: zip(Tensor self) -> Tensor
      variants: function
- name: dash-missing-in-column-one
  kind: aten
  expect: refuse
  at: '2:1'
  says: '''- func: '''
  input: |
    - func: zap(Tensor self) -> Tensor
    func: zip(Tensor self) -> Tensor
      variants: function
- name: colon-missing
  kind: aten
  expect: refuse
  at: '3:5'
  says: ''':'''
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
        CPU a
        CUDA: b
- name: first-key-out-of-line
  kind: aten
  expect: refuse
  at: '3:6'
  says: indent it by 4
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
         CPU: a
        CUDA: b
- name: field-out-of-line
  kind: aten
  expect: refuse
  at: '2:4'
  says: indentation
  input: |
    - func: zap(Tensor self) -> Tensor
       variants: function
- name: tab
  kind: aten
  expect: refuse
  at: '2:1'
  says: tab
  input: |
    - func: zap(Tensor self) -> Tensor
    	variants: function
- name: colon-in-default
  kind: aten
  expect: refuse
  at: '1:21'
  says: YAML quotes
  input: |
    - func: zap(str s="a: b") -> Tensor
- name: conflict
  kind: aten
  expect: refuse
  at: '2:1'
  says: merge conflict
  input: |
    - func: zap(Tensor self) -> Tensor
    <<<<<<< HEAD
      tags: core
    =======
    >>>>>>> other
- name: second-document
  kind: aten
  expect: refuse
  at: '2:1'
  says: second YAML document
  input: |
    - func: zap(Tensor self) -> Tensor
    ---
    - func: zip(Tensor self) -> Tensor
- name: unknown-alias
  kind: aten
  expect: refuse
  at: '2:13'
  says: anchor
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: *nothing
- name: structured-unguarded
  kind: aten
  expect: refuse
  at: '3:3'
  says: guard
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      device_guard: False
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
- name: structured-meta
  kind: aten
  expect: refuse
  at: '3:20'
  says: generated
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {Meta: zap_meta}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
- name: structured-alone
  kind: aten
  expect: refuse
  at: '1:9'
  says: no functional variant
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
- name: inplace-not-delegating
  kind: aten
  expect: refuse
  at: '6:9'
  says: must delegate
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
- name: delegate-namespace
  kind: aten
  expect: refuse
  at: '5:24'
  says: no namespace
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: aten::zap.out
- name: delegate-lost-structured
  kind: aten
  expect: refuse
  at: '4:3'
  says: not structured
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
- name: delegate-misspelt
  kind: aten
  expect: refuse
  at: '7:3'
  says: did you mean 'zap.out'?
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.otu
- name: overload-misspelt
  kind: aten
  expect: refuse
  at: '1:9'
  says: did you mean 'zap.out'?
  input: |
    - func: zap.otu(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
- name: operator-misspelt
  kind: aten
  expect: refuse
  at: '1:9'
  says: did you mean 'zap.out'?
  input: |
    - func: zpa.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
- name: dot-missing
  kind: aten
  expect: refuse
  at: '1:9'
  says: did you mean 'zap.out'?
  input: |
    - func: zapout(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
- name: operator-name-broken
  kind: aten
  expect: refuse
  at: '1:9'
  says: not an identifier
  input: |
    - func: z"ap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
- name: swallowed-entry
  kind: aten
  expect: refuse
  at: '3:2'
  says: out of line
  input: |
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
     - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
- name: swallowed-by-another-family
  kind: aten
  expect: refuse
  at: '2:1'
  says: tab
  input: |
    - func: other(Tensor self) -> Tensor
    	- func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
- name: argument-misspelt-in-out
  kind: aten
  expect: refuse
  at: '1:17'
  says: '''zap'' has ''Tensor self'' here'
  input: |
    - func: zap.out(Tensor slef, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
- name: argument-misspelt-unstructured
  kind: aten
  expect: refuse
  at: '2:17'
  says: '''zap'' has ''Tensor self'' here'
  input: |
    - func: zap(Tensor self) -> Tensor
    - func: zap.out(Tensor slef, *, Tensor(a!) out) -> Tensor(a!)
      dispatch: {CPU: zap_out}
- name: ufunc-two-names
  kind: aten
  expect: refuse
  at: '4:54'
  says: same name
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: {Generic: a (Float), ScalarOnly: b (Bool)}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
- name: ufunc-unstructured
  kind: aten
  expect: refuse
  at: '2:3'
  says: structured
  input: |
    - func: zap(Tensor self) -> Tensor
      ufunc_inner_loop: zap (Float)
- name: precomputed-upper
  kind: aten
  expect: refuse
  at: '4:17'
  says: upper case
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
      precomputed: [int N]
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
- name: autogen-exists
  kind: aten
  expect: refuse
  at: '2:12'
  says: remove it
  input: |
    - func: zap(Tensor self) -> Tensor
      autogen: zap.out
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
- name: autogen-needed
  kind: aten
  expect: refuse
  at: '1:9'
  says: 'add ''autogen: zap, zap.out'''
  input: |
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      dispatch: {CPU: zap_}
- name: autogen-incomplete
  kind: aten
  expect: refuse
  at: '3:3'
  says: 'write ''autogen: zap, zap.out'''
  input: |
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      dispatch: {CPU: zap_}
      autogen: zap.out
- name: one-cpp-function
  kind: aten
  expect: refuse
  at: '2:9'
  says: one C++ function
  input: |
    - func: zap.a(Tensor x) -> Tensor
    - func: zap.b(Tensor y) -> Tensor
- name: library-without-namespace
  kind: ops
  expect: refuse
  at: '1:9'
  says: namespace
  input: |
    - func: zap(Tensor self) -> Tensor
- name: backend-with-sorted-keys
  kind: backend
  expect: refuse
  at: '3:11'
  says: did you mean 'Tensor'?
  input: |
    custom:
    - func: a(Tensor x) -> Tensor
    - func: b(Tensr x) -> Tensor
    backend: PrivateUse1
    cpp_namespace: toy
