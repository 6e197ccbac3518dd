# The operators of basic.yaml that a selective build registers.
operators:
  aten::blend: {include_all_overloads: false}
  aten::glow: {include_all_overloads: true}
