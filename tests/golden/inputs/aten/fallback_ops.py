"""The operators of basic.yaml and shims.yaml that have AOTInductor shims. opforge reads this and never runs it."""

inductor_fallback_ops = {
    "aten.blank.default": {},
    "aten.blend.default": {},
    "aten.blend.out": {"since": "TORCH_VERSION_2_10_0"},
    "aten.carry.default": {},
    "aten.glow.default": {"v2": {"new_args": ["times"], "since": "TORCH_VERSION_2_12_0"}},
    "aten.peek.default": {},
    "aten.queue.default": {},
    "aten.scatter_all.default": {},
    "aten.stretch.default": {},
}

aten_shimified_ops = {
    "aten.blend.default": {},
    "aten.dim_twice.default": {},
    "aten.stretch.default": {},
}
