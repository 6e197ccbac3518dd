"""What decides whether a backend's variant can be derived from another, and how."""

from ..profiles.backend_facts import backend_facts
from .operator import Operator


def reshapes(operator: Operator) -> bool:
    """Whether an in-place operator changes more than its tensor's values."""
    return "inplace_view" in operator.tags or operator.label in backend_facts().reshapes


def is_strided(key: str) -> bool:
    """Whether the key's tensors can be made from sizes and strides."""
    return not key.startswith(tuple(backend_facts().not_strided))
