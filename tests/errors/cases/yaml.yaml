# The YAML itself: its shape, indentation and syntax.

- name: top-not-list
  rule: The top level must be a list
  torchgen: refuses
  kind: aten
  input: |
    func: zap(Tensor self) -> Tensor
  expect: refuse
  at: '1:1'
  message: the top level must be a list of operators, but is a mapping
  fix: "start each entry with '- func: name(arguments) -> returns'"

- name: entry-not-map
  rule: Each entry must be a mapping
  torchgen: refuses
  kind: aten
  input: |
    - zap(Tensor self) -> Tensor
  expect: refuse
  at: '1:3'
  message: each entry must be a mapping, but this is 'zap(Tensor self) -> Tensor'
  fix: "write '- func: name(arguments) -> returns'"

- name: func-not-string
  rule: func must be a string
  torchgen: refuses
  kind: aten
  input: |
    - func: 7
  expect: refuse
  at: '1:9'
  message: "'func' must be a string that holds a schema, but is '7'"
  fix: write name(Type argument, ...) -> Type

- name: repeated-yaml-key
  rule: A mapping may not repeat a key
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      variants: function
      variants: method
  expect: refuse
  at: '3:3'
  message: the field 'variants' is repeated
  fix: keep one of the two

- name: unknown-field
  rule: Unknown fields are refused
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      colour: red
  expect: refuse
  at: '2:3'
  message: unknown field 'colour'
  fix: the fields are autogen, category_override, cpp_no_default_args, device_check, device_guard, dispatch, func, manual_cpp_binding, manual_kernel_registration, precomputed, python_module, structured,
    structured_delegate, structured_inherits, tags, ufunc_inner_loop, use_const_ref_for_mutable_tensors, variants

- name: folded
  kind: aten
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
  expect: accept

- name: keys-not-indented
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
      CPU: a
      CUDA: b
  expect: refuse
  at: '3:3'
  message: "unknown field 'CPU': a dispatch key stands inside 'dispatch'"
  fix: indent it under 'dispatch:'

- name: field-inside-dispatch
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
        CPU: a
        tags: [core]
  expect: refuse
  at: '4:5'
  message: the field 'tags' stands inside 'dispatch'
  fix: indent it as 'func' is

- name: dash-missing
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      variants: function
      func: zip(Tensor self) -> Tensor
      variants: function
  expect: refuse
  at: '3:3'
  message: the field 'func' is repeated
  fix: start each entry with '- '

- name: dash-missing-in-column-one
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
    func: zip(Tensor self) -> Tensor
      variants: function
  expect: refuse
  at: '2:1'
  message: "invalid YAML: an entry starts with '- func: '"
  fix: "write '- func: ', in line with the other entries"

- name: colon-missing
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
        CPU a
        CUDA: b
  expect: refuse
  at: '3:5'
  message: "invalid YAML: a ':' and a space are missing after the key"
  fix: "write 'key: value'"

- name: first-key-out-of-line
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch:
         CPU: a
        CUDA: b
  expect: refuse
  at: '3:6'
  message: 'invalid YAML: the indentation of this line differs from the next'
  fix: indent it by 4 spaces

- name: field-out-of-line
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
       variants: function
  expect: refuse
  at: '2:4'
  message: 'invalid YAML: the indentation of this line fits no block above it'
  fix: align it with the lines that it belongs to

- name: tab
  kind: aten
  input: "- func: zap(Tensor self) -> Tensor\n\tvariants: function\n"
  expect: refuse
  at: '2:1'
  message: 'invalid YAML: a tab cannot indent'
  fix: indent with spaces

- name: colon-in-default
  kind: aten
  input: |
    - func: zap(str s="a: b") -> Tensor
  expect: refuse
  at: '1:21'
  message: "invalid YAML: a value that holds ': ' needs quotes"
  fix: put the whole value in YAML quotes

- name: conflict
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
    <<<<<<< HEAD
      tags: core
    =======
    >>>>>>> other
  expect: refuse
  at: '2:1'
  message: a merge conflict is not resolved

- name: second-document
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
    ---
    - func: zip(Tensor self) -> Tensor
  expect: refuse
  at: '2:1'
  message: a second YAML document starts here
  fix: remove this '---' to join the two

- name: unknown-alias
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      dispatch: *nothing
  expect: refuse
  at: '2:13'
  message: no finished anchor '&nothing' precedes this alias

- name: swallowed-entry
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
     - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      dispatch: {CPU: zap_out}
    - func: zap_(Tensor(a!) self) -> Tensor(a!)
      structured_delegate: zap.out
  expect: refuse
  at: '3:2'
  message: 'invalid YAML: this entry is out of line with the others'
  fix: correct its indentation

- name: swallowed-by-another-family
  kind: aten
  input: "- func: other(Tensor self) -> Tensor\n\t- func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n  structured: True\n  dispatch: {CPU: zap_out}\n- func: zap(Tensor self) -> Tensor\n  structured_delegate:\
    \ zap.out\n- func: zap_(Tensor(a!) self) -> Tensor(a!)\n  structured_delegate: zap.out\n"
  expect: refuse
  at: '2:1'
  message: 'invalid YAML: a tab cannot indent'
  fix: indent with spaces
