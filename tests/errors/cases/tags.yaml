# tags.yaml, and the tags of an entry.

- name: tags-file-not-list
  rule: tags.yaml must be a list
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
  tags: |
    tag: a
  expect: refuse
  at: '1:1'
  message: the top level of the tags file must be a list, but is a mapping
  fix: write [a, b], or one '- ' a line

- name: tags-file-no-desc
  rule: Every tag needs a description
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
  tags: |
    - tag: shiny
  expect: refuse
  at: '1:8'
  message: the tag 'shiny' has no description
  fix: "add 'desc: what it means'"

- name: tags-file-no-name
  rule: Every tags.yaml entry needs a tag field
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
  tags: |
    - desc: x
  expect: refuse
  at: '1:3'
  message: this entry has no 'tag' field
  fix: "add 'tag: name'"

- name: random-name
  rule: "'operands' does not make an operator random"
  torchgen: refuses
  kind: aten
  input: |
    - func: swap_operands(Tensor self) -> Tensor
  expect: accept

- name: dropout-arg
  rule: "'dropout' in the name or an argument needs the tag nondeterministic_seeded, unless the name has 'backward'"
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, float dropout_p) -> Tensor
  expect: refuse
  at: '1:9'
  message: "'zap' looks random (by 'rand', 'dropout' or a Generator), and lacks the tag for that"
  fix: "add 'tags: nondeterministic_seeded'"

- name: generator-arg
  rule: A Generator argument needs the tag nondeterministic_seeded
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self, Generator? g=None) -> Tensor
  expect: refuse
  at: '1:9'
  message: "'zap' looks random (by 'rand', 'dropout' or a Generator), and lacks the tag for that"
  fix: "add 'tags: nondeterministic_seeded'"

- name: tags-type
  rule: tags is a string or a list
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      tags: 3
  expect: refuse
  at: '2:9'
  message: unknown tag '3'
  fix: choose from core, cudagraph_unsafe, data_dependent_output, dynamic_output_shape, flexible_layout, generated, inplace, inplace_view, maybe_aliasing_or_mutating, needs_contiguous_strides, needs_exact_strides,
    needs_fixed_stride_order, nondeterministic_bitwise, nondeterministic_seeded, out, out_variant, pointwise, pt2_compliant_tag, reduction, view_copy

- name: tag-unknown
  rule: Tags must be in tags.yaml
  torchgen: refuses
  kind: aten
  input: |
    - func: zap(Tensor self) -> Tensor
      tags: shiny
  expect: refuse
  at: '2:9'
  message: unknown tag 'shiny'
  fix: choose from core, cudagraph_unsafe, data_dependent_output, dynamic_output_shape, flexible_layout, generated, inplace, inplace_view, maybe_aliasing_or_mutating, needs_contiguous_strides, needs_exact_strides,
    needs_fixed_stride_order, nondeterministic_bitwise, nondeterministic_seeded, out, out_variant, pointwise, pt2_compliant_tag, reduction, view_copy
