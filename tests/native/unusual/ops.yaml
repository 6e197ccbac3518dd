# Every way to mutate, and schemas that are easy to spell wrongly in C++.

- func: odd::bump_(Tensor(a!) self, Tensor by) -> Tensor(a!)
  dispatch: {CPU: odd::bump_}
  autogen: bump, bump.out

- func: odd::alone_(Tensor(a!) self, float by=2.0) -> Tensor(a!)
  dispatch: {CPU: odd::alone_}

- func: odd::alone.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  dispatch: {CPU: odd::alone_out}

# The functional variant is written with the in-place one.
- func: odd::twice_(Tensor(a!) self) -> Tensor(a!)
  dispatch: {CPU: odd::twice_}
- func: odd::twice(Tensor self) -> Tensor
  dispatch: {CompositeImplicitAutograd: odd::twice}

- func: odd::accumulate(Tensor self, Tensor(a!) total, Tensor(b!)? squares=None) -> Tensor
  dispatch: {"CPU, Meta": odd::accumulate}
  autogen: accumulate_functional, accumulate.out

- func: odd::store(Tensor value, Tensor(a!)? slot) -> ()
  dispatch: {CPU: odd::store}

- func: odd::store_all(Tensor value, Tensor(a!)[] slots, Tensor?[] extras) -> ()
  dispatch: {CPU: odd::store_all}
  autogen: store_all_functional

- func: odd::clear(Tensor(a!) self) -> ()
  dispatch: {CPU: odd::clear}

- func: odd::negate_all_(Tensor(a!)[] self) -> ()
  dispatch: {CPU: odd::negate_all_}

- func: odd::shift_all_(Tensor(a!)[] self, Scalar[] by) -> ()
  dispatch: {CPU: odd::shift_all_}
  autogen: shift_all, shift_all.out

- func: odd::swap_(Tensor(a!) self, Tensor(b!) other) -> Tensor(a!)
  dispatch: {CPU: odd::swap_}

- func: odd::rotate_(Tensor(a!) self, Tensor(b!) other) -> Tensor(a!)
  dispatch: {"CPU, Meta": odd::swap_}
  autogen: rotate, rotate.out

- func: odd::drain(Tensor(a!) buffer) -> (Tensor[], int)
  dispatch: {"CPU, Meta": odd::drain}
  autogen: drain_functional

- func: odd::log.out(Tensor self, Tensor(a!) count, *, Tensor(b!) out) -> Tensor(b!)
  dispatch: {CPU: odd::log_out}

- func: odd::fan.out(Tensor self, *, Tensor(a!)[] out) -> ()
  dispatch: {CPU: odd::fan_out}

- func: odd::bounds(Tensor self, Tensor[]? more=None) -> (Tensor low, Tensor high)
  dispatch: {"CPU, Meta": odd::bounds}
  autogen: bounds.out

- func: odd::filled(SymInt[] size, Scalar value=1, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch: {"CPU, Meta": odd::filled_symint}
  autogen: filled.out

- func: odd::describe(SymInt count, str text='a "b", \\c?', str? more=None, int[2] pair=3, bool[2] flags=[True, False], SymInt[]? sizes=None, float[]? weights=None) -> (str, int, bool)
  dispatch: {CompositeExplicitAutograd: odd::describe}

- func: odd::nothing() -> ()
  dispatch: {CompositeExplicitAutograd: odd::nothing}

- func: odd::sums.out(Tensor self, int dim, Tensor? weight=None, *, Tensor(a!) sum, Tensor(b!) doubled) -> (Tensor(a!), Tensor(b!))
  structured: True
  precomputed:
    - dim -> int wrapped
  dispatch: {CPU: odd::sums_cpu}
- func: odd::sums(Tensor self, int dim, Tensor? weight=None) -> (Tensor, Tensor)
  structured_delegate: sums.out

- func: odd::halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch: {CPU: odd::halve_cpu}
- func: odd::halve(Tensor self) -> Tensor
  structured_delegate: halve.out
- func: odd::halve_(Tensor(a!) self) -> Tensor(a!)
  structured_delegate: halve.out

- func: odd::rare(Generator? g, Storage s, Stream t, Device d, Layout l, MemoryFormat m, DeviceIndex i, SymBool b, Scalar? x, int[][] rows) -> (Scalar, SymInt, ScalarType, float, Tensor?)
  dispatch: {CompositeExplicitAutograd: odd::rare}

# Lists of strings, through the kernels for BackendSelect and for both kinds of functionalization.
- func: odd::joined(str[] words, Device device) -> str
  dispatch: {CPU: odd::joined}
- func: odd::spell_(Tensor(a!) self, str[] words) -> Tensor(a!)
  dispatch: {CPU: odd::spell_}
  autogen: spell, spell.out
- func: odd::recite_(Tensor(a!) self, str[] words) -> Tensor(a!)
  dispatch: {CPU: odd::spell_}

# Python registers a derivative and a fake kernel for this one.
- func: odd::triple(Tensor self) -> Tensor
  dispatch: {CPU: odd::triple}
