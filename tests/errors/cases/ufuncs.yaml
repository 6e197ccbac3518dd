# Operators with a ufunc_inner_loop.

- name: ufunc-type
  rule: ufunc_inner_loop is a string or a mapping
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: [zap]
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:21'
  message: "'ufunc_inner_loop' must be a string or a mapping, but is a list"

- name: ufunc-value-type
  rule: The values of ufunc_inner_loop are strings
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: {Generic: 1}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:31'
  message: a ufunc loop is a string with a name and a list of dtypes in parentheses
  fix: write name (Float, Double)

- name: ufunc-key-unknown
  rule: The keys of ufunc_inner_loop come from a fixed set
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: {Fast: zap (Float)}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:22'
  message: unknown field 'Fast'
  fix: the fields are CPUScalar, CPUVector, CUDAFunctor, CUDAFunctorOnOther, CUDAFunctorOnSelf, Generic, ScalarOnly

- name: ufunc-no-dtypes
  rule: A loop is a name and a dtype list
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: zap
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:21'
  message: a ufunc loop is a string with a name and a list of dtypes in parentheses
  fix: write name (Float, Double)

- name: ufunc-open-paren
  rule: The dtype list opens with a parenthesis
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: zap Float)
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:21'
  message: a ufunc loop is a string with a name and a list of dtypes in parentheses
  fix: write name (Float, Double)

- name: ufunc-dtype
  rule: dtypes come from a fixed set
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: zap (Quad)
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:26'
  message: unknown dtype 'Quad'

- name: ufunc-with-kernel
  rule: A ufunc has no explicit CPU or CUDA kernel
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: zap (Float)
      dispatch: {CPU: zap_out_cpu}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '5:19'
  message: a ufunc's CPU kernel is generated
  fix: remove this one

- name: ufunc-onself-unary
  rule: CUDAFunctorOnSelf/OnOther are for two-tensor ops
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: {Generic: zap (Float), CUDAFunctorOnSelf: zip (Float)}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:63'
  message: CUDAFunctorOnSelf is for an operator with two tensor inputs

- name: ufunc-vector-only
  rule: A CPUVector loop needs a scalar loop for that dtype
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: {Generic: zap (Float), CPUVector: zap (Int)}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:55'
  message: the CPUVector loop for Int needs a scalar loop too

- name: ufunc-arg-type
  rule: ufunc arguments are tensors, scalars or plain values
  torchgen: refuses
  kind: aten
  input: |
    - func: zap.out(Tensor self, Tensor? w, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: zap (Float)
    - func: zap(Tensor self, Tensor? w) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '1:30'
  message: a ufunc's arguments are tensors, scalars or plain values, not 'Tensor?'

- name: ok-ufunc
  rule: 'Control: a ufunc'
  torchgen: accepts
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: zap (Float)
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: accept

- name: ufunc-two-names
  kind: aten
  input: |
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: {Generic: a (Float), ScalarOnly: b (Bool)}
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
  expect: refuse
  at: '4:54'
  message: the ScalarOnly and Generic loops must have the same name

- name: ufunc-unstructured
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      ufunc_inner_loop: zap (Float)
  expect: refuse
  at: '2:3'
  message: "'ufunc_inner_loop' needs 'structured: True'"

- name: two-ufuncs-in-a-family
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: zap (Float)
    - func: zap.n(Tensor self, int n) -> Tensor
      structured_delegate: zap.n_out
    - func: zap.n_out(Tensor self, int n, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: zap (Float)
  expect: refuse
  at: '12:3'
  message: "'zap.n_out' and 'zap.out' are both ufuncs, and their files would have one name"
  fix: write the kernels of one by hand

- name: no-cuda-loop
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: {CPUScalar: zap (Float)}
  expect: refuse
  at: '6:3'
  message: this ufunc has no loop for CUDA
  fix: add a Generic, ScalarOnly or CUDAFunctor loop

- name: cuda-loop-without-the-others
  kind: aten
  input: |
    - func: zap(Tensor self, Tensor other) -> Tensor
      structured_delegate: zap.out
    - func: zap.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: {Generic: zap (Float), CUDAFunctorOnSelf: On (Half)}
  expect: refuse
  at: '6:3'
  message: Half has a CUDA loop for a scalar operand, and none for two tensors
  fix: add it to CUDAFunctor

- name: ufunc-with-precomputed
  kind: aten
  input: |
    - func: zap(Tensor self, int n) -> Tensor
      structured_delegate: zap.out
    - func: zap.out(Tensor self, int n, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: zap (Float)
      precomputed: ['n -> int m']
  expect: refuse
  at: '6:3'
  message: a ufunc's loop takes the schema's arguments, so 'precomputed' cannot replace one
  fix: name its kernels under 'dispatch' instead

- name: ufunc-in-a-library
  kind: ops
  input: |
    - func: lib::zap(Tensor self) -> Tensor
      structured_delegate: zap.out
    - func: lib::zap.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      ufunc_inner_loop: zap (Float)
  expect: refuse
  at: '6:3'
  message: "only ATen's own operators can be ufuncs: their loops are compiled with PyTorch"
  fix: name its kernels under 'dispatch' instead
