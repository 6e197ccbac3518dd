# The types and values of an entry's fields, and the rules for factories.

- name: options-twice
  rule: The tensor-options quartet appears once
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  expect: refuse
  at: '1:130'
  message: the tensor options (dtype, layout, device, pin_memory) are repeated
  fix: give them once

- name: foreach-device-check
  rule: '_foreach ops need device_check: NoCheck'
  torchgen: refuses
  kind: aten
  input: |
    - func: _foreach_zap(Tensor[] self) -> Tensor[]
  expect: refuse
  at: '1:9'
  message: a _foreach operator serves tensors on several devices
  fix: "add 'device_check: NoCheck'"

- name: factory-new
  rule: new_* ops need a dispatch table
  torchgen: refuses
  kind: aten
  input: |
    - func: new_zap(Tensor self) -> Tensor
  expect: refuse
  at: '1:9'
  message: the factory 'new_zap' needs a dispatch table, so that it is not decomposed
  fix: "add 'dispatch: {CompositeExplicitAutograd: new_zap}'"

- name: factory-like
  rule: '*_like ops need a dispatch table'
  torchgen: refuses
  kind: aten
  input: |
    - func: zap_like(Tensor self) -> Tensor
  expect: refuse
  at: '1:9'
  message: the factory 'zap_like' needs a dispatch table, so that it is not decomposed
  fix: "add 'dispatch: {CompositeExplicitAutograd: zap_like}'"

- name: factory-options
  rule: Ops with tensor options and no tensor need a dispatch table
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(int n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  expect: refuse
  at: '1:9'
  message: the factory 'zap' needs a dispatch table, so that it is not decomposed
  fix: "add 'dispatch: {CompositeExplicitAutograd: zap}'"

- name: manual-kernel-registration-type
  rule: manual_kernel_registration must be a boolean
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      manual_kernel_registration: maybe
  expect: refuse
  at: '2:31'
  message: "'manual_kernel_registration' must be a boolean, but is 'maybe'"
  fix: write True or False, unquoted

- name: manual-cpp-binding-type
  rule: manual_cpp_binding must be a boolean
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      manual_cpp_binding: maybe
  expect: refuse
  at: '2:23'
  message: "'manual_cpp_binding' must be a boolean, but is 'maybe'"
  fix: write True or False, unquoted

- name: device-guard-type
  rule: device_guard must be a boolean
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      device_guard: maybe
  expect: refuse
  at: '2:17'
  message: "'device_guard' must be a boolean, but is 'maybe'"
  fix: write True or False, unquoted

- name: device-check-type
  rule: device_check must be a string
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      device_check: [a]
  expect: refuse
  at: '2:17'
  message: "'device_check' must be a string, but is a list"

- name: structured-delegate-type
  rule: structured_delegate must be a string
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      structured_delegate: [a]
  expect: refuse
  at: '2:24'
  message: "'structured_delegate' must be a string, but is a list"

- name: structured-inherits-type
  rule: structured_inherits must be a string
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      structured_inherits: [a]
  expect: refuse
  at: '2:24'
  message: "'structured_inherits' must be a string, but is a list"

- name: python-module-type
  rule: python_module must be a string
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      python_module: [a]
  expect: refuse
  at: '2:18'
  message: "'python_module' must be a string, but is a list"

- name: category-override-type
  rule: category_override must be a string
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      category_override: [a]
  expect: refuse
  at: '2:22'
  message: "'category_override' must be a string, but is a list"

- name: out-method
  rule: Out ops are function-only
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      variants: method
  expect: refuse
  at: '2:3'
  message: an operator with out arguments cannot be a method
  fix: 'write variants: function'

- name: method-no-self
  rule: A method needs self
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor x) -> Tensor
      variants: method
  expect: refuse
  at: '2:3'
  message: a method needs an argument 'Tensor self'

- name: module-method
  rule: An op in a python_module cannot be a method
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      python_module: nn
      variants: method
  expect: refuse
  at: '3:3'
  message: an operator in a 'python_module' cannot be a method

- name: device-check-value
  rule: device_check is NoCheck or ExactSame
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      device_check: Loose
  expect: refuse
  at: '2:17'
  message: unknown device_check 'Loose'
  fix: choose from ExactSame, NoCheck

- name: variants-list
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      variants: [function, method]
  expect: refuse
  at: '2:13'
  message: "'variants' must be a string, but is a list"
  fix: write the items on one line, with commas and no brackets

- name: variants-unknown
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      variants: function, methd
  expect: refuse
  at: '2:23'
  message: unknown variant 'methd'
  fix: did you mean 'method'?

- name: module-number
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      python_module: 3
  expect: refuse
  at: '2:18'
  message: "'python_module' must be a string that is a name, but is '3'"

- name: structured-type
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: 1
  expect: refuse
  at: '2:15'
  message: "'structured' must be a boolean, but is '1'"
  fix: write True or False, unquoted
