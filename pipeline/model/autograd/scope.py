"""What a target's derivatives are for. By this value those of ATen, a library and a backend differ."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..operator import Operator

#: The alias key that stands for every autograd key.
AUTOGRAD = "Autograd"


class Scope(NamedTuple):
    """The operators and the keys that a target gives derivatives."""

    #: The key on which the formulas for `Default` are registered.
    default_key: str
    #: The keys that `dispatch:` may name besides `Default`.
    other_keys: tuple[str, ...]
    #: Returns the label of every operator. Only the fix for a misspelt name looks this far.
    all_labels: Callable[[], Iterable[str]]
    #: The target is ATen itself, where derivatives do just what torchgen's do, since PyTorch's own code and tests rely
    #: on that. Elsewhere they save less, and refuse more of what would give a wrong gradient.
    is_aten: bool = False
    #: For a backend, the key of its kernels.
    device_key: str | None = None
    #: An operator of the target's own that has no formulas gets a kernel which raises when it is differentiated.
    refuses_without_formulas: bool = True
    #: Formulas may do what is otherwise refused as a likely mistake outside ATen.
    is_lenient: bool = False

    def defines(self, operator: Operator) -> bool:
        """Whether the operator is the target's own. A backend may also give formulas for ATen's."""
        return self.is_aten or (operator.namespace != "aten" and not operator.external)
