"""Small inputs that several test files use."""

#: A sound backend file that uses most of the language.
BACKEND = """\
backend: PrivateUse1
cpp_namespace: toy::ops
use_out_as_primary: true
extra_headers: ['#include <toy.h>']
supported:
  - neg
  - add.out:
      structured: true
  - func: abs.out
    device_guard: true
  - view
  - empty.memory_format
  - sum.IntList_out
autograd: [cos]
symint: [view]
custom:
  - func: twice(Tensor self, int[2] by=[1, 2], str text="k=v") -> Tensor
    tags: pointwise
  - func: toy::fill_(Tensor(a!) self) -> Tensor(a!)
    dispatch: {CompositeExplicitAutograd: fill_any}
"""

#: The dispatch keys of the code that `--autograd` writes.
AUTOGRAD_KEYS = "Autograd,ADInplaceOrView,Tracer"
#: The dispatch keys that the OpInfo comparison builds, as `--keys` takes them.
OPINFO_KEYS = (
    "CPU,Meta,BackendSelect,CompositeExplicitAutograd,CompositeExplicitAutogradNonFunctional,CompositeImplicitAutograd"
)


def ufunc(loops, arguments=""):
    """Returns the entries of a ufunc called `zap`, with these inner loops and these arguments after `self`."""
    return f"""\
- func: zap(Tensor self{arguments}) -> Tensor
  structured_delegate: zap.out
- func: zap.out(Tensor self{arguments}, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  ufunc_inner_loop: {loops}
"""
