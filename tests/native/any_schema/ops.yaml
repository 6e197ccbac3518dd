# Schemas that torch.library.define takes, and ATen has no use for. The namespace is a keyword of C++.

- func: export::boxed(__torch__.torch.classes.held.Box box, Any anything, Union(int, str) either, Any? nothing=None) -> Any
  dispatch: {CompositeExplicitAutograd: any::boxed}
- func: export::refill(Tensor x, __torch__.torch.classes.held.Box box, __torch__.torch.classes.held.Box[] more, __torch__.torch.classes.held.Box? maybe=None) -> __torch__.torch.classes.held.Box
  dispatch: {CPU: "::any::refill"}
- func: export::pairs(Tensor x, (Tensor, int) pair, (str, float?)? other=None) -> ((int, Tensor), float)
  dispatch: {CPU: any::pairs}
- func: export::one_pair(Tensor x, (int, int)[] pairs) -> ((int, int))
  dispatch: {CPU: "::any::one_pair"}
- func: export::table(Tensor x, Dict(str, Tensor) named, Dict(int, int[]) nested) -> Dict(str, int)
  dispatch: {CPU: any::table}
- func: export::lists(Tensor x, Tensor?[]? tensors, Scalar?[] scalars, SymInt[][] sizes, bool[] flags=[True,False]) -> (bool[], Scalar?[], int[]?, Scalar?, int[2])
  dispatch: {CPU: any::lists}
- func: export::scalars(Scalar[] values) -> (Scalar[], Scalar[]?)
  dispatch: {CompositeExplicitAutograd: any::scalars}
- func: export::turned(Tensor x, Generator generator, complex by=2j) -> complex
  dispatch: {CPU: any::turned}
- func: export::later(Future(Tensor) future) -> bool
  dispatch: {CompositeExplicitAutograd: any::later}
- func: export::split(Tensor x) -> ...
  dispatch: {CPU: any::split}
- func: export::kinds(Tensor x, ScalarType dtype=bfloat16, MemoryFormat format=2, int[2] stride=3, str text='a"""\\') -> (ScalarType, MemoryFormat, int[], str)
  doc: 'Ends in a quote, and has \n, """ and ${names} "'
  dispatch: {CPU: any::kinds}

# Mutations.
- func: export::add_out(Tensor x, Tensor(a!) out, float by) -> Tensor(a!)
  dispatch: {CPU: any::add_into}
- func: export::add.out(Tensor x, *, Tensor(a!) out, float by=1) -> ()
  dispatch: {CPU: any::add_keyword}
- func: export::attend(Tensor x, Tensor(out!)? out=None, int!? count=None) -> (Tensor(out!), Tensor)
  outputs: empty_like(x), x.new_empty([])
  dispatch: {CPU: any::attend}
- func: export::keep(Tensor(a!)? out) -> Tensor(a!)?
  dispatch: {CompositeExplicitAutograd: any::keep}
- func: export::bump(Tensor x, Tensor(a!)[]? all, Tensor(b!)?[] some) -> ()
  dispatch: {CPU: any::bump}
- func: export::bump_(Tensor[](a!) all) -> Tensor[](a!)
  dispatch: {CPU: any::bump_all}
- func: export::unchecked(Tensor(a!) x) -> ()
  autograd_checks: False
  dispatch: {CPU: any::unchecked}

# Names.
- func: export::delete(Tensor x, int new, int lambda, int NAN, int twice, int twice, *, int from=6, int torch=7) -> int[]
  dispatch: {CPU: any::erase}
- func: export::twin.a(Tensor x, int n) -> int
  dispatch: {CPU: any::first}
- func: export::twin.b(Tensor x, int n) -> int
  dispatch: {CPU: any::second}
