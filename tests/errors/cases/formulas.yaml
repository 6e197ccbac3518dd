# Entries of a derivatives file.

- name: unknown-operator
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::ff(Tensor self) -> Tensor
      self: grad
  expect: refuse
  at: '1:9'
  message: there is no operator 'ff'
  fix: did you mean 'f'?

- name: other-schema
  kind: ops
  input: |
    - func: lab::f(Tensor self, Tensor other, int n) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: grad
  expect: refuse
  at: '1:9'
  message: this is not the schema of 'f'
  fix: write lab::f(Tensor self, Tensor other, int n) -> Tensor

- name: name-without-schema
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f
      self: grad
  expect: refuse
  at: '1:9'
  message: '''name'' must be a whole schema, but is ''lab::f'''
  fix: write it as the operator's own entry has it, with its arguments and returns

- name: two-entries
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: grad
    - name: lab::f(Tensor self) -> Tensor
      self: grad
  expect: refuse
  at: '3:9'
  message: '''f'' has two entries'
  fix: keep one of the two

- name: misspelt-argument
  kind: ops
  input: |
    - func: lab::f(Tensor self, Tensor other, int n) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self, Tensor other, int n) -> Tensor
      self: grad
      ohter: grad
  expect: refuse
  at: '3:3'
  message: '''f'' has no argument or result ''ohter'''
  fix: did you mean 'other'?

- name: argument-is-no-tensor
  kind: ops
  input: |
    - func: lab::f(Tensor self, Tensor other, int n) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self, Tensor other, int n) -> Tensor
      n: grad
  expect: refuse
  at: '2:3'
  message: '''n'' has the type ''int'', and cannot have a derivative'
  fix: formulas are for the types Tensor, Tensor?, Tensor[], Tensor?[]

- name: two-formulas
  kind: ops
  input: |
    - func: lab::f(Tensor self, Tensor other, int n) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self, Tensor other, int n) -> Tensor
      self: grad
      self, other: helper(grad)
  expect: refuse
  at: '3:3'
  message: '''self'' has two formulas'
  fix: keep one of the two

- name: arguments-and-results
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self, result: grad
  expect: refuse
  at: '2:3'
  message: one formula cannot be for both arguments and results
  fix: split it in two

- name: open-bracket
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: cos(grad * self
  expect: refuse
  at: '2:12'
  message: this '(' is not closed
  fix: add ')'

- name: statement
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: return grad;
  expect: refuse
  at: '2:20'
  message: a formula is one expression, and has no ';'
  fix: remove it; statements belong in a function that --headers declares

- name: empty-formula
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self:
  expect: refuse
  at: '2:8'
  message: the formula of 'self' must be a C++ expression, but is nothing
  fix: write one after the colon, in quotes if it starts with a bracket

- name: comment-in-formula
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: grad // twice
  expect: refuse
  at: '2:14'
  message: '''//'' starts a C++ comment, which would hide the rest'
  fix: 'divide with ''/'', and start a comment with '' #'''

- name: mask-out-of-range
  kind: ops
  input: |
    - func: lab::f(Tensor self, Tensor other, int n) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self, Tensor other, int n) -> Tensor
      self, other: helper(grad, grad_input_mask[2])
  expect: refuse
  at: '2:45'
  message: '''grad_input_mask'' has 2 items here, so there is no grad_input_mask[2]'
  fix: it has an item for each name before the colon, counted from 0

- name: grad-is-the-first-results
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> (Tensor a, Tensor b)
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> (Tensor a, Tensor b)
      self: grad
  expect: accept

- name: grad-of-several
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> (Tensor a, Tensor b)
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> (Tensor a, Tensor b)
      output_differentiability: [True, True]
      self: grad
  expect: refuse
  at: '3:9'
  message: '''grad'' is the gradient of one tensor, and this operator has several that are differentiable'
  fix: write 'grads[0]' and so on

- name: braces
  kind: ops
  input: |
    - func: lab::f(Tensor self, Tensor other, int n) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self, Tensor other, int n) -> Tensor
      self, other: {grad, grad}
  expect: refuse
  at: '2:16'
  message: the formula of 'self, other' must be a C++ expression, but is a mapping
  fix: write one after the colon, in quotes if it starts with a bracket

- name: grads-out-of-range
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> (Tensor a, Tensor b)
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> (Tensor a, Tensor b)
      self: grads[2]
  expect: refuse
  at: '2:15'
  message: '''grads'' has 2 items here, so there is no grads[2]'
  fix: it has an item for each differentiable result, counted from 0

- name: fixed-sizes
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: grad.view(self.sizes())
  expect: refuse
  at: '2:24'
  message: '''sizes'' would fix sizes that torch.compile keeps symbolic'
  fix: call 'sym_sizes'

- name: forgotten-grad
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: self.cos()
  expect: accept

- name: automatic-for-argument
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: auto_linear
  expect: refuse
  at: '2:9'
  message: '''auto_linear'' gives the tangent of a result, and ''self'' is an argument'
  fix: write it after 'result:'

- name: element-wise-with-two-inputs
  kind: ops
  input: |
    - func: lab::f(Tensor self, Tensor other, int n) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self, Tensor other, int n) -> Tensor
      self: grad
      other: grad
      result: auto_element_wise
  expect: refuse
  at: '4:11'
  message: '''auto_element_wise'' is for an operator with one differentiable Tensor'
  fix: write the tangent out

- name: primal-or-tangent
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: grad
      result: self * 2
  expect: refuse
  at: '3:11'
  message: in the formula of a result, 'self' could mean two things
  fix: write 'self_p' for its value, or 'self_t' for its tangent

- name: grad-in-forward
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: grad
      result: grad * self_t
  expect: refuse
  at: '3:11'
  message: the formula of a result has no 'grad'
  fix: write an argument's name with '_t' for its tangent

- name: tangent-in-reverse
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: grad * self_p
  expect: refuse
  at: '2:16'
  message: only the formula of a result has 'self_p'
  fix: write 'self' for its value, and 'grad' for the result's gradient

- name: forward-for-one-of-two
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> (Tensor a, Tensor b)
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> (Tensor a, Tensor b)
      self: grads[0]
      a: self_t
  expect: refuse
  at: '3:3'
  message: '''a'' has a forward formula, so ''b'' needs one too'
  fix: 'add ''b: ...'''

- name: forward-only
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      result: self_t
  expect: accept

- name: too-few-flags
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> (Tensor a, Tensor b)
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> (Tensor a, Tensor b)
      output_differentiability: [True]
      self: grad
  expect: refuse
  at: '2:3'
  message: '''output_differentiability'' has 1 item, for 2 results'
  fix: write one True or False for each result

- name: nothing-differentiable
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      output_differentiability: [False]
      self: grad
  expect: refuse
  at: '3:3'
  message: no result is differentiable, so no formula would be used
  fix: remove the formulas, or make a result differentiable

- name: result-non-differentiable
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: grad
      result: non_differentiable
  expect: refuse
  at: '3:3'
  message: only an argument can be non_differentiable
  fix: say which results are differentiable under 'output_differentiability'

- name: backend-key
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      dispatch:
        CUDA:
          self: grad
  expect: refuse
  at: '3:5'
  message: formulas cannot be given for the key 'CUDA' here
  fix: did you mean 'AutogradCUDA'?

- name: beside-dispatch
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: grad
      dispatch:
        Default:
          self: grad
  expect: refuse
  at: '2:3'
  message: '''self'' stands beside ''dispatch'''
  fix: move it under 'Default:'

- name: mutated-without-formula
  kind: ops
  input: |
    - func: lab::f_(Tensor(a!) self, Tensor other) -> Tensor(a!)
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f_(Tensor(a!) self, Tensor other) -> Tensor(a!)
      other: grad
  expect: refuse
  at: '1:9'
  message: '''self'' is written in place, and needs a formula'
  fix: 'if the old value does not matter, add ''self: zeros_like(grad)'''

- name: overwritten-primal
  kind: ops
  input: |
    - func: lab::f_(Tensor(a!) self, Tensor other) -> Tensor(a!)
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f_(Tensor(a!) self, Tensor other) -> Tensor(a!)
      self: grad
      other: grad
      result: self_p * other_t
  expect: refuse
  at: '4:11'
  message: '''self'' has been overwritten when this is evaluated'
  fix: write 'original_self_p' for the old value, or 'result' for the new one

- name: argument-called-grad
  kind: ops
  input: |
    - func: lab::f(Tensor grad) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor grad) -> Tensor
      grad: grad
  expect: refuse
  at: '1:23'
  message: '''grad'' is a variable in a formula, and so cannot be an argument'
  fix: rename the argument, for instance to 'grad_output'

- name: out-variant
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
      autogen: f.out
  formulas: |
    - name: lab::f.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      self: grad
  expect: refuse
  at: '1:9'
  message: an out variant is never differentiable
  fix: give the formulas to the functional variant

- name: several-at-once
  kind: ops
  input: |
    - func: lab::f(Tensor self, Tensor other, int n) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - name: lab::f(Tensor self, Tensor other, int n) -> Tensor
      self, other: helper(grad, grad_input_mask)
  expect: accept

- name: composite
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CompositeImplicitAutograd: kernel}
  formulas: |
    - name: lab::f(Tensor self) -> Tensor
      self: grad
  expect: refuse
  at: '1:9'
  message: '''f'' is differentiated through its CompositeImplicitAutograd kernel, and would ignore formulas'
  fix: give it a kernel for CompositeExplicitAutograd instead, or remove the formulas

- name: operators-as-formulas
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  expect: refuse
  at: '1:1'
  message: this file looks like a library of custom operators, not a list of formulas
  fix: give it to --ops

- name: not-a-list
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    name: lab::f(Tensor self) -> Tensor
    self: grad
  expect: refuse
  at: '1:1'
  message: the top level must be a list of operators, but is a mapping
  fix: 'start each entry with ''- name: name(arguments) -> returns'''

- name: empty-file
  kind: ops
  input: |
    - func: lab::f(Tensor self) -> Tensor
      dispatch: {CPU: kernel}
  formulas: |
    # None yet.
  expect: accept

- name: in-place-of-atens
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [sin]
  formulas: |
    - name: sin(Tensor self) -> Tensor
      self: grad * self.cos()
  expect: accept

- name: listed-under-autograd
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    autograd: [sin]
  formulas: |
    - name: sin(Tensor self) -> Tensor
      self: grad * self.cos()
  expect: refuse
  at: '1:9'
  message: '''sin'' has a kernel on AutogradPrivateUse1 already'
  fix: remove that kernel, or these formulas

- name: another-devices-key
  kind: backend
  input: |
    backend: PrivateUse1
    cpp_namespace: toy
    supported: [sin]
  formulas: |
    - name: sin(Tensor self) -> Tensor
      dispatch:
        AutogradCUDA:
          self: grad
  expect: refuse
  at: '3:5'
  message: formulas cannot be given for the key 'AutogradCUDA' here
  fix: choose from Default, AutogradPrivateUse1

- name: misspelt-flag
  kind: ops
  input: |
    - func: lab::zap(Tensor self) -> Tensor
      dispatch: {CPU: k}
  formulas: |
    - name: lab::zap(Tensor self) -> Tensor
      output_differentiability: [Flase]
      self: grad
  expect: refuse
  at: '2:30'
  message: "'Flase' is neither True, False nor a condition on the arguments"
  fix: did you mean 'False'?
