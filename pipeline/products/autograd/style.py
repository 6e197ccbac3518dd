"""How the C++ of derivatives differs between the places that it is compiled in."""

from typing import NamedTuple

from ...model.names import OperatorName
from ...model.operator import Operator
from ..context import Context

#: The C++ namespace of the machinery in the support headers.
SUPPORT = "opforge::autograd"


class AutogradStyle(NamedTuple):
    """One value for each of ATen, an overlay, a library and a backend."""

    #: Kernels behave just as torchgen's do. `Scope.is_aten` explains why.
    as_torchgen: bool = False
    #: The code becomes part of torch. Its nodes are exported with torchgen's fields, and it may use what a wheel hides.
    is_in_tree: bool = False
    #: The code is for one device, which may lack the zero tensors that take no memory.
    is_for_device: bool = False

    def struct(self, operator: Operator, context: Context, name: OperatorName | None = None) -> str:
        """Returns the struct whose `call` and `redispatch` enter the dispatcher, or that of the relative `name`."""
        namespace = context.for_namespace(operator.namespace).layout.cpp_namespace
        if self.is_for_device and operator.namespace != "aten":
            # The code stands in the backend's own namespace, which may have a part of the same name.
            namespace = f"::{namespace}"
        return f"{namespace}::_ops::{(name or operator.name).flat}"


IN_TREE = AutogradStyle(as_torchgen=True, is_in_tree=True)
OVERLAY = AutogradStyle(as_torchgen=True)
LIBRARY = AutogradStyle()
BACKEND = AutogradStyle(is_for_device=True)
